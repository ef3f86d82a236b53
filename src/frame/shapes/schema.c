/* Names, selects, writes and reads the shapes that objects have. */
#include "frame/shapes/schema.h"

#include <float.h>

#include "base/utf8.h"
#include "frame/shapes/runs.h"

const char *const dr_shape_field_names[DR_SHAPE_FIELD_COUNT] = {"masks", "keypoints", "oriented"};

static int field_named(const char *name) {
    for (int field = 0; field < DR_SHAPE_FIELD_COUNT; field++)
        if (dr_streq(name, dr_shape_field_names[field])) return field;
    return -1;
}

size_t dr_shape_schema_names(const dr_shape_schema *schema, const char *names[DR_MOST_SCHEMA_NAMES]) {
    size_t count = 0;
    for (size_t field = 0; field < DR_SHAPE_FIELD_COUNT; field++)
        if (schema->has[field]) names[count++] = dr_shape_field_names[field];
    for (size_t i = 0; i < schema->attribute_count; i++) names[count++] = schema->attributes[i].name;
    return count;
}

bool dr_is_attribute_name(const char *name) {
    return name[0] && strnlen(name, DR_MOST_ATTRIBUTE_NAME_BYTES + 1) <= DR_MOST_ATTRIBUTE_NAME_BYTES &&
           field_named(name) < 0 && dr_utf8_valid(dr_bytes_of(name));
}

bool dr_attribute_can_hold(const double *values, size_t count, bool is_whole) {
    for (size_t i = 0; i < count; i++) {
        double size = fabs(values[i]);
        if (is_whole ? size >= DR_MOST_WHOLE_VALUE || size != floor(size) : size > FLT_MAX) return false;
    }
    return count > 0 && count <= DR_MOST_ATTRIBUTE_VALUES;
}

dr_attribute *dr_shape_schema_find(const dr_shape_schema *schema, const char *name) {
    for (size_t i = 0; schema && i < schema->attribute_count; i++)
        if (dr_streq(schema->attributes[i].name, name)) return (dr_attribute *)&schema->attributes[i];
    return NULL;
}

bool dr_shape_schema_has(const dr_shape_schema *schema, const char *name) {
    int field = field_named(name);
    return field >= 0 ? schema->has[field] : dr_shape_schema_find(schema, name) != NULL;
}

dr_status dr_shape_schema_want(dr_shape_schema *schema, const char *name, dr_error *err) {
    int field = field_named(name);
    if (field >= 0) schema->has[field] = true;
    if (dr_shape_schema_has(schema, name)) return DR_OK;
    if (!dr_is_attribute_name(name))
        return dr_fail(err, DR_ERR_DATA, "an attribute's name has from 1 to %d bytes", DR_MOST_ATTRIBUTE_NAME_BYTES);
    if (schema->attribute_count == DR_MOST_ATTRIBUTES)
        return dr_fail(err, DR_ERR_DATA, "there are more attributes than the limit of %d", DR_MOST_ATTRIBUTES);
    schema->attributes[schema->attribute_count++] = (dr_attribute){.name = name};
    return DR_OK;
}

dr_status dr_shape_schema_want_all(dr_shape_schema *schema, const dr_value *list, dr_error *err) {
    dr_error cause;
    if (list && list->kind == DR_VALUE_SCALAR && dr_shape_schema_want(schema, list->text, &cause) != DR_OK)
        return dr_value_fail(list, err, DR_ERR_DATA, "%s", cause.message);
    if (list && list->kind == DR_VALUE_MAP) return dr_value_expect(list, DR_VALUE_LIST, err);
    DR_EACH(name, list) {
        DR_TRY(dr_value_expect(name, DR_VALUE_SCALAR, err));
        DR_TRY(dr_shape_schema_want_all(schema, name, err));
    }
    return DR_OK;
}

dr_attribute *dr_shape_schema_meet(dr_shape_schema *found, const dr_shape_schema *wanted, dr_attribute met,
                                   dr_arena *arena) {
    dr_attribute *known = dr_shape_schema_find(found, met.name);
    const dr_attribute *kept = dr_shape_schema_find(wanted, met.name);
    if (!known) {
        if (!kept && (found->attribute_count >= DR_MOST_ATTRIBUTES || !dr_is_attribute_name(met.name))) return NULL;
        known = &found->attributes[found->attribute_count++];
        *known = met;
        known->name = kept ? kept->name : dr_arena_strdup(arena, met.name);
    }
    known->is_whole &= met.is_whole;
    return kept ? known : NULL;
}

dr_shape_schema dr_shape_schema_select(const dr_shape_schema *wanted, const dr_shape_schema *found) {
    dr_shape_schema both = *wanted;
    for (size_t field = 0; field < DR_SHAPE_FIELD_COUNT; field++) both.has[field] &= found->has[field];
    if (both.has[DR_KEYPOINTS]) {
        both.keypoint_count = found->keypoint_count;
        both.keypoint_names = found->keypoint_names;
        both.flip_idx = found->flip_idx;
    }
    for (size_t i = 0; i < both.attribute_count; i++) {
        const dr_attribute *own = dr_shape_schema_find(found, both.attributes[i].name);
        both.attributes[i].width = own ? own->width : 0;
        both.attributes[i].is_whole = own && own->is_whole;
    }
    return both;
}

const char *dr_keypoints_merge(dr_shape_schema *all, const dr_shape_schema *own) {
    if (all->keypoint_count == 0) all->keypoint_count = own->keypoint_count;
    size_t points = all->keypoint_count;
    if (own->keypoint_count != points) return "the number of key points";
    for (size_t i = 0; all->keypoint_names && own->keypoint_names && i < points; i++)
        if (!dr_streq(all->keypoint_names[i], own->keypoint_names[i])) return "the names of the key points";
    if (all->flip_idx && own->flip_idx && memcmp(all->flip_idx, own->flip_idx, points * sizeof *own->flip_idx) != 0)
        return "flip_idx";
    if (!all->keypoint_names) all->keypoint_names = own->keypoint_names;
    if (!all->flip_idx) all->flip_idx = own->flip_idx;
    return NULL;
}

dr_hint dr_shape_schema_hint(const dr_shape_schema *schema, const char *name) {
    const char *names[DR_MOST_SCHEMA_NAMES];
    size_t count = dr_shape_schema_names(schema, names);
    return count ? dr_hint_for(name, names, count) : (dr_hint){"there are only boxes"};
}

size_t dr_shape_names_of(const dr_shape_schema *schema, const dr_shape *first,
                         const char *names[DR_MOST_SCHEMA_NAMES]) {
    const dr_shape *keypoints = dr_shapes_find(first, DR_SHAPE_KEYPOINTS);
    unsigned kinds = dr_shapes_kinds(first);
    const bool has[DR_SHAPE_FIELD_COUNT] = {[DR_MASKS] = kinds & DR_MASK_KINDS,
                                            [DR_KEYPOINTS] = keypoints && keypoints->count > 0,
                                            [DR_ORIENTED] = kinds & DR_CORNER_KINDS};
    size_t count = 0;
    for (size_t field = 0; field < DR_SHAPE_FIELD_COUNT; field++)
        if (has[field]) names[count++] = dr_shape_field_names[field];
    for (size_t i = 0; i < schema->attribute_count; i++)
        if (dr_shapes_find_attribute(first, i)) names[count++] = schema->attributes[i].name;
    return count;
}

/* ---- Bytes from elsewhere */

static bool is_sound_attribute(const dr_shape *shape, const dr_shape_schema *schema) {
    if (shape->attribute >= schema->attribute_count) return false;
    const dr_attribute *attribute = &schema->attributes[shape->attribute];
    return shape->count == attribute->width &&
           dr_attribute_can_hold(dr_shape_items(shape), shape->count, attribute->is_whole);
}

static bool is_sound(const dr_shape *shape, const dr_shape_schema *schema) {
    const dr_keypoint *points = dr_shape_items(shape);
    switch (shape->kind) {
    case DR_SHAPE_RING: return shape->count >= 3;
    case DR_SHAPE_RUNS: return dr_runs_are_sound(shape);
    case DR_SHAPE_CORNERS: return shape->count == DR_CORNER_COUNT;
    case DR_SHAPE_ATTRIBUTE: return is_sound_attribute(shape, schema);
    case DR_SHAPE_KEYPOINTS:
        for (size_t i = 0; i < shape->count; i++)
            if (points[i].number >= schema->keypoint_count) return false;
        return true;
    default: return false;
    }
}

bool dr_shapes_are_sound(dr_bytes bytes, const dr_shape_schema *schema) {
    while (bytes.size >= sizeof(dr_shape)) {
        const dr_shape *shape = (const dr_shape *)bytes.data;
        if (shape->kind == DR_SHAPE_END) return bytes.size == sizeof *shape;
        if (shape->kind >= DR_SHAPE_KIND_COUNT || dr_shape_bytes(shape) > bytes.size || !is_sound(shape, schema)) break;
        bytes = dr_bytes_after(bytes, dr_shape_bytes(shape));
    }
    return false;
}

/* ---- detrec.json */

void dr_shape_schema_write(const dr_shape_schema *schema, dr_json *json) {
    if (dr_shape_schema_is_empty(schema)) return;
    dr_json_map_block(json, "shapes");
    if (schema->has[DR_MASKS]) dr_json_bool(json, "masks", true);
    if (schema->has[DR_ORIENTED]) dr_json_bool(json, "oriented", true);
    if (schema->has[DR_KEYPOINTS]) dr_json_count(json, "keypoints", schema->keypoint_count);
    if (schema->keypoint_names) dr_json_texts(json, "keypoint_names", schema->keypoint_names, schema->keypoint_count);
    if (schema->flip_idx) dr_json_ints(json, "flip_idx", schema->flip_idx, schema->keypoint_count);
    dr_json_map_block(json, "attributes");
    DR_EACH_OF(attribute, schema->attributes, schema->attribute_count) {
        if (attribute->width == 0) continue;
        dr_json_map(json, attribute->name);
        dr_json_count(json, "width", attribute->width);
        dr_json_bool(json, "whole", attribute->is_whole);
        dr_json_close(json);
    }
    dr_json_close(json);
    dr_json_close(json);
}

static dr_status read_keypoints(const dr_value *map, dr_arena *arena, dr_shape_schema *out, dr_error *err) {
    const dr_value *names = dr_value_get(map, "keypoint_names"), *flip_idx = dr_value_get(map, "flip_idx");
    int64_t count;
    DR_TRY(dr_value_int(dr_value_get(map, "keypoints"), 1, DR_MOST_KEYPOINTS, &count, err));
    out->keypoint_count = (size_t)count;
    if (flip_idx) DR_TRY(dr_flip_idx_read(flip_idx, out->keypoint_count, arena, &out->flip_idx, err));
    if (!names) return DR_OK;
    if (names->count != out->keypoint_count)
        return dr_value_fail(names, err, DR_ERR_DATA, "expected %zu names", out->keypoint_count);
    return dr_value_texts(names, arena, (const char ***)&out->keypoint_names, &(size_t){0}, err);
}

dr_status dr_shape_schema_read(const dr_value *map, dr_arena *arena, dr_shape_schema *out, dr_error *err) {
    *out = (dr_shape_schema){0};
    for (size_t field = 0; field < DR_SHAPE_FIELD_COUNT; field++)
        out->has[field] = dr_value_get(map, dr_shape_field_names[field]) != NULL;
    if (out->has[DR_KEYPOINTS]) DR_TRY(read_keypoints(map, arena, out, err));
    DR_EACH(entry, dr_value_get(map, "attributes")) {
        const dr_value *stated;
        int64_t width;
        if (!entry->key || !dr_is_attribute_name(entry->key) || out->attribute_count == DR_MOST_ATTRIBUTES)
            return dr_value_fail(entry, err, DR_ERR_DATA, "expected at most %d attributes by name", DR_MOST_ATTRIBUTES);
        DR_TRY(dr_value_member(entry, "width", DR_VALUE_SCALAR, &stated, err));
        DR_TRY(dr_value_int(stated, 1, DR_MOST_ATTRIBUTE_VALUES, &width, err));
        out->attributes[out->attribute_count++] =
            (dr_attribute){.name = entry->key,
                           .width = (uint32_t)width,
                           .is_whole = dr_streq(dr_value_text_of(entry, "whole"), "true")};
    }
    return DR_OK;
}

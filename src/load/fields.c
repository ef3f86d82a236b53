/* Matches the names that a caller gives with what the parts of a set hold. */
#include "load/fields.h"

enum { MOST_MASK_STRIDE = 64 };

const char *dr_shape_array_name(dr_shape_array array) {
    if (array == DR_ARRAY_INSTANCE_MAP) return "instance_map";
    return array == DR_ARRAY_ROTATED_BOXES ? "rotated_boxes" : dr_shape_field_names[array];
}

static dr_status add_name(dr_load_fields *fields, const dr_value *name, dr_error *err) {
    static const dr_shape_field made_from[DR_SHAPE_ARRAY_COUNT] = {[DR_ARRAY_MASKS] = DR_MASKS,
                                                                   [DR_ARRAY_KEYPOINTS] = DR_KEYPOINTS,
                                                                   [DR_ARRAY_ORIENTED] = DR_ORIENTED,
                                                                   [DR_ARRAY_INSTANCE_MAP] = DR_MASKS,
                                                                   [DR_ARRAY_ROTATED_BOXES] = DR_ORIENTED};
    DR_TRY(dr_value_expect(name, DR_VALUE_SCALAR, err));
    for (dr_shape_array array = 0; array < DR_SHAPE_ARRAY_COUNT; array++) {
        if (!dr_streq(name->text, dr_shape_array_name(array))) continue;
        fields->gives[array] = fields->schema.has[made_from[array]] = true;
        return DR_OK;
    }
    return dr_shape_schema_want_all(&fields->schema, name, err);
}

dr_status dr_load_fields_start(dr_load_fields *fields, const dr_value *list, dr_error *err) {
    if (list && list->kind != DR_VALUE_LIST) return add_name(fields, list, err);
    DR_EACH(name, list) { DR_TRY(add_name(fields, name, err)); }
    return DR_OK;
}

static dr_status check_part_has(const dr_shape_schema *wanted, const dr_frameset_part *part, dr_error *err) {
    const char *names[DR_MOST_SCHEMA_NAMES];
    size_t count = dr_shape_schema_names(wanted, names);
    for (size_t i = 0; i < count; i++) {
        if (dr_shape_schema_has(&part->shapes, names[i])) continue;
        bool is_built = part->store->manifest.document && !part->maker;
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: its records have no '%s'; %s%s", part->store->path, names[i],
                       dr_shape_schema_hint(&part->shapes, names[i]).text,
                       is_built ? " (a build stores what its `keep` lists)" : "");
    }
    return DR_OK;
}

/* Takes in what a later part has, and gives the name of what it disagrees in, or NULL. */
static const char *merge_part(dr_shape_schema *all, const dr_shape_schema *own) {
    const char *other = dr_keypoints_merge(all, own);
    if (other) return other;
    for (size_t i = 0; i < all->attribute_count; i++) {
        if (own->attributes[i].width != all->attributes[i].width) return all->attributes[i].name;
        all->attributes[i].is_whole &= own->attributes[i].is_whole;
    }
    return NULL;
}

dr_status dr_load_fields_finish(dr_load_fields *fields, const dr_frameset *set, const dr_value *settings,
                                dr_arena *arena, dr_error *err) {
    const dr_value *stride = dr_value_get(settings, "mask_stride"), *flip_idx = dr_value_get(settings, "flip_idx");
    const dr_shape_schema wanted = fields->schema;
    dr_shape_schema *all = &fields->schema;
    for (size_t i = 0; i < set->parts.count; i++) {
        const dr_frameset_part *part = set->parts.items[i];
        DR_TRY(check_part_has(&wanted, part, err));
        dr_shape_schema own = dr_shape_schema_select(&wanted, &part->shapes);
        if (i == 0) *all = own;
        const char *other = merge_part(all, &own);
        if (other)
            return dr_fail(err, DR_ERR_ARGUMENT, "%s: it differs from %s in %s", part->store->path,
                           set->parts.items[0]->store->path, other);
    }
    fields->mask_stride = 1;
    if (stride && !all->has[DR_MASKS])
        return dr_value_fail(stride, err, DR_ERR_DATA, "it needs masks among the `fields`");
    if (stride) DR_TRY(dr_value_int(stride, 1, MOST_MASK_STRIDE, &fields->mask_stride, err));
    if (flip_idx && !all->has[DR_KEYPOINTS])
        return dr_value_fail(flip_idx, err, DR_ERR_DATA, "it needs keypoints among the `fields`");
    return flip_idx ? dr_flip_idx_read(flip_idx, all->keypoint_count, arena, &all->flip_idx, err) : DR_OK;
}

dr_status dr_load_fields_check_masks(const dr_load_fields *fields, size_t count, const size_t size[2],
                                     const dr_limits *limits, dr_error *err) {
    size_t sides[2];
    for (size_t axis = 0; axis < 2; axis++) sides[axis] = (size_t)dr_mask_side(fields, (int64_t)size[axis]);
    return dr_masks_check_size(count, sides, limits, err);
}

const char *dr_load_fields_conflict(const dr_load_fields *fields, const dr_augment_options *augment) {
    const dr_shape_schema *schema = &fields->schema;
    if (augment->recipe.pastes && !schema->has[DR_MASKS] && !schema->has[DR_ORIENTED])
        return "copy_paste needs outlines, so `fields` must have masks or oriented";
    if (!schema->has[DR_KEYPOINTS] || schema->flip_idx || (!augment->recipe.mirrors && augment->flip == 0)) return NULL;
    return "a flip must swap left and right key points, and neither a `flip_idx` nor their names tell which those are; "
           "give `flip_idx`, or do without flips, copy_paste and a shear over 45";
}

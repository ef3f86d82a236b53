/* Checks the lengths of all lists first, and then reads object by object. */
#include "store/shape_features.h"

#include <stdio.h>

#include "base/utf8.h"
#include "frame/shapes/runs.h"
#include "image/png_mask.h"
#include "io/path.h"

#define OBJECT_PREFIX "image/object/"

/* The Object Detection API has these without DR_ATTRIBUTE_PREFIX. */
static const char *const plain_attributes[] = {"truncated", "occluded"};

/* A feature without values where the record has none. */
static dr_feature find(const dr_example *example, const char *name) {
    const dr_feature *feature = dr_example_find(example, name);
    return feature ? *feature : (dr_feature){0};
}

static dr_feature find_attribute(const dr_example *example, const char *name) {
    char key[sizeof DR_ATTRIBUTE_PREFIX + DR_MOST_ATTRIBUTE_NAME_BYTES];
    snprintf(key, sizeof key, DR_ATTRIBUTE_PREFIX "%s", name);
    for (size_t i = 0; i < DR_COUNT(plain_attributes); i++)
        if (dr_streq(name, plain_attributes[i]) && !dr_example_find(example, key))
            snprintf(key, sizeof key, OBJECT_PREFIX "%s", name);
    return find(example, key);
}

/* ---- What a record has */

/* The name of the attribute that a feature holds, or "". */
static dr_path attribute_of(dr_bytes key) {
    bool has_prefix = dr_bytes_start_with(key, DR_ATTRIBUTE_PREFIX);
    dr_path name = {.text = ""};
    if (!dr_bytes_start_with(key, OBJECT_PREFIX) || memchr(key.data, 0, key.size)) return name;
    key = dr_bytes_after(key, has_prefix ? strlen(DR_ATTRIBUTE_PREFIX) : strlen(OBJECT_PREFIX));
    for (size_t i = 0; i < DR_COUNT(plain_attributes); i++)
        has_prefix |= dr_bytes_equal(key, dr_bytes_of(plain_attributes[i]));
    if (has_prefix && key.size <= DR_MOST_ATTRIBUTE_NAME_BYTES) name = dr_path_format("%.*s", (int)key.size, key.data);
    return name;
}

static void find_keypoints(const dr_example *example, size_t box_count, dr_arena *arena, dr_shape_schema *out) {
    dr_feature texts = find(example, dr_shape_keys[DR_KEY_KEYPOINT_NAMES].name);
    size_t values = find(example, dr_shape_keys[DR_KEY_KEYPOINT_X].name).count, count = values / box_count;
    if (count == 0 || count > DR_MOST_KEYPOINTS) return;
    out->has[DR_KEYPOINTS] = true;
    out->keypoint_count = count;
    if (texts.kind != DR_FEATURE_BYTES || texts.count != values) return;
    const char **names = (const char **)dr_arena_alloc(arena, count, sizeof *names);
    for (size_t i = 0; names && i < count; i++) {
        dr_bytes text = ((const dr_bytes *)texts.values)[i];
        if (text.size == 0 || text.size > DR_MOST_NAME_BYTES || !dr_utf8_valid(text)) return;
        names[i] = dr_arena_strndup(arena, (const char *)text.data, text.size);
    }
    out->keypoint_names = names;
    out->flip_idx = dr_flip_idx_of_names(names, count, arena);
}

void dr_shape_features_find(const dr_example *example, size_t box_count, dr_arena *arena, dr_shape_schema *out) {
    static const dr_shape_key of_masks[] = {DR_KEY_RINGS, DR_KEY_RUNS, DR_KEY_MASK_PNGS};
    size_t count;
    const dr_feature *features = dr_example_features(example, &count);
    *out = (dr_shape_schema){0};
    for (size_t i = 0; i < DR_COUNT(of_masks); i++)
        out->has[DR_MASKS] |= find(example, dr_shape_keys[of_masks[i]].name).count > 0;
    out->has[DR_ORIENTED] = find(example, dr_shape_keys[DR_KEY_CORNERS].name).count > 0;
    find_keypoints(example, box_count, arena, out);
    for (size_t i = 0; i < count && out->attribute_count < DR_MOST_ATTRIBUTES; i++) {
        dr_path name = attribute_of(features[i].name);
        size_t width = features[i].count / box_count;
        if (!dr_is_attribute_name(name.text) || dr_shape_schema_find(out, name.text) ||
            features[i].kind == DR_FEATURE_BYTES || width == 0 || width > DR_MOST_ATTRIBUTE_VALUES)
            continue;
        out->attributes[out->attribute_count++] = (dr_attribute){.name = dr_arena_strdup(arena, name.text),
                                                                 .width = (uint32_t)width,
                                                                 .is_whole = features[i].kind == DR_FEATURE_INT64};
    }
}

bool dr_shape_features_include(const dr_shape_schema *schema, dr_bytes name) {
    for (dr_shape_key key = 0; key < DR_SHAPE_KEY_COUNT; key++)
        if (dr_bytes_equal(name, dr_bytes_of(dr_shape_keys[key].name))) return schema->has[dr_shape_field_of(key)];
    return dr_shape_schema_find(schema, attribute_of(name).text) != NULL;
}

/* ---- The lists */

typedef struct {
    dr_shape_reader *reader;
    const size_t *size;
    const dr_limits *limits;
    size_t box_count;
    dr_feature found[DR_MOST_SHAPE_FEATURES]; /* Without values where one is absent or not wanted. */
    size_t next_ring, next_coordinate;
} record_shapes;

static dr_status check_list(dr_feature feature, dr_feature_kind kind, size_t count, dr_error *err) {
    int length = (int)feature.name.size;
    if (feature.count && feature.kind != kind)
        return dr_fail(err, DR_ERR_DATA, "%.*s holds %s, not %s", length, feature.name.data,
                       dr_feature_kind_name(feature.kind), dr_feature_kind_name(kind));
    if (feature.count == 0 || feature.count == count) return DR_OK;
    return dr_fail(err, DR_ERR_DATA, "%.*s has %zu values, where the objects need %zu", length, feature.name.data,
                   feature.count, count);
}

/* Checks a list that the one before it gives the length of, so that it cannot be absent. */
static dr_status check_needed(const record_shapes *r, dr_shape_key key, size_t count, dr_error *err) {
    if (count == 0 || r->found[key].count) return check_list(r->found[key], dr_shape_keys[key].stored, count, err);
    return dr_fail(err, DR_ERR_DATA, "it has no %s, where the objects need %zu values", dr_shape_keys[key].name, count);
}

static dr_status sum_counts(dr_feature counts, size_t *out, dr_error *err) {
    *out = 0;
    for (size_t i = 0; i < counts.count; i++) {
        int64_t count = ((const int64_t *)counts.values)[i];
        if (count < 0 || count > INT32_MAX)
            return dr_fail(err, DR_ERR_DATA, "%.*s holds %" PRId64 ", which is no count", (int)counts.name.size,
                           counts.name.data, count);
        *out += (size_t)count;
    }
    return DR_OK;
}

static bool reads_pngs(const record_shapes *r) {
    bool are_needed = r->found[DR_KEY_RINGS].count + r->found[DR_KEY_RUNS].count == 0;
    return r->found[DR_KEY_MASK_PNGS].count && (are_needed || r->reader->pngs == DR_PNGS_ALWAYS);
}

static dr_status check_masks(const record_shapes *r, dr_error *err) {
    const dr_feature *found = r->found;
    size_t rings, points;
    DR_TRY(check_list(found[DR_KEY_RINGS], DR_FEATURE_INT64, r->box_count, err));
    DR_TRY(sum_counts(found[DR_KEY_RINGS], &rings, err));
    DR_TRY(check_needed(r, DR_KEY_RING_POINTS, rings, err));
    DR_TRY(sum_counts(found[DR_KEY_RING_POINTS], &points, err));
    DR_TRY(check_needed(r, DR_KEY_RING_XY, 2 * points, err));
    DR_TRY(check_list(found[DR_KEY_RUNS], DR_FEATURE_BYTES, r->box_count, err));
    if (!reads_pngs(r)) return DR_OK;
    DR_TRY(dr_masks_check_size(r->box_count, r->size, r->limits, err));
    /* The Object Detection API also reads all pixels as one list. */
    if (found[DR_KEY_MASK_PNGS].kind == DR_FEATURE_FLOAT)
        return check_list(found[DR_KEY_MASK_PNGS], DR_FEATURE_FLOAT, r->box_count * r->size[0] * r->size[1], err);
    return check_list(found[DR_KEY_MASK_PNGS], DR_FEATURE_BYTES, r->box_count, err);
}

static dr_status find_lists(record_shapes *r, const dr_example *example, dr_error *err) {
    const dr_shape_schema *wanted = r->reader->wanted;
    dr_feature *found = r->found;
    for (dr_shape_key key = 0; key < DR_SHAPE_KEY_COUNT; key++)
        if (wanted->has[dr_shape_field_of(key)]) found[key] = find(example, dr_shape_keys[key].name);
    DR_TRY(check_masks(r, err));
    DR_TRY(check_list(found[DR_KEY_KEYPOINT_X], DR_FEATURE_FLOAT, r->box_count * wanted->keypoint_count, err));
    DR_TRY(check_needed(r, DR_KEY_KEYPOINT_Y, found[DR_KEY_KEYPOINT_X].count, err));
    DR_TRY(check_list(found[DR_KEY_VISIBILITY], DR_FEATURE_INT64, found[DR_KEY_KEYPOINT_X].count, err));
    if (wanted->keypoint_names)
        DR_TRY(check_list(found[DR_KEY_KEYPOINT_NAMES], DR_FEATURE_BYTES, found[DR_KEY_KEYPOINT_X].count, err));
    DR_TRY(check_list(found[DR_KEY_CORNERS], DR_FEATURE_FLOAT, r->box_count * 2 * DR_CORNER_COUNT, err));
    for (size_t i = 0; i < wanted->attribute_count; i++) {
        const dr_attribute *attribute = &wanted->attributes[i];
        if (attribute->width == 0) continue;
        dr_feature *own = &found[DR_SHAPE_KEY_COUNT + i];
        *own = find_attribute(example, attribute->name);
        bool is_whole = attribute->is_whole || own->kind == DR_FEATURE_INT64;
        DR_TRY(check_list(*own, is_whole ? DR_FEATURE_INT64 : DR_FEATURE_FLOAT, r->box_count * attribute->width, err));
    }
    return DR_OK;
}

/* ---- One object */

static dr_status as_status(const char *cause, dr_error *err) {
    return cause ? dr_fail(err, DR_ERR_DATA, "%s", cause) : DR_OK;
}

static dr_status add_points(dr_shape_reader *reader, dr_shape_kind kind, const float *values, size_t count,
                            dr_error *err) {
    double *numbers = dr_buf_reset(&reader->scratch, count * sizeof *numbers);
    if (!numbers) return dr_fail_nomem(err);
    for (size_t i = 0; i < count; i++) numbers[i] = values[i];
    return as_status(dr_shape_add_points(&reader->bytes, kind, numbers, count), err);
}

static dr_status read_rings(record_shapes *r, size_t box, dr_error *err) {
    const int64_t *rings = r->found[DR_KEY_RINGS].values, *points = r->found[DR_KEY_RING_POINTS].values;
    for (int64_t i = 0; r->found[DR_KEY_RINGS].count && i < rings[box]; i++) {
        size_t count = 2 * (size_t)points[r->next_ring++];
        if (count == 0) continue;
        DR_TRY(add_points(r->reader, DR_SHAPE_RING, (const float *)r->found[DR_KEY_RING_XY].values + r->next_coordinate,
                          count, err));
        r->next_coordinate += count;
    }
    return DR_OK;
}

static dr_status read_runs(const record_shapes *r, size_t box, dr_error *err) {
    dr_buf *out = &r->reader->bytes;
    dr_bytes text = r->found[DR_KEY_RUNS].count ? ((const dr_bytes *)r->found[DR_KEY_RUNS].values)[box] : (dr_bytes){0};
    if (text.size == 0) return DR_OK;
    size_t start = dr_runs_start(out);
    if (dr_runs_add_packed(out, text) && dr_runs_finish(out, start, r->size, DR_DOWN_COLUMNS)) return DR_OK;
    return dr_fail(err, DR_ERR_DATA, "its runs do not add up to the image's %zux%zu pixels", r->size[1], r->size[0]);
}

static dr_status read_png(const record_shapes *r, dr_bytes file, dr_error *err) {
    dr_shape_reader *reader = r->reader;
    dr_image_header header;
    dr_status st = dr_png_mask_read_header(file, r->limits->image_pixels, &header, err);
    if (st == DR_OK && (header.height != r->size[0] || header.width != r->size[1]))
        return dr_fail(err, DR_ERR_DATA, DR_MASK_OF_OTHER_SIZE, header.width, header.height, r->size[1], r->size[0]);
    bool decodes = reader->pngs != DR_PNG_HEADERS_ONLY;
    if (st == DR_OK && decodes) st = dr_png_mask_decode(file, &header, &reader->scratch, err);
    if (st != DR_OK) return dr_fail_within(err, st, "its mask");
    if (decodes)
        dr_runs_of_pixels(reader->scratch.data, r->size, &reader->bytes);
    else /* One pixel says that there is a mask. */
        dr_runs_of_pixels((const uint8_t[]){1}, (size_t[]){1, 1}, &reader->bytes);
    return DR_OK;
}

static dr_status read_pixels(const record_shapes *r, size_t box, dr_error *err) {
    const dr_feature *masks = &r->found[DR_KEY_MASK_PNGS];
    if (!reads_pngs(r)) return DR_OK;
    if (masks->kind == DR_FEATURE_BYTES) return read_png(r, ((const dr_bytes *)masks->values)[box], err);
    size_t count = r->size[0] * r->size[1];
    uint8_t *pixels = dr_buf_reset(&r->reader->scratch, count);
    if (!pixels) return dr_fail_nomem(err);
    for (size_t i = 0; i < count; i++) pixels[i] = ((const float *)masks->values)[box * count + i] > 0;
    dr_runs_of_pixels(pixels, r->size, &r->reader->bytes);
    return DR_OK;
}

static dr_status read_keypoints(const record_shapes *r, size_t box, dr_error *err) {
    const dr_feature *texts = &r->found[DR_KEY_KEYPOINT_NAMES];
    const char *const *names = r->reader->wanted->keypoint_names;
    const float *xs = r->found[DR_KEY_KEYPOINT_X].values, *ys = r->found[DR_KEY_KEYPOINT_Y].values;
    const int64_t *visibilities = r->found[DR_KEY_VISIBILITY].count ? r->found[DR_KEY_VISIBILITY].values : NULL;
    dr_buf *out = &r->reader->bytes;
    if (r->found[DR_KEY_KEYPOINT_X].count == 0) return DR_OK;
    size_t count = r->reader->wanted->keypoint_count, start = dr_shape_start(out, DR_SHAPE_KEYPOINTS);
    for (size_t k = 0, i = box * count; k < count; k++, i++) {
        if (names && texts->count && !dr_bytes_equal(((const dr_bytes *)texts->values)[i], dr_bytes_of(names[k])))
            return dr_fail(err, DR_ERR_DATA, "its key point %zu is not called '%s', as that of other objects is", k,
                           names[k]);
        double visibility = isnan(xs[i]) ? 0 : visibilities ? (double)visibilities[i] : DR_VISIBLE;
        if (visibility != 0 && fmaxf(xs[i], ys[i]) > 2)
            return dr_fail(err, DR_ERR_DATA, "a key point lies far outside 0..1; are these pixels?");
        dr_point at = {xs[i] * (double)r->size[1], ys[i] * (double)r->size[0]};
        DR_TRY(as_status(dr_shape_add_keypoint(out, k, at, visibility), err));
    }
    dr_shape_finish(out, start);
    return DR_OK;
}

static dr_status read_corners(const record_shapes *r, size_t box, const dr_box *fractions, dr_error *err) {
    enum { COUNT = 2 * DR_CORNER_COUNT };
    const dr_feature *corners = &r->found[DR_KEY_CORNERS];
    const float *stated = corners->count ? (const float *)corners->values + box * COUNT : NULL;
    if (stated && !isnan(stated[0])) return add_points(r->reader, DR_SHAPE_CORNERS, stated, COUNT, err);
    if (!r->reader->fills_corners || !r->reader->wanted->has[DR_ORIENTED]) return DR_OK;
    double numbers[COUNT];
    dr_corners_of(dr_box_pixel_edges(fractions, r->size), 0, numbers);
    return as_status(dr_shape_add_points(&r->reader->bytes, DR_SHAPE_CORNERS, numbers, COUNT), err);
}

static dr_status read_attribute(const record_shapes *r, size_t box, size_t number, dr_error *err) {
    const dr_feature *feature = &r->found[DR_SHAPE_KEY_COUNT + number];
    const dr_attribute *attribute = &r->reader->wanted->attributes[number];
    double values[DR_MOST_ATTRIBUTE_VALUES];
    bool is_any_known = false, is_whole = feature->kind == DR_FEATURE_INT64;
    for (size_t k = 0, i = box * attribute->width; feature->count && k < attribute->width; k++, i++) {
        values[k] = is_whole ? (double)((const int64_t *)feature->values)[i] : ((const float *)feature->values)[i];
        is_any_known |= is_whole ? values[k] != DR_NO_WHOLE_VALUE : !isnan(values[k]);
        if (is_whole && fabs(values[k]) >= DR_MOST_WHOLE_VALUE)
            return dr_fail(err, DR_ERR_DATA, "its '%s' is beyond the limit of 2^53", attribute->name);
    }
    if (is_any_known) dr_shape_add_attribute(&r->reader->bytes, number, values, attribute->width);
    return DR_OK;
}

static dr_status read_object(record_shapes *r, size_t index, dr_box *box, dr_error *err) {
    dr_buf *out = &r->reader->bytes;
    size_t start = out->size;
    DR_TRY(read_rings(r, index, err));
    DR_TRY(read_runs(r, index, err));
    DR_TRY(read_pixels(r, index, err));
    DR_TRY(read_keypoints(r, index, err));
    DR_TRY(read_corners(r, index, box, err));
    for (size_t i = 0; i < r->reader->wanted->attribute_count; i++) DR_TRY(read_attribute(r, index, i, err));
    box->shapes = dr_shapes_close(out, start);
    return dr_buf_status(out, err);
}

dr_status dr_shape_features_read(dr_shape_reader *reader, const dr_example *example, const size_t size[2],
                                 const dr_limits *limits, dr_frame_record *record, size_t *box, dr_error *err) {
    record_shapes r = {.reader = reader, .size = size, .limits = limits, .box_count = record->boxes.count};
    *box = SIZE_MAX;
    dr_status st = find_lists(&r, example, err);
    for (size_t i = 0; st == DR_OK && i < r.box_count; i++) {
        *box = i;
        st = read_object(&r, i, &record->boxes.items[i], err);
    }
    if (st == DR_OK) return DR_OK;
    dr_buf_clear(&reader->bytes);
    for (size_t i = 0; i < r.box_count; i++) record->boxes.items[i].shapes = 0;
    return st;
}

void dr_shape_reader_free(dr_shape_reader *reader) {
    dr_buf_free(&reader->bytes);
    dr_buf_free(&reader->scratch);
}

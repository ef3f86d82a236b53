/* Fills a column for each feature, object by object. */
#include "store/shape_features.h"

#include "frame/shapes/runs.h"
#include "image/png_mask.h"

const dr_field dr_shape_keys[DR_SHAPE_KEY_COUNT] = {
    [DR_KEY_RINGS] = DR_INTS("image/object/outline/rings"),
    [DR_KEY_RING_POINTS] = DR_INTS("image/object/outline/points"),
    [DR_KEY_RING_XY] = DR_FLOATS("image/object/outline/xy"),
    [DR_KEY_RUNS] = DR_STRINGS("image/object/runs"),
    [DR_KEY_MASK_PNGS] = DR_STRINGS("image/object/mask"),
    [DR_KEY_KEYPOINT_X] = DR_FLOATS("image/object/keypoint/x"),
    [DR_KEY_KEYPOINT_Y] = DR_FLOATS("image/object/keypoint/y"),
    [DR_KEY_VISIBILITY] = DR_INTS("image/object/keypoint/visibility"),
    [DR_KEY_LABELLED_POINTS] = DR_INTS("image/object/keypoint/num"),
    [DR_KEY_KEYPOINT_NAMES] = DR_STRINGS("image/object/keypoint/text"),
    [DR_KEY_CORNERS] = DR_FLOATS("image/object/oriented/xy"),
};

dr_status dr_shape_layout_make(const dr_shape_schema *schema, bool with_pngs, const dr_limits *limits, dr_arena *arena,
                               dr_shape_layout *out, dr_error *err) {
    *out = (dr_shape_layout){.schema = schema, .limits = *limits};
    for (dr_shape_key key = 0; key < DR_SHAPE_KEY_COUNT; key++)
        if (schema->has[dr_shape_field_of(key)]) out->fields[key] = dr_shape_keys[key];
    if (!with_pngs) out->fields[DR_KEY_MASK_PNGS].name = NULL;
    if (!schema->keypoint_names) out->fields[DR_KEY_KEYPOINT_NAMES].name = NULL;
    for (size_t i = 0; i < schema->attribute_count; i++) {
        const dr_attribute *attribute = &schema->attributes[i];
        if (attribute->width == 0) continue;
        const char *name = dr_arena_printf(arena, DR_ATTRIBUTE_PREFIX "%s", attribute->name);
        out->fields[DR_SHAPE_KEY_COUNT + i] = attribute->is_whole ? (dr_field)DR_INTS(name) : (dr_field)DR_FLOATS(name);
    }
    return dr_arena_status(arena, err);
}

static void put_int(dr_shape_writer *w, size_t key, int64_t value) {
    dr_buf_append(&w->columns[key], &value, sizeof value);
}

static void put_float(dr_shape_writer *w, size_t key, double value) {
    dr_buf_append(&w->columns[key], &(float){(float)value}, sizeof(float));
}

/* Strings lie one after another in a buffer that may yet move, so they get their addresses at the end. */
static void put_string_size(dr_shape_writer *w, size_t key, size_t size) {
    dr_buf_append(&w->columns[key], &(dr_bytes){.size = size}, sizeof(dr_bytes));
}

static void point_strings_into(dr_buf *column, dr_buf *strings) {
    const uint8_t *next = (const uint8_t *)dr_buf_text(strings);
    column->failed |= strings->failed;
    for (size_t i = 0; !column->failed && i < column->size / sizeof(dr_bytes); i++) {
        dr_bytes *string = (dr_bytes *)column->data + i;
        string->data = next;
        next += string->size;
    }
}

static void put_rings(dr_shape_writer *w, const dr_shape *first) {
    int64_t rings = 0;
    DR_EACH_SHAPE(shape, first) {
        if (shape->kind != DR_SHAPE_RING) continue;
        put_int(w, DR_KEY_RING_POINTS, shape->count);
        dr_buf_append(&w->columns[DR_KEY_RING_XY], dr_shape_items(shape), shape->count * sizeof(dr_vertex));
        rings++;
    }
    put_int(w, DR_KEY_RINGS, rings);
}

static dr_status put_runs(dr_shape_writer *w, const dr_shape *first, const size_t size[2], dr_error *err) {
    size_t start = w->runs.size;
    if (dr_shapes_find(first, DR_SHAPE_RUNS)) {
        DR_TRY(dr_mask_find_lengths(&w->mask, first, 1 << DR_SHAPE_RUNS, size, &w->lengths, err));
        dr_runs_pack((const uint32_t *)w->lengths.data, w->lengths.size / sizeof(uint32_t), &w->runs);
    }
    put_string_size(w, DR_KEY_RUNS, w->runs.size - start);
    return DR_OK;
}

static dr_status put_png(dr_shape_writer *w, const dr_shape *first, const size_t size[2], dr_error *err) {
    size_t start = w->pngs.size;
    DR_TRY(dr_mask_paint(&w->mask, first, DR_MASK_KINDS, dr_mask_grid_of(size), err));
    dr_png_mask_encode(w->mask.pixels.data, w->mask.place, size, &w->pngs);
    put_string_size(w, DR_KEY_MASK_PNGS, w->pngs.size - start);
    return DR_OK;
}

static void put_keypoints(dr_shape_writer *w, const dr_shape_schema *schema, const dr_shape *shape,
                          const size_t size[2]) {
    size_t count = schema->keypoint_count;
    dr_keypoint all[DR_MOST_KEYPOINTS];
    dr_keypoints_spread(shape, count, all);
    for (size_t i = 0; i < count; i++) {
        put_float(w, DR_KEY_KEYPOINT_X, all[i].at.x / (double)size[1]);
        put_float(w, DR_KEY_KEYPOINT_Y, all[i].at.y / (double)size[0]);
        put_int(w, DR_KEY_VISIBILITY, all[i].visibility);
        dr_bytes name = dr_bytes_of(schema->keypoint_names ? schema->keypoint_names[i] : "");
        dr_buf_append(&w->columns[DR_KEY_KEYPOINT_NAMES], &name, sizeof name);
    }
    put_int(w, DR_KEY_LABELLED_POINTS, shape ? shape->count : 0);
}

static void put_corners(dr_shape_writer *w, const dr_shape *shape) {
    for (size_t i = 0; i < 2 * DR_CORNER_COUNT; i++)
        put_float(w, DR_KEY_CORNERS, shape ? ((const float *)dr_shape_items(shape))[i] : NAN);
}

static void put_attribute(dr_shape_writer *w, const dr_attribute *attribute, size_t key, const dr_shape *shape) {
    const double *values = shape ? dr_shape_items(shape) : NULL;
    for (size_t i = 0; i < attribute->width; i++) {
        if (attribute->is_whole)
            put_int(w, key, values ? (int64_t)values[i] : DR_NO_WHOLE_VALUE);
        else
            put_float(w, key, values ? values[i] : NAN);
    }
}

static dr_status put_object(dr_shape_writer *w, const dr_shape_layout *layout, const dr_shape *first,
                            const size_t size[2], dr_error *err) {
    const dr_shape_schema *schema = layout->schema;
    if (schema->has[DR_MASKS]) {
        put_rings(w, first);
        DR_TRY(put_runs(w, first, size, err));
    }
    if (layout->fields[DR_KEY_MASK_PNGS].name) DR_TRY(put_png(w, first, size, err));
    if (schema->has[DR_KEYPOINTS]) put_keypoints(w, schema, dr_shapes_find(first, DR_SHAPE_KEYPOINTS), size);
    if (schema->has[DR_ORIENTED]) put_corners(w, dr_shapes_find(first, DR_SHAPE_CORNERS));
    for (size_t i = 0; i < schema->attribute_count; i++)
        put_attribute(w, &schema->attributes[i], DR_SHAPE_KEY_COUNT + i, dr_shapes_find_attribute(first, i));
    return DR_OK;
}

dr_status dr_shape_features_write(dr_shape_writer *writer, const dr_shape_layout *layout, const dr_frame *frame,
                                  dr_error *err) {
    static const size_t value_bytes[] = {[DR_FEATURE_BYTES] = sizeof(dr_bytes),
                                         [DR_FEATURE_FLOAT] = sizeof(float),
                                         [DR_FEATURE_INT64] = sizeof(int64_t)};
    writer->count = 0;
    if (dr_shape_schema_is_empty(layout->schema)) return DR_OK;
    /* Outlines are only painted for a PNG. */
    size_t painted = layout->fields[DR_KEY_MASK_PNGS].name ? dr_frame_kept_count(frame) : dr_frame_count_runs(frame);
    if (!layout->schema->is_survey) DR_TRY(dr_masks_check_size(painted, frame->size, &layout->limits, err));
    for (size_t key = 0; key < DR_MOST_SHAPE_FEATURES; key++) dr_buf_clear(&writer->columns[key]);
    dr_buf_clear(&writer->runs);
    dr_buf_clear(&writer->pngs);
    DR_EACH_KEPT(box, frame) { DR_TRY(put_object(writer, layout, dr_frame_shapes_of(frame, box), frame->size, err)); }
    point_strings_into(&writer->columns[DR_KEY_RUNS], &writer->runs);
    point_strings_into(&writer->columns[DR_KEY_MASK_PNGS], &writer->pngs);

    for (size_t key = 0; key < DR_MOST_SHAPE_FEATURES; key++) {
        const dr_field *field = &layout->fields[key];
        dr_buf *column = &writer->columns[key];
        if (!field->name) continue;
        if (!dr_buf_reserve(column, 0)) return dr_fail_nomem(err);
        writer->features[writer->count++] = (dr_feature){.name = dr_bytes_of(field->name),
                                                         .kind = field->stored,
                                                         .count = column->size / value_bytes[field->stored],
                                                         .values = column->data};
    }
    return DR_OK;
}

void dr_shape_writer_free(dr_shape_writer *writer) {
    for (size_t key = 0; key < DR_MOST_SHAPE_FEATURES; key++) dr_buf_free(&writer->columns[key]);
    dr_buf_free(&writer->runs);
    dr_buf_free(&writer->pngs);
    dr_buf_free(&writer->lengths);
    dr_mask_free(&writer->mask);
}

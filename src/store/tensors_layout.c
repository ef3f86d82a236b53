#include "store/tensors_layout.h"

#include "record/framing.h"
#include "tensor/dtype.h"

/* The image and the boxes come before the maps, and three fields after them. */
enum { OTHER_FIELDS = DR_TENSORS_MOST_FIELDS - DR_MAX_STRIDES };

static dr_field map_field(const dr_frame_options *options, size_t map, dr_arena *arena) {
    static const char *const names_of_three[] = {"feature_s", "feature_m", "feature_l"};
    const dr_target_options *targets = &options->targets;
    int64_t stride = targets->strides[map], slots = (int64_t)(targets->anchor_count / targets->stride_count);
    const char *name =
        targets->stride_count == 3 ? names_of_three[map] : dr_arena_printf(arena, "feature_%" PRId64, stride);
    return (dr_field){name,
                      DR_FEATURE_BYTES,
                      DR_FLOAT32,
                      4,
                      {options->size[0] / stride, options->size[1] / stride, slots, DR_TARGET_ROW}};
}

dr_status dr_tensors_schema(const dr_frame_options *options, dr_arena *arena, dr_schema *out, dr_error *err) {
    size_t map_count = options->targets.stride_count;
    dr_field *field = dr_arena_alloc(arena, map_count + OTHER_FIELDS, sizeof *field);
    if (!field) return dr_fail_nomem(err);
    *out = (dr_schema){field, map_count + OTHER_FIELDS};
    *field++ = (dr_field){"image", DR_FEATURE_BYTES, DR_UINT8, 3, {options->size[0], options->size[1], 3}};
    *field++ = (dr_field){"bboxes", DR_FEATURE_BYTES, DR_FLOAT32, 2, {options->max_boxes, DR_BOX_ROW}};
    for (size_t i = 0; i < map_count; i++) *field++ = map_field(options, i, arena);
    *field++ = (dr_field){"num_boxes", DR_FEATURE_BYTES, DR_INT32};
    *field++ = (dr_field){"to_source", DR_FEATURE_BYTES, DR_FLOAT32, 1, {4}};
    *field = (dr_field){"frame_id", DR_FEATURE_BYTES, DR_BYTES};
    return dr_arena_status(arena, err);
}

uint64_t dr_tensors_bytes(dr_schema schema) {
    uint64_t total = 0;
    for (const dr_field *field = schema.fields; field < schema.fields + schema.count; field++) {
        size_t bytes;
        if (dr_field_is_raw(field) && dr_array_bytes(field->dtype, field->shape, field->rank, &bytes)) total += bytes;
    }
    return total;
}

void dr_tensors_row_fill(dr_tensors_row *row, const dr_frame *frame, size_t field_count, const float to_source[4],
                         dr_bytes id) {
    size_t map_count = field_count - OTHER_FIELDS;
    dr_bytes *after_maps = row->values + map_count;
    row->box_count = (int32_t)dr_frame_kept_count(frame);
    memcpy(row->to_source, to_source, sizeof row->to_source);
    row->values[0] = (dr_bytes){frame->image.pixels, frame->image.height * frame->image.stride};
    row->values[1] = dr_buf_bytes(&frame->rows);
    for (size_t i = 0; i < map_count; i++) row->values[2 + i] = dr_buf_bytes(&frame->maps[i]);
    after_maps[2] = (dr_bytes){(const uint8_t *)&row->box_count, sizeof row->box_count};
    after_maps[3] = (dr_bytes){(const uint8_t *)row->to_source, sizeof row->to_source};
    after_maps[4] = id;
}

dr_status dr_tensors_record(const dr_frame *frame, dr_schema schema, const char *frame_id, dr_buf *out, dr_error *err) {
    float to_source[4];
    dr_tensors_row row;
    dr_frame_to_source(frame, to_source);
    dr_tensors_row_fill(&row, frame, schema.count, to_source, dr_bytes_of(frame_id));
    dr_feature features[DR_TENSORS_MOST_FIELDS];
    for (size_t i = 0; i < schema.count; i++)
        features[i] = (dr_feature){dr_bytes_of(schema.fields[i].name), DR_FEATURE_BYTES, 1, &row.values[i]};
    return dr_record_of_example(features, schema.count, out, err);
}

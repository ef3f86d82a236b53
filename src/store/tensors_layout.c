/* The table of the layout's fields, and the reader and the writer that go by it. */
#include "store/tensors_layout.h"

#include <math.h>

#include "base/words.h"
#include "record/framing.h"
#include "tensor/dtype.h"

enum { IMAGE, BOXES, BOX_COUNT, TO_SOURCE, FRAME_ID, FIELD_COUNT };

#define RAW(key, type) .name = (key), .stored = DR_FEATURE_BYTES, .dtype = (type)

/* The lengths that are left out here follow from the frame options. */
static const dr_field fields[FIELD_COUNT] = {
    [IMAGE] = {RAW("image", DR_UINT8), .rank = 3, .shape = {[2] = 3}},
    [BOXES] = {RAW("bboxes", DR_FLOAT32), .rank = 2, .shape = {[1] = DR_BOX_ROW}},
    [BOX_COUNT] = {RAW(DR_TENSORS_BOX_COUNT_KEY, DR_INT32)},
    [TO_SOURCE] = {RAW("to_source", DR_FLOAT32), .rank = 1, .shape = {4}},
    [FRAME_ID] = {RAW("frame_id", DR_BYTES)},
};
/* detlec's later folders have this in place of `bboxes`. Its rows are those of a map, with a 1 before the class. */
static const dr_field instances = {RAW("inst", DR_FLOAT32), .rank = 2, .shape = {[1] = DR_TARGET_ROW}};
static const dr_field any_map = {RAW("feature_", DR_FLOAT32), .rank = 4, .shape = {[3] = DR_TARGET_ROW}};

/* Where a field stands in a schema that has `map_count` maps after the boxes. */
static size_t position(size_t field, size_t map_count) { return field <= BOXES ? field : field + map_count; }

static bool is_like(const dr_field *field, const dr_field *model) {
    if (!field || field->stored != model->stored || field->dtype != model->dtype || field->rank != model->rank)
        return false;
    for (size_t axis = 0; axis < model->rank; axis++) {
        int64_t length = field->shape[axis];
        if (model->shape[axis] ? length != model->shape[axis] : length < 1 || length > INT32_MAX) return false;
    }
    return true;
}

static const dr_field *find_like(dr_schema schema, const dr_field *model) {
    const dr_field *field = dr_schema_find(schema, dr_bytes_of(model->name));
    return is_like(field, model) ? field : NULL;
}

const dr_field *dr_tensor_image_of(dr_schema schema) { return find_like(schema, &fields[IMAGE]); }

dr_tensor_fields dr_tensor_fields_of(dr_schema schema) {
    dr_tensor_fields found = {.image = dr_tensor_image_of(schema), .boxes = find_like(schema, &fields[BOXES])};
    if (!found.boxes) found.boxes = find_like(schema, &instances);
    return found.image && found.boxes ? found : (dr_tensor_fields){0};
}

bool dr_is_target_map(const dr_field *field) {
    return dr_starts_with(field->name, any_map.name) && is_like(field, &any_map);
}

static dr_status add_row(const float *row, size_t columns, uint32_t place, const dr_limits *limits,
                         dr_frame_record *out, dr_error *err) {
    enum { Y, X, HEIGHT, WIDTH, OBJECTNESS };
    float number = row[columns - 1];
    bool is_whole = number >= 0 && number < 0x1p24f && number == floorf(number);
    /* The halves are exact in double, so dr_box_row() gives the very same row back. */
    dr_box box = {.top = row[Y] - row[HEIGHT] / 2.0,
                  .left = row[X] - row[WIDTH] / 2.0,
                  .bottom = row[Y] + row[HEIGHT] / 2.0,
                  .right = row[X] + row[WIDTH] / 2.0,
                  .place = place,
                  .flags = columns == DR_TARGET_ROW && row[OBJECTNESS] == 0 ? DR_BOX_REGION : 0};
    dr_stated_class stated = {.has_label = is_whole, .label = is_whole ? (int64_t)number : 0, .row_class = number};
    out->stated_boxes++;
    return dr_frame_record_add(out, box, stated, limits, err);
}

dr_status dr_tensors_read(dr_tensor_fields found, const dr_example *example, const dr_limits *limits,
                          dr_frame_record *out, dr_error *err) {
    size_t height = (size_t)found.image->shape[0], width = (size_t)found.image->shape[1];
    size_t rows = (size_t)found.boxes->shape[0], columns = (size_t)found.boxes->shape[1];
    size_t row_bytes = columns * sizeof(float);
    dr_bytes pixels = dr_single_string(example, found.image->name),
             boxes = dr_single_string(example, found.boxes->name);
    dr_bytes to_source = dr_single_string(example, fields[TO_SOURCE].name);
    out->id = dr_single_string(example, fields[FRAME_ID].name);
    if (pixels.size != height * width * 3 || !boxes.data || boxes.size != rows * row_bytes)
        return dr_fail(err, DR_ERR_DATA, "'image' has %zu bytes and '%s' %zu, where the sidecar says %zu and %zu",
                       pixels.size, found.boxes->name, boxes.size, height * width * 3, rows * row_bytes);
    out->image = pixels;
    out->size[0] = (uint32_t)height;
    out->size[1] = (uint32_t)width;
    out->has_to_source = to_source.size == sizeof out->to_source;
    if (out->has_to_source) memcpy(out->to_source, to_source.data, sizeof out->to_source);
    for (size_t i = 0; i < rows; i++) {
        float row[DR_TARGET_ROW];
        memcpy(row, boxes.data + i * row_bytes, row_bytes);
        bool is_padding = true;
        for (size_t column = 0; column < columns; column++) is_padding &= row[column] == 0;
        if (!is_padding) DR_TRY(add_row(row, columns, (uint32_t)i + 1, limits, out, err));
    }
    return DR_OK;
}

static dr_field map_field(const dr_frame_options *options, size_t map, dr_arena *arena) {
    static const char *const names_of_three[] = {"feature_s", "feature_m", "feature_l"};
    const dr_target_options *targets = &options->targets;
    int64_t stride = targets->strides[map];
    dr_field field = any_map;
    field.name = targets->stride_count == 3 ? names_of_three[map] : dr_arena_printf(arena, "feature_%" PRId64, stride);
    field.shape[0] = options->size[0] / stride;
    field.shape[1] = options->size[1] / stride;
    field.shape[2] = (int64_t)(targets->anchor_count / targets->stride_count);
    return field;
}

dr_status dr_tensors_schema(const dr_frame_options *options, dr_arena *arena, dr_schema *out, dr_error *err) {
    size_t map_count = options->targets.stride_count;
    dr_field *all = dr_arena_alloc(arena, FIELD_COUNT + map_count, sizeof *all);
    if (!all) return dr_fail_nomem(err);
    for (size_t i = 0; i < FIELD_COUNT; i++) all[position(i, map_count)] = fields[i];
    for (size_t i = 0; i < map_count; i++) all[DR_TENSORS_FIRST_MAP + i] = map_field(options, i, arena);
    memcpy(all[IMAGE].shape, options->size, sizeof options->size);
    all[BOXES].shape[0] = options->max_boxes;
    *out = (dr_schema){.fields = all, .count = FIELD_COUNT + map_count};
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

dr_status dr_tensors_record(const dr_frame *frame, const float to_source[4], dr_bytes id, dr_schema schema, dr_buf *out,
                            dr_error *err) {
    int32_t box_count = (int32_t)dr_frame_kept_count(frame);
    const dr_bytes values[FIELD_COUNT] = {
        [IMAGE] = {frame->image.pixels, frame->image.height * frame->image.stride},
        [BOXES] = dr_buf_bytes(&frame->rows),
        [BOX_COUNT] = {(const uint8_t *)&box_count, sizeof box_count},
        [TO_SOURCE] = {(const uint8_t *)to_source, 4 * sizeof *to_source},
        [FRAME_ID] = id,
    };
    dr_bytes in_order[DR_TENSORS_MOST_FIELDS];
    size_t map_count = schema.count - FIELD_COUNT;
    for (size_t i = 0; i < FIELD_COUNT; i++) in_order[position(i, map_count)] = values[i];
    for (size_t i = 0; i < map_count; i++) in_order[DR_TENSORS_FIRST_MAP + i] = dr_buf_bytes(&frame->maps[i]);

    dr_feature features[DR_TENSORS_MOST_FIELDS];
    for (size_t i = 0; i < schema.count; i++)
        features[i] = (dr_feature){
            .name = dr_bytes_of(schema.fields[i].name), .kind = DR_FEATURE_BYTES, .count = 1, .values = &in_order[i]};
    return dr_record_of_example(features, schema.count, out, err);
}

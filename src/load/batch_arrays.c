/* One table gives the spec and the allocations. A row is placed in its batch only here. */
#include "load/batch_arrays.h"

#include <math.h>

#include "base/copy.h"
#include "frame/steps/steps.h"
#include "pipeline/parse/batcher.h"
#include "tensor/spec.h"

/* In the order of the dict. */
enum {
    IMAGE,
    BBOXES,
    BOXES,
    LABELS,
    CROWD,
    DIFFICULT,
    AREA,
    IMAGE_SIZE,
    SOURCE_SIZE,
    SOURCE_ID,
    TRANSFORM,
    FRAME_NUMBER,
    FIRST_MAP,
    NUM_BOXES = FIRST_MAP + DR_MAX_STRIDES,
    TO_SOURCE,
    FRAME_ID,
    VALID,
    FIRST_FIELD,
    KEY_COUNT = FIRST_FIELD + DR_MOST_FIELD_ARRAYS
};
_Static_assert((size_t)KEY_COUNT <= (size_t)DR_MOST_BATCH_KEYS, "each key needs a part");

/* Of one row or, from BOXES to AREA, of one object. */
static const dr_field fields[FIRST_FIELD] = {
    [IMAGE] = {.name = "image", .rank = 3},
    [BOXES] = {.name = "boxes", .dtype = DR_FLOAT32, .rank = 1, .shape = {4}},
    [LABELS] = {.name = "labels", .dtype = DR_INT64},
    [CROWD] = {.name = "crowd", .dtype = DR_BOOL},
    [DIFFICULT] = {.name = "difficult", .dtype = DR_BOOL},
    [AREA] = {.name = "area", .dtype = DR_FLOAT32},
    [IMAGE_SIZE] = {.name = "image_size", .dtype = DR_INT32, .rank = 1, .shape = {2}},
    [SOURCE_SIZE] = {.name = "source_size", .dtype = DR_INT32, .rank = 1, .shape = {2}},
    [SOURCE_ID] = {.name = "source_id", .dtype = DR_BYTES},
    [TRANSFORM] = {.name = "transform", .dtype = DR_FLOAT32, .rank = 2, .shape = {3, 3}},
    [FRAME_NUMBER] = {.name = "frame_number", .dtype = DR_INT64},
    [NUM_BOXES] = {.name = DR_TENSORS_BOX_COUNT_KEY, .dtype = DR_INT32},
    [TO_SOURCE] = {.name = "to_source", .dtype = DR_FLOAT32, .rank = 1, .shape = {4}},
    [FRAME_ID] = {.name = "frame_id", .dtype = DR_BYTES},
    [VALID] = {.name = DR_VALID_KEY, .dtype = DR_BOOL},
};

static bool is_map(size_t key) { return key >= FIRST_MAP && key < NUM_BOXES; }
static bool is_large(size_t key) { return key <= BBOXES || is_map(key); }
static bool is_ragged(size_t key) {
    return (key >= BOXES && key <= AREA) || (key >= FIRST_FIELD && key != FIRST_FIELD + DR_ARRAY_INSTANCE_MAP);
}

static bool has_key(const dr_frame_plan *plan, size_t key) {
    if (key >= FIRST_FIELD) return dr_has_field_array(&plan->fields, key - FIRST_FIELD);
    if (key == IMAGE) return plan->image.values != DR_IMAGE_NONE;
    if (key < FIRST_MAP) return plan->lists_boxes == (key != BBOXES);
    return !is_map(key) || key - FIRST_MAP < plan->frame.targets.stride_count;
}

static dr_field field_of(const dr_frame_plan *plan, size_t key, int64_t height, int64_t width) {
    if (key == BBOXES) return plan->schema.fields[DR_TENSORS_FIRST_MAP - 1];
    if (is_map(key)) return plan->schema.fields[DR_TENSORS_FIRST_MAP + key - FIRST_MAP];
    if (key >= FIRST_FIELD) return dr_field_array_of(&plan->fields, key - FIRST_FIELD, height, width);
    dr_field field = fields[key];
    if (key != IMAGE) return field;
    field.dtype = dr_image_form_dtype(&plan->image);
    memcpy(field.shape, plan->image.channels_first ? (int64_t[]){3, height, width} : (int64_t[]){height, width, 3},
           3 * sizeof height);
    return field;
}

static dr_field with_first_axis(dr_field field, int64_t length) {
    memmove(field.shape + 1, field.shape, field.rank++ * sizeof length);
    field.shape[0] = length;
    return field;
}

/* Takes over the parts. */
static dr_status wrap(const dr_frame_plan *plan, dr_element **parts, dr_element **out, dr_error *err) {
    const char *keys[KEY_COUNT];
    dr_element *present[KEY_COUNT];
    size_t count = 0;
    for (size_t key = 0; key < KEY_COUNT; key++) {
        if (!parts[key]) continue;
        keys[count] = field_of(plan, key, 0, 0).name;
        present[count++] = parts[key];
        parts[key] = NULL;
    }
    return dr_element_wrap(DR_ELEMENT_DICT, keys, present, count, out, err);
}

static dr_status spec_of(const dr_frame_plan *plan, size_t key, int64_t rows, dr_element **out, dr_error *err) {
    const int64_t *size = plan->frame.size;
    dr_field field = size[0] ? field_of(plan, key, size[0], size[1]) : field_of(plan, key, -1, -1);
    dr_element *row;
    if (is_ragged(key)) field = with_first_axis(field, -1);
    DR_TRY(dr_element_new_spec(field.dtype, field.rank, field.shape, &row, err));
    row->var_len = is_ragged(key);
    dr_status st = dr_spec_stacked(row, rows, NULL, out, err);
    dr_element_free(row);
    return st;
}

static dr_status check_attribute_names(const dr_frame_plan *plan, dr_error *err) {
    for (size_t key = 0; key < FIRST_FIELD; key++) {
        const char *name = has_key(plan, key) ? field_of(plan, key, 0, 0).name : "";
        if (dr_shape_schema_find(&plan->fields.schema, name))
            return dr_fail(err, DR_ERR_ARGUMENT, "load: fields: a batch has its own '%s', so no attribute can", name);
    }
    return DR_OK;
}

dr_status dr_batch_arrays_spec(const dr_frame_plan *plan, int64_t rows, dr_element **out, dr_error *err) {
    dr_element *parts[KEY_COUNT] = {0};
    dr_status st = check_attribute_names(plan, err);
    for (size_t key = 0; st == DR_OK && key < KEY_COUNT; key++)
        if (has_key(plan, key)) st = spec_of(plan, key, rows, &parts[key], err);
    if (st == DR_OK) st = wrap(plan, parts, out, err);
    dr_elements_free(parts, KEY_COUNT);
    return st;
}

void dr_batch_arrays_clear(dr_batch_arrays *batch) { dr_elements_free(batch->parts, KEY_COUNT); }

/* ---- The large arrays */

dr_status dr_batch_arrays_start(dr_batch_arrays *batch, const dr_frame_plan *plan, dr_pool *pool, size_t rows,
                                const size_t size[2], dr_error *err) {
    *batch = (dr_batch_arrays){.plan = plan, .pool = pool, .rows = rows, .size = {size[0], size[1]}};
    for (size_t key = 0; key < NUM_BOXES; key++) {
        if (!is_large(key) || !has_key(plan, key)) continue;
        dr_field field = with_first_axis(field_of(plan, key, (int64_t)size[0], (int64_t)size[1]), (int64_t)rows);
        DR_TRY(dr_array_alloc(field.dtype, field.rank, field.shape, pool, &batch->parts[key], err));
    }
    return DR_OK;
}

static size_t item_bytes(const dr_batch_arrays *batch, size_t key) {
    const dr_array *array = &batch->parts[key]->array;
    return array->count / (size_t)array->shape[0] * dr_dtype_size(array->dtype);
}

static void *item_of(const dr_batch_arrays *batch, size_t key, size_t number) {
    return (uint8_t *)batch->parts[key]->array.data + number * item_bytes(batch, key);
}

static void offset_of(const dr_batch_arrays *batch, const dr_frame_row *row, size_t offset[2]) {
    dr_picture_offset(&batch->plan->sizing, row->size, batch->size, offset);
}

/* In the batch's pixels. */
static dr_area edges_in_batch(const dr_batch_arrays *batch, const dr_frame_row *row, const dr_box *box) {
    size_t offset[2];
    offset_of(batch, row, offset);
    return (dr_area){.top = box->top * (double)row->size[0] + (double)offset[0],
                     .left = box->left * (double)row->size[1] + (double)offset[1],
                     .bottom = box->bottom * (double)row->size[0] + (double)offset[0],
                     .right = box->right * (double)row->size[1] + (double)offset[1]};
}

void dr_batch_arrays_write_image(const dr_batch_arrays *batch, size_t number, const dr_frame_row *row, dr_image image,
                                 dr_cpu_features cpu) {
    size_t offset[2];
    if (!batch->parts[IMAGE]) return;
    if (!row->is_valid) {
        memset(item_of(batch, IMAGE, number), 0, item_bytes(batch, IMAGE));
        return;
    }
    offset_of(batch, row, offset);
    dr_placed_image placed = {.image = dr_image_part(image, row->shown),
                              .top = offset[0] + row->shown.top,
                              .left = offset[1] + row->shown.left,
                              .size = {batch->size[0], batch->size[1]}};
    dr_image_form_write(&batch->plan->image, &placed, cpu, item_of(batch, IMAGE, number));
}

static void move_into_batch(const dr_batch_arrays *batch, const dr_frame_row *row, dr_frame *frame) {
    if (memcmp(row->size, batch->size, sizeof row->size) == 0) return;
    memcpy(frame->size, batch->size, sizeof frame->size);
    DR_EACH_KEPT(box, frame) { dr_box_set_fractions(box, edges_in_batch(batch, row, box), batch->size); }
}

dr_status dr_batch_arrays_write_targets(const dr_batch_arrays *batch, size_t number, const dr_frame_row *row,
                                        dr_frame *frame, dr_error *err) {
    if (row->is_valid) {
        move_into_batch(batch, row, frame);
        if (batch->parts[BBOXES]) DR_TRY(dr_step_pad(frame, &batch->plan->frame, err));
        DR_TRY(dr_step_targets(frame, &batch->plan->frame, err));
    }
    for (size_t key = BBOXES; key < NUM_BOXES; key++) {
        if (!is_large(key) || !batch->parts[key]) continue;
        if (row->is_valid)
            dr_copy_out_select(frame->cpu)(item_of(batch, key, number),
                                           is_map(key) ? frame->maps[key - FIRST_MAP].data : frame->rows.data,
                                           item_bytes(batch, key));
        else
            memset(item_of(batch, key, number), 0, item_bytes(batch, key));
    }
    return DR_OK;
}

/* ---- The small arrays, which start as zeros */

static void write_object(const dr_batch_arrays *batch, size_t number, const dr_frame_row *row, const dr_box *box) {
    dr_area edges = edges_in_batch(batch, row, box);
    dr_box_to_numbers(edges, batch->plan->box_form, batch->size, item_of(batch, BOXES, number));
    *(int64_t *)item_of(batch, LABELS, number) = box->class_id;
    *(bool *)item_of(batch, CROWD, number) = box->flags & DR_BOX_CROWD;
    *(bool *)item_of(batch, DIFFICULT, number) = box->flags & DR_BOX_DIFFICULT;
    *(float *)item_of(batch, AREA, number) =
        (float)((edges.bottom - edges.top) * (edges.right - edges.left) * box->coverage);
}

static void write_row(const dr_batch_arrays *batch, size_t number, const dr_frame_row *row) {
    size_t offset[2];
    offset_of(batch, row, offset);
    dr_layer layer = dr_layer_shifted(&row->layer, offset);
    dr_origin origin = {.size = {row->record_size[0], row->record_size[1]},
                        .to_source = row->has_to_source ? row->to_source : NULL};
    float *to_source = item_of(batch, TO_SOURCE, number);
    for (size_t i = 0; i < DR_COUNT(row->to_source); i++) to_source[i] = NAN;
    if (row->has_one_layer) dr_layer_to_source(&layer, batch->size, origin, to_source);
    *(int32_t *)item_of(batch, NUM_BOXES, number) = (int32_t)row->boxes.count;
    *(bool *)item_of(batch, VALID, number) = true;
    if (!batch->plan->lists_boxes) return;

    dr_matrix back = row->has_one_layer ? dr_layer_way_back(&layer, origin) : dr_matrix_scale(1, 1);
    float *transform = item_of(batch, TRANSFORM, number);
    for (size_t i = 0; i < 9; i++) transform[i] = row->has_one_layer ? (float)back.rows[i / 3][i % 3] : NAN;
    for (size_t axis = 0; axis < 2; axis++) {
        ((int32_t *)item_of(batch, IMAGE_SIZE, number))[axis] = (int32_t)row->image_size[axis];
        ((int32_t *)item_of(batch, SOURCE_SIZE, number))[axis] = (int32_t)row->source_size[axis];
    }
    *(int64_t *)item_of(batch, FRAME_NUMBER, number) = (int64_t)row->index;
}

static dr_status make_ids(dr_batch_arrays *batch, size_t key, const dr_frame_row *rows, dr_error *err) {
    dr_bytes *ids = calloc(batch->rows, sizeof *ids);
    if (!ids) return dr_fail_nomem(err);
    for (size_t i = 0; i < batch->rows; i++)
        if (rows[i].is_valid) ids[i] = dr_buf_bytes(key == FRAME_ID ? &rows[i].id : &rows[i].source_id);
    dr_status st = dr_element_new_array(DR_BYTES, 1, &(int64_t){(int64_t)batch->rows}, ids, &batch->parts[key], err);
    free(ids);
    return st;
}

static size_t object_count(const dr_frame_row *row) { return row->is_valid ? row->boxes.count : 0; }

static dr_status make_ragged(dr_batch_arrays *batch, size_t key, const dr_frame_row *rows, dr_error *err) {
    dr_element *parts[2] = {batch->parts[key]};
    DR_TRY(dr_element_new_array(DR_INT64, 1, &(int64_t){(int64_t)batch->rows + 1}, NULL, &parts[1], err));
    int64_t *splits = parts[1]->array.data;
    for (size_t i = 0; i < batch->rows; i++) splits[i + 1] = splits[i] + (int64_t)object_count(&rows[i]);
    return dr_element_wrap(DR_ELEMENT_RAGGED, NULL, parts, 2, &batch->parts[key], err);
}

static dr_status make_array(dr_batch_arrays *batch, size_t key, const dr_frame_row *rows, size_t objects,
                            dr_error *err) {
    dr_field field = with_first_axis(field_of(batch->plan, key, (int64_t)batch->size[0], (int64_t)batch->size[1]),
                                     (int64_t)(is_ragged(key) ? objects : batch->rows));
    if (field.dtype == DR_BYTES) return make_ids(batch, key, rows, err);
    if (key < FIRST_FIELD)
        return dr_element_new_array(field.dtype, field.rank, field.shape, NULL, &batch->parts[key], err);
    DR_TRY(dr_array_alloc(field.dtype, field.rank, field.shape, batch->pool, &batch->parts[key], err));
    memset(batch->parts[key]->array.data, 0, batch->parts[key]->array.count * dr_dtype_size(field.dtype));
    return DR_OK;
}

/* `object` is the number of the row's first. */
static dr_status write_fields(const dr_batch_arrays *batch, size_t number, size_t object, dr_frame_row *row,
                              dr_mask *mask, dr_error *err) {
    dr_field_arrays arrays = {.fields = &batch->plan->fields, .size = batch->size, .mask = mask};
    offset_of(batch, row, arrays.offset);
    for (size_t key = FIRST_FIELD; key < KEY_COUNT; key++)
        if (batch->parts[key] && batch->parts[key]->array.count)
            arrays.starts[key - FIRST_FIELD] = item_of(batch, key, is_ragged(key) ? object : number);
    return dr_field_arrays_write(&arrays, row, err);
}

dr_status dr_batch_arrays_finish(dr_batch_arrays *batch, dr_frame_row *rows, dr_mask *mask, dr_element **out,
                                 dr_error *err) {
    const dr_frame_plan *plan = batch->plan;
    size_t objects = 0;
    for (size_t i = 0; i < batch->rows; i++) objects += object_count(&rows[i]);
    for (size_t key = 0; key < KEY_COUNT; key++)
        if (!is_large(key) && has_key(plan, key)) DR_TRY(make_array(batch, key, rows, objects, err));
    for (size_t i = 0, object = 0; i < batch->rows; i++) {
        if (!rows[i].is_valid) continue;
        write_row(batch, i, &rows[i]);
        /* This may put the row's objects in another order. */
        if (dr_frame_plan_has_fields(plan)) DR_TRY(write_fields(batch, i, object, &rows[i], mask, err));
        for (size_t k = 0; plan->lists_boxes && k < rows[i].boxes.count; k++)
            write_object(batch, object++, &rows[i], &rows[i].boxes.items[k]);
    }
    for (size_t key = 0; key < KEY_COUNT; key++)
        if (is_ragged(key) && batch->parts[key]) DR_TRY(make_ragged(batch, key, rows, err));
    return wrap(plan, batch->parts, out, err);
}

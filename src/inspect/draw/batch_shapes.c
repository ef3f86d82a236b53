/* Turns an object's part of each array back into shapes. */
#include "inspect/draw/batch_shapes.h"

#include "frame/shapes/runs.h"
#include "inspect/draw/overlay_shapes.h"

const char *dr_batch_shapes_find(dr_batch_shapes *shapes, const dr_element *batch, size_t rows, size_t objects) {
    static const struct {
        dr_dtype dtype;
        size_t rank;
        int64_t last_length; /* 0: any. */
    } forms[DR_SHAPE_ARRAY_COUNT] = {[DR_ARRAY_MASKS] = {DR_UINT8, 3, 0},
                                     [DR_ARRAY_KEYPOINTS] = {DR_FLOAT32, 3, 3},
                                     [DR_ARRAY_ORIENTED] = {DR_FLOAT32, 3, 2},
                                     [DR_ARRAY_INSTANCE_MAP] = {DR_INT32, 3, 0},
                                     [DR_ARRAY_ROTATED_BOXES] = {DR_FLOAT32, 2, 5}};
    for (dr_shape_array which = 0; which < DR_SHAPE_ARRAY_COUNT; which++) {
        const dr_element *element = dr_element_find(batch, dr_shape_array_name(which));
        if (!element) continue;
        const dr_array *array = dr_element_array(element->kind == DR_ELEMENT_RAGGED ? element->parts[0] : element);
        if (!array || array->dtype != forms[which].dtype || array->rank != forms[which].rank ||
            (size_t)array->shape[0] != (which == DR_ARRAY_INSTANCE_MAP ? rows : objects) ||
            (forms[which].last_length && array->shape[array->rank - 1] != forms[which].last_length))
            return dr_shape_array_name(which);
        if (array->count && array->count / (size_t)array->shape[0] <= UINT32_MAX) shapes->arrays[which] = array;
    }
    return NULL;
}

/* The values of one object, or of one row. */
static const void *values_at(const dr_array *array, size_t index, size_t *count) {
    *count = array->count / (size_t)array->shape[0];
    return (const uint8_t *)array->data + index * *count * dr_dtype_size(array->dtype);
}

static void add_mask(dr_batch_shapes *s, dr_batch_object object, const size_t size[2]) {
    const dr_array *masks = s->arrays[DR_ARRAY_MASKS], *any = masks ? masks : s->arrays[DR_ARRAY_INSTANCE_MAP];
    size_t count;
    if (!any) return;
    const void *values = values_at(any, masks ? object.in_batch : object.row, &count);
    uint8_t *owned = masks ? NULL : dr_buf_reset(&s->pixels, count);
    for (size_t i = 0; owned && i < count; i++) owned[i] = ((const int32_t *)values)[i] == (int64_t)object.in_row + 1;
    s->shapes.failed |= s->pixels.failed;
    if (s->shapes.failed) return;
    dr_runs_of_pixels(masks ? values : owned, (size_t[]){(size_t)any->shape[1], (size_t)any->shape[2]}, &s->shapes);
    if (s->shapes.failed) return;
    double stride = ceil((double)size[1] / (double)any->shape[2]);
    dr_runs *runs = dr_shape_items((const dr_shape *)s->shapes.data);
    runs->matrix = dr_matrix_then(runs->matrix, dr_matrix_scale(stride, stride));
}

/* What cannot be a shape is not drawn. */
static void add_points(dr_batch_shapes *s, size_t object) {
    double corners[2 * DR_CORNER_COUNT];
    size_t count = 0;
    if (s->arrays[DR_ARRAY_ORIENTED]) {
        const float *xy = values_at(s->arrays[DR_ARRAY_ORIENTED], object, &count);
        for (size_t i = 0; i < DR_MIN(count, DR_COUNT(corners)); i++) corners[i] = xy[i];
    } else if (s->arrays[DR_ARRAY_ROTATED_BOXES]) {
        const float *box = values_at(s->arrays[DR_ARRAY_ROTATED_BOXES], object, &count);
        dr_area upright = {.top = box[1] - box[3] / 2,
                           .left = box[0] - box[2] / 2,
                           .bottom = box[1] + box[3] / 2,
                           .right = box[0] + box[2] / 2};
        dr_corners_of(upright, box[4] * 180 / M_PI, corners);
        count = DR_COUNT(corners);
    }
    if (count == DR_COUNT(corners)) dr_shape_add_points(&s->shapes, DR_SHAPE_CORNERS, corners, count);
    if (!s->arrays[DR_ARRAY_KEYPOINTS]) return;
    const float *triples = values_at(s->arrays[DR_ARRAY_KEYPOINTS], object, &count);
    size_t start = dr_shape_start(&s->shapes, DR_SHAPE_KEYPOINTS);
    for (size_t i = 0; i < count; i += 3)
        dr_shape_add_keypoint(&s->shapes, i / 3, (dr_point){triples[i], triples[i + 1]}, triples[i + 2]);
    dr_shape_finish(&s->shapes, start);
}

dr_status dr_batch_shapes_draw(dr_batch_shapes *shapes, dr_batch_object object, const size_t size[2], dr_image picture,
                               dr_error *err) {
    dr_buf_clear(&shapes->shapes);
    add_mask(shapes, object, size);
    add_points(shapes, object.in_batch);
    bool has_any = dr_shapes_close(&shapes->shapes, 0) != 0;
    DR_TRY(dr_buf_status(&shapes->shapes, err));
    dr_point scale = {(double)picture.width / (double)size[1], (double)picture.height / (double)size[0]};
    return dr_overlay_shapes(picture, has_any ? (const dr_shape *)shapes->shapes.data : NULL, scale,
                             object.class_number, &shapes->mask, err);
}

void dr_batch_shapes_free(dr_batch_shapes *shapes) {
    dr_buf_free(&shapes->shapes);
    dr_buf_free(&shapes->pixels);
    dr_mask_free(&shapes->mask);
}

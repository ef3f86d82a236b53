/* Draws the shapes that a batch has as arrays. */
#pragma once

#include "frame/shapes/mask.h"
#include "load/fields.h"
#include "tensor/element.h"

/* Start from {0}. */
typedef struct dr_batch_shapes {
    const dr_array *arrays[DR_SHAPE_ARRAY_COUNT]; /* NULL where the batch has none. */
    dr_buf shapes, pixels;
    dr_mask mask;
} dr_batch_shapes;

/* Gives the name of an array that does not suit that many rows and objects, or NULL. */
const char *dr_batch_shapes_find(dr_batch_shapes *shapes, const dr_element *batch, size_t rows, size_t objects);

typedef struct dr_batch_object {
    size_t row, in_row, in_batch;
    uint32_t class_number;
} dr_batch_object;

/* `size` is that of the batch's images. */
dr_status dr_batch_shapes_draw(dr_batch_shapes *shapes, dr_batch_object object, const size_t size[2], dr_image picture,
                               dr_error *err);
void dr_batch_shapes_free(dr_batch_shapes *shapes);

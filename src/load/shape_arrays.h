/* The arrays of a batch that `fields` asks for. They are numbered by dr_shape_array, and then by attribute. */
#pragma once

#include "load/frame_maker.h"

enum { DR_MOST_FIELD_ARRAYS = DR_SHAPE_ARRAY_COUNT + DR_MOST_ATTRIBUTES };

bool dr_has_field_array(const dr_load_fields *fields, size_t array);
/* Of one object, or for the instance map of one row, in a batch of that size. The size may be -1. */
dr_field dr_field_array_of(const dr_load_fields *fields, size_t array, int64_t height, int64_t width);

/* Where one row's part of them goes. They start as zeros. */
typedef struct dr_field_arrays {
    const dr_load_fields *fields;
    const size_t *size; /* The batch's. */
    size_t offset[2];   /* Of the row's picture in it. */
    void *starts[DR_MOST_FIELD_ARRAYS];
    dr_mask *mask;
} dr_field_arrays;

/* With an instance map, it first sorts the row's boxes by the falling area of their masks. */
dr_status dr_field_arrays_write(const dr_field_arrays *arrays, dr_frame_row *row, dr_error *err);

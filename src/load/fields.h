/* A load's `fields`: the shapes and attributes that its batches have beside the boxes. */
#pragma once

#include "frame/augment/augment.h"
#include "frameset/frameset.h"

/* The arrays that can be asked for, but for attributes. The last two are other forms of masks and of corners. */
typedef enum dr_shape_array {
    DR_ARRAY_MASKS = DR_MASKS,
    DR_ARRAY_KEYPOINTS = DR_KEYPOINTS,
    DR_ARRAY_ORIENTED = DR_ORIENTED,
    DR_ARRAY_INSTANCE_MAP,
    DR_ARRAY_ROTATED_BOXES,
    DR_SHAPE_ARRAY_COUNT
} dr_shape_array;

const char *dr_shape_array_name(dr_shape_array array);

typedef struct dr_load_fields {
    bool gives[DR_SHAPE_ARRAY_COUNT];
    dr_shape_schema schema; /* What is read for those, and the attributes. */
    int64_t mask_stride;
} dr_load_fields;

/* Reads the names in `list`, which may be NULL. */
dr_status dr_load_fields_start(dr_load_fields *fields, const dr_value *list, dr_error *err);
/* Reads its other keys, and learns the sizes from the set, all of whose parts must have what is asked for. */
dr_status dr_load_fields_finish(dr_load_fields *fields, const dr_frameset *set, const dr_value *settings,
                                dr_arena *arena, dr_error *err);
/* For a side of the batch, which may be -1. */
static inline int64_t dr_mask_side(const dr_load_fields *fields, int64_t side) {
    return side <= 0 ? side : (side + fields->mask_stride - 1) / fields->mask_stride;
}
/* DR_ERR_DATA if the masks of so many objects are over the limit, in a picture of that size. */
dr_status dr_load_fields_check_masks(const dr_load_fields *fields, size_t count, const size_t size[2],
                                     const dr_limits *limits, dr_error *err);
/* Why they rule this augmentation out, or NULL. */
const char *dr_load_fields_conflict(const dr_load_fields *fields, const dr_augment_options *augment);

/* What the frame steps are told. Pairs are (height, width). */
#pragma once

#include "frame/tiling.h"

enum { DR_MAX_STRIDES = 8, DR_MAX_ANCHORS = 64, DR_MAX_SIDE = 1 << 16 };

typedef enum dr_fit { DR_FIT_LETTERBOX, DR_FIT_CROP, DR_FIT_STRETCH } dr_fit;
typedef enum dr_interpolation {
    DR_INTERPOLATION_LINEAR,
    DR_INTERPOLATION_AREA,
    DR_INTERPOLATION_ANTIALIAS
} dr_interpolation;
typedef enum dr_overflow { DR_OVERFLOW_LARGEST, DR_OVERFLOW_SKIP, DR_OVERFLOW_FAIL } dr_overflow;

/* The anchors are shared out evenly among the strides, in order. */
typedef struct dr_target_options {
    size_t stride_count; /* 0: no target maps. */
    int64_t strides[DR_MAX_STRIDES];
    size_t anchor_count;
    double anchors[DR_MAX_ANCHORS][2]; /* In output pixels. */
} dr_target_options;

enum { DR_CLASS_LEFT_OUT = -1 };

typedef struct dr_frame_options {
    int64_t crop[4]; /* Pixels removed first: top, left, bottom, right. */
    dr_tiling tiling;
    int64_t size[2]; /* Zeros keep the image's own size. */
    dr_fit fit;
    dr_interpolation interpolation;
    bool bgr;
    double min_visible;
    int64_t max_boxes; /* 0: any number. */
    bool stores_edges; /* Rather than centres and sizes. */
    dr_overflow overflow;
    bool skip_empty, drop_crowds, drop_difficult;
    dr_target_options targets;
    /* By the source's number for a class: the class it becomes, or DR_CLASS_LEFT_OUT. NULL keeps the numbers. */
    const int32_t *class_map;
    const struct dr_shape_schema *shapes; /* Of the boxes that have any. */
} dr_frame_options;

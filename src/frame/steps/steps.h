/* The frame steps, a file each. frame.c has their order. A step that the options do not ask for does nothing. */
#pragma once

#include "frame/frame.h"

enum { DR_MARGIN_GREY = 114 };

typedef dr_status dr_step(dr_frame *frame, const dr_frame_options *options, dr_error *err);

dr_step dr_step_remap, dr_step_check_boxes, dr_step_crop_offsets, dr_step_tile, dr_step_stretch, dr_step_crop_ratio,
    dr_step_letterbox, dr_step_jitter, dr_step_crop_boxes, dr_step_limit, dr_step_scale, dr_step_resize, dr_step_pad,
    dr_step_targets;

/* The anchor that fits a shape in output pixels best, and their IoU when they share a centre. */
size_t dr_best_anchor(const dr_target_options *targets, double height, double width, double *best_fit);

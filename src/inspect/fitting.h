/* Boxes as a model would get them, and how well anchors suit them. The frame steps of a build do the work. */
#pragma once

#include "inspect/frame_view.h"

/* A box counts as recalled when its best anchor has at least this IoU. */
#define DR_RECALL_IOU 0.5

typedef struct dr_fitting {
    /* Its targets are the present anchors: the stored ones, else the defaults, else none if those do not suit. */
    dr_frame_options options;
    bool is_as_stored; /* The records are tensors of this very size, so no step is needed. */
    bool has_stored_anchors, is_size_assumed;
} dr_fitting;

/* A `size` of zeros and a NULL `fit` take the part's own. */
dr_status dr_fitting_choose(const dr_frameset_part *part, const uint64_t size[2], const char *fit, dr_fitting *out,
                            dr_error *err);
bool dr_fittings_agree(const dr_fitting *a, const dr_fitting *b);
const char *dr_fitting_fit_name(const dr_fitting *fitting);
/* DR_ERR_ARGUMENT unless target maps of these strides can be made at the fitting's size. */
dr_status dr_fitting_check(const dr_fitting *fitting, const dr_target_options *targets, dr_error *err);
/* Leaves the view's boxes in `frame`, in the same order, as fractions of the output or dropped. */
dr_status dr_fitting_apply(const dr_fitting *fitting, const dr_frame_view *view, dr_frame *frame, dr_error *err);
/* A kept box's (height, width) in output pixels, rounded as target assignment has it. */
void dr_fitted_shape(const dr_frame *frame, const dr_box *box, double shape[2]);

/* Start from {0}. */
typedef struct dr_anchor_score {
    uint64_t boxes, recalled, collisions;
    double iou_sum;
    uint64_t uses[DR_MAX_ANCHORS];
} dr_anchor_score;

/* Assigns a frame's targets, which marks the boxes that collide. Without strides it does nothing. */
dr_status dr_anchor_score_add(dr_anchor_score *score, const dr_target_options *targets, dr_frame *frame, dr_error *err);
static inline double dr_share(double part, uint64_t whole) { return whole ? part / (double)whole : 0; }

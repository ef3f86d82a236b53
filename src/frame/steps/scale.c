/* Turns edges in source pixels into fractions of the output, each axis by its own factor, and moves the shapes. */
#include "frame/steps/steps.h"

dr_status dr_step_scale(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    dr_layer layer = dr_frame_layer(frame);
    DR_EACH_KEPT(box, frame) {
        dr_layer_move_box(&layer, frame->size, box);
        /* The edges of a very thin box can round to the same float. */
        bool is_sliver = (float)box->top == (float)box->bottom || (float)box->left == (float)box->right;
        if (is_sliver && options->stores_edges) box->drop = DR_DROP_NO_AREA;
    }
    return dr_frame_move_shapes(frame, &layer, frame->size, options, err);
}

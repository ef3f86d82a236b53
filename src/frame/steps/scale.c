/* Turns edges in source pixels into fractions of the output, each axis by its own factor. */
#include "frame/steps/steps.h"

static double fraction(double edge, size_t window_start, size_t window_length, size_t start, size_t length,
                       size_t size) {
    return ((edge - (double)window_start) / (double)window_length * (double)length + (double)start) / (double)size;
}

dr_status dr_step_scale(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    (void)err;
    dr_rect from = frame->window, to = frame->place;
    DR_EACH_KEPT(box, frame) {
        box->top = fraction(box->top, from.top, from.height, to.top, to.height, frame->size[0]);
        box->bottom = fraction(box->bottom, from.top, from.height, to.top, to.height, frame->size[0]);
        box->left = fraction(box->left, from.left, from.width, to.left, to.width, frame->size[1]);
        box->right = fraction(box->right, from.left, from.width, to.left, to.width, frame->size[1]);
        /* As floats, the edges of a sliver fall together. */
        bool is_sliver = (float)box->top == (float)box->bottom || (float)box->left == (float)box->right;
        if (is_sliver && options->stores_edges) box->drop = DR_DROP_NO_AREA;
    }
    return DR_OK;
}

/* Turns edges in source pixels into fractions of the output, each axis by its own factor. */
#include "frame/steps/steps.h"

dr_status dr_step_scale(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    (void)err;
    dr_rect window = frame->window;
    DR_EACH_KEPT(box, frame) {
        box->top = (box->top - (double)window.top) / (double)window.height;
        box->bottom = (box->bottom - (double)window.top) / (double)window.height;
        box->left = (box->left - (double)window.left) / (double)window.width;
        box->right = (box->right - (double)window.left) / (double)window.width;
        dr_box_place(box, frame->place, frame->size);
        /* The edges of a very thin box can round to the same float. */
        bool is_sliver = (float)box->top == (float)box->bottom || (float)box->left == (float)box->right;
        if (is_sliver && options->stores_edges) box->drop = DR_DROP_NO_AREA;
    }
    return DR_OK;
}

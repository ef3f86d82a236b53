/* Sets the output size and spreads the window over all of it. Every fit goes through this. */
#include "frame/steps/steps.h"

dr_status dr_step_stretch(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    (void)err;
    frame->size[0] = options->size[0] ? (size_t)options->size[0] : frame->window.height;
    frame->size[1] = options->size[1] ? (size_t)options->size[1] : frame->window.width;
    frame->place = (dr_rect){.height = frame->size[0], .width = frame->size[1]};
    return DR_OK;
}

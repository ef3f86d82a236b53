/* Puts the channels in the configured order. Decoders give RGB. */
#include "image/channels.h"

#include "frame/steps/steps.h"

dr_status dr_step_channels(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    (void)err;
    if (options->bgr) dr_image_swap_red_blue(frame->image, frame->cpu);
    return DR_OK;
}

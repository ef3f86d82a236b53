/* Draws the source on a grey output, whose rows have no gaps, in the configured order of channels. Decoders give RGB.
 */
#include "frame/steps/steps.h"
#include "image/channels.h"

dr_status dr_step_resize(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    dr_pixels from = {.image = frame->image};
    dr_layer layer = dr_frame_layer(frame);
    dr_painter painter = {.interpolation = options->interpolation, .cpu = frame->cpu, .scratch = &frame->scratch};
    DR_TRY(dr_image_make(&frame->canvas, frame->size[0], frame->size[1], &frame->image, err));
    if (frame->place.height < frame->size[0] || frame->place.width < frame->size[1])
        memset(frame->canvas.data, DR_MARGIN_GREY, frame->canvas.size);
    DR_TRY(dr_layer_draw(&layer, from, frame->image, &painter, err));
    if (options->bgr) dr_image_swap_red_blue(frame->image, frame->cpu);
    return DR_OK;
}

/* Draws the window's pixels at their place on a grey output, whose rows have no gaps. */
#include "image/resize.h"

#include "frame/steps/steps.h"

dr_status dr_step_resize(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    dr_image from = dr_image_part(frame->image, frame->window);
    DR_TRY(dr_image_make(&frame->canvas, frame->size[0], frame->size[1], &frame->image, err));
    dr_image to = dr_image_part(frame->image, frame->place);
    if (to.height < frame->size[0] || to.width < frame->size[1])
        memset(frame->canvas.data, DR_MARGIN_GREY, frame->canvas.size);
    if (to.height == from.height && to.width == from.width) {
        for (size_t y = 0; y < to.height; y++) memcpy(dr_image_row(to, y), dr_image_row(from, y), to.width * 3);
        return DR_OK;
    }
    if (options->interpolation == DR_INTERPOLATION_AREA)
        return dr_resize_area(from, to, frame->cpu, &frame->scratch, err);
    return dr_resize_linear(from, to, frame->cpu, &frame->scratch, err);
}

/* Takes the configured margins off the window. */
#include "frame/steps/steps.h"

dr_status dr_step_crop_offsets(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    size_t top = (size_t)options->crop[0], left = (size_t)options->crop[1];
    size_t rows = top + (size_t)options->crop[2], columns = left + (size_t)options->crop[3];
    dr_rect window = frame->window;
    if (rows >= window.height || columns >= window.width)
        return dr_fail(err, DR_ERR_DATA,
                       "`crop` removes %zu rows and %zu columns, which leaves nothing of %zu rows and %zu columns",
                       rows, columns, window.height, window.width);
    frame->window = (dr_rect){.top = window.top + top,
                              .left = window.left + left,
                              .height = window.height - rows,
                              .width = window.width - columns};
    return DR_OK;
}

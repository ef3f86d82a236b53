/* Narrows the window to one of the picture's tiles, and marks the boxes that are at home in another. */
#include "frame/steps/steps.h"

dr_status dr_step_tile(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    size_t count, number = frame->window_number - 1;
    if (!frame->window_number || !options->tiling.size[0]) return DR_OK;
    DR_TRY(dr_tiling_count(&options->tiling, frame->window, &count, err));
    if (number >= count)
        return dr_fail(err, DR_ERR_CHANGED, "a picture has changed its size since it was cut into tiles");
    DR_EACH_OF(box, frame->boxes, frame->box_count) {
        if (!dr_tiling_is_home(&options->tiling, frame->window, number, dr_box_edges(box))) box->flags |= DR_BOX_GUEST;
    }
    frame->window = dr_tiling_window(&options->tiling, frame->window, number);
    frame->has_guests = true;
    return DR_OK;
}

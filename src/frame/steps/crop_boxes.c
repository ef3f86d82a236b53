/* Cuts boxes to the window, once, so that `min_visible` judges all crops together. */
#include "frame/steps/steps.h"

dr_status dr_step_crop_boxes(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    (void)err;
    DR_EACH_KEPT(box, frame) {
        double area = dr_box_area(box);
        if (!dr_box_clip(box, dr_area_of(frame->window), DR_REPAIR_CROPPED) ||
            dr_box_area(box) < options->min_visible * area)
            box->drop = DR_DROP_CROPPED_OUT;
    }
    return DR_OK;
}

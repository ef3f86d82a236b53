/* Cuts boxes to the window, once, so that `min_visible` judges all crops together. */
#include "frame/steps/steps.h"

/* False if none of its outline is left. */
static bool shrink_to_outline(dr_frame *frame, const dr_frame_options *options, dr_box *box) {
    const dr_shape *outline = dr_box_was_cropped(box) ? dr_frame_outline_of(frame, box, options) : NULL;
    if (!outline) return true;
    dr_layer window = dr_layer_of_resize(frame->window, frame->window, 0);
    dr_shape_mover mover = dr_shape_mover_of(&window, frame->source_size, frame->source_size, &frame->rings);
    dr_area visible;
    if (!dr_shapes_visible_bounds(&mover, outline, dr_box_edges(box), &visible)) return false;
    dr_box_set_pixels(box, visible, frame->source_size);
    return dr_box_clip(box, window.clip, DR_REPAIR_CROPPED);
}

dr_status dr_step_crop_boxes(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    DR_EACH_KEPT(box, frame) {
        double area = dr_box_area(box);
        if (!dr_box_clip(box, dr_area_of(frame->window), DR_REPAIR_CROPPED) ||
            !shrink_to_outline(frame, options, box) || dr_box_area(box) < options->min_visible * area)
            box->drop = DR_DROP_CROPPED_OUT;
        DR_TRY(dr_ring_memory_status(&frame->rings, err));
    }
    return DR_OK;
}

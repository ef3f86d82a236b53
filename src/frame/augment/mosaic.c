/* Assembles one frame from the pixels and boxes of several tiles. */
#include "frame/augment/augment.h"
#include "frame/steps/steps.h"

dr_status dr_mosaic_start(dr_frame *frame, const int64_t size[2], dr_error *err) {
    DR_TRY(dr_frame_start(frame, NULL, 0, err));
    frame->size[0] = (size_t)size[0];
    frame->size[1] = (size_t)size[1];
    DR_TRY(dr_image_make(&frame->canvas, frame->size[0], frame->size[1], &frame->image, err));
    memset(frame->canvas.data, DR_MARGIN_GREY, frame->canvas.size);
    return DR_OK;
}

dr_status dr_mosaic_add(dr_frame *frame, const dr_frame *tile, dr_rect place, dr_error *err) {
    dr_image to = dr_image_part(frame->image, place);
    for (size_t y = 0; y < to.height; y++) memcpy(dr_image_row(to, y), dr_image_row(tile->image, y), to.width * 3);
    for (size_t i = 0; i < tile->box_count; i++) {
        dr_box box = tile->boxes[i];
        dr_box_place(&box, place, frame->size);
        dr_buf_append(&frame->box_memory, &box, sizeof box);
    }
    frame->boxes = (dr_box *)frame->box_memory.data;
    frame->box_count = frame->box_memory.size / sizeof(dr_box);
    return dr_buf_status(&frame->box_memory, err);
}

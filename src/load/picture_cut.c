/* A window as a picture of its own. The frame steps cut its labels, and its pixels are a view of the whole's. */
#include "load/pictures.h"

dr_picture_cutter dr_picture_cutter_make(const dr_frame_options *options) {
    return (dr_picture_cutter){.options = {.tiling = options->tiling,
                                           .min_visible = options->min_visible,
                                           .drop_crowds = options->drop_crowds,
                                           .shapes = options->shapes},
                               .frame = dr_frame_make()};
}

void dr_picture_cutter_free(dr_picture_cutter *cutter) {
    dr_frame_free(&cutter->frame);
    dr_buf_free(&cutter->id);
}

dr_status dr_picture_cut(dr_picture_cutter *cutter, size_t window_number, const dr_load_picture **picture,
                         dr_error *err) {
    if (window_number == 0) return DR_OK;
    const dr_load_picture *whole = *picture;
    dr_frame *frame = &cutter->frame;
    DR_TRY(dr_frame_start(frame, whole->base.boxes, whole->base.box_count, err));
    frame->source_shapes = whole->base.shapes;
    frame->window_number = window_number;
    DR_TRY(dr_frame_settle(frame, whole->base.size, &cutter->options, err));
    /* Those that are dropped stay, to be counted with the row. */
    DR_EACH_OF(box, frame->boxes, frame->box_count) {
        box->flags &= (uint8_t)~DR_BOX_GUEST;
        if (box->drop == DR_KEPT)
            dr_box_set_pixels(box, dr_box_edges(box), frame->size);
        else
            box->shapes = 0;
    }
    dr_buf_clear(&cutter->id);
    dr_buf_append(&cutter->id, whole->id.data, whole->id.size);
    dr_window_write_suffix(frame->window, &cutter->id);

    dr_load_picture *window = &cutter->window;
    *window = *whole;
    window->base = (dr_picture){.size = {frame->size[0], frame->size[1]},
                                .boxes = frame->boxes,
                                .box_count = frame->box_count,
                                .shapes = dr_buf_bytes(&frame->shapes),
                                .pixels = whole->base.pixels};
    if (whole->base.pixels.image.pixels)
        window->base.pixels.image = dr_image_part(whole->base.pixels.image, frame->window);
    window->id = dr_buf_bytes(&cutter->id);
    window->has_to_source = true;
    dr_frame_to_source(frame, whole->has_to_source ? whole->to_source : NULL, window->to_source);
    /* What the whole picture has lost is counted with its first window. */
    if (window_number > 1) window->counts = (dr_counts){0};
    *picture = window;
    return dr_buf_status(&cutter->id, err);
}

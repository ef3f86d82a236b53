/* The order of the frame steps, and the helpers on frames and boxes that they share. */
#include "frame/frame.h"

#include "frame/steps/steps.h"

static dr_step *const checking_steps[] = {dr_step_remap, dr_step_check_boxes};
static dr_step *const settling_steps[] = {dr_step_crop_offsets, dr_step_tile,      dr_step_crop_ratio,
                                          dr_step_stretch,      dr_step_letterbox, dr_step_jitter,
                                          dr_step_crop_boxes,   dr_step_limit,     dr_step_scale};
static dr_step *const array_steps[] = {dr_step_pad, dr_step_targets};

static dr_status run(dr_step *const *steps, size_t count, dr_frame *frame, const dr_frame_options *options,
                     dr_error *err) {
    for (size_t i = 0; i < count && frame->drop == DR_KEPT; i++) DR_TRY(steps[i](frame, options, err));
    return DR_OK;
}

dr_status dr_frame_check(dr_frame *frame, const size_t source_size[2], const dr_frame_options *options, dr_error *err) {
    memcpy(frame->source_size, source_size, sizeof frame->source_size);
    frame->window = dr_rect_of_size(source_size);
    return run(checking_steps, DR_COUNT(checking_steps), frame, options, err);
}

dr_status dr_frame_settle(dr_frame *frame, const size_t source_size[2], const dr_frame_options *options,
                          dr_error *err) {
    DR_TRY(dr_frame_check(frame, source_size, options, err));
    DR_TRY(run(settling_steps, DR_COUNT(settling_steps), frame, options, err));
    dr_frame_forget_dropped_guests(frame);
    return DR_OK;
}

void dr_frame_forget_dropped_guests(dr_frame *frame) {
    size_t count = 0;
    if (!frame->has_guests) return;
    DR_EACH_OF(box, frame->boxes, frame->box_count) {
        if (box->drop == DR_KEPT || box->drop == DR_DROP_OVERFLOW || !(box->flags & DR_BOX_GUEST))
            frame->boxes[count++] = *box;
    }
    frame->box_count = count;
    frame->box_memory.size = count * sizeof(dr_box);
}

dr_status dr_frame_make_pixels(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    return frame->drop == DR_KEPT ? dr_step_resize(frame, options, err) : DR_OK;
}

dr_status dr_frame_make_arrays(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    return run(array_steps, DR_COUNT(array_steps), frame, options, err);
}

dr_frame dr_frame_make(void) { return (dr_frame){.cpu = dr_cpu_detect()}; }

static dr_status add_boxes(dr_frame *frame, const dr_box *boxes, size_t box_count, dr_error *err) {
    dr_buf_append(&frame->box_memory, boxes, box_count * sizeof *boxes);
    frame->boxes = (dr_box *)frame->box_memory.data;
    frame->box_count = frame->box_memory.size / sizeof *boxes;
    return dr_buf_status(&frame->box_memory, err);
}

dr_status dr_frame_start(dr_frame *frame, const dr_box *boxes, size_t box_count, dr_error *err) {
    dr_buf_clear(&frame->box_memory);
    dr_buf_clear(&frame->shapes);
    frame->source_shapes = (dr_bytes){0};
    frame->drop = DR_KEPT;
    frame->window_number = 0;
    frame->has_guests = false;
    frame->image = (dr_image){0};
    return add_boxes(frame, boxes, box_count, err);
}

dr_status dr_frame_add_objects(dr_frame *frame, const dr_frame *other, dr_error *err) {
    size_t first = frame->box_count, before = frame->shapes.size / sizeof(dr_shape);
    DR_TRY(add_boxes(frame, other->boxes, other->box_count, err));
    for (size_t i = first; i < frame->box_count; i++)
        if (frame->boxes[i].shapes) frame->boxes[i].shapes += (uint32_t)before;
    dr_buf_append(&frame->shapes, other->shapes.data, other->shapes.size);
    frame->shapes.failed |= frame->shapes.size / sizeof(dr_shape) > UINT32_MAX;
    return dr_buf_status(&frame->shapes, err);
}

void dr_frame_free(dr_frame *frame) {
    for (size_t i = 0; i < DR_MAX_STRIDES; i++) dr_buf_free(&frame->maps[i]);
    dr_buf_free(&frame->rows);
    dr_buf_free(&frame->box_memory);
    dr_buf_free(&frame->canvas);
    dr_buf_free(&frame->scratch);
    dr_buf_free(&frame->shapes);
    dr_ring_memory_free(&frame->rings);
}

void dr_frame_drop(dr_frame *frame, dr_drop reason) {
    frame->drop = reason;
    DR_EACH_KEPT(box, frame) { box->drop = (uint8_t)reason; }
}

size_t dr_frame_kept_count(const dr_frame *frame) {
    size_t count = 0;
    DR_EACH_KEPT(box, frame) { count++; }
    return count;
}

dr_box **dr_frame_sort_kept(dr_frame *frame, int (*compare)(const void *, const void *, void *), void *context,
                            size_t *count) {
    dr_box **sorted = dr_buf_reset(&frame->scratch, frame->box_count * sizeof(dr_box *));
    *count = 0;
    if (!sorted) return NULL;
    DR_EACH_KEPT(box, frame) { sorted[(*count)++] = box; }
    qsort_r((void *)sorted, *count, sizeof(dr_box *), compare, context);
    return sorted;
}

const dr_shape *dr_frame_outline_of(const dr_frame *frame, const dr_box *box, const dr_frame_options *options) {
    const dr_shape *shapes = dr_shapes_of(frame->source_shapes, box);
    return shapes && !options->shapes->is_survey && dr_shapes_outline_kinds(shapes) ? shapes : NULL;
}

dr_status dr_frame_move_shapes(dr_frame *frame, const dr_layer *layer, const size_t size[2],
                               const dr_frame_options *options, dr_error *err) {
    if (frame->source_shapes.size == 0) return DR_OK;
    dr_shape_mover mover = dr_shape_mover_of(layer, size, frame->source_size, &frame->rings);
    DR_EACH_KEPT(box, frame) {
        uint8_t repairs = box->repairs;
        dr_shapes_move(&mover, dr_shapes_of(frame->source_shapes, box), options->shapes->flip_idx, box, &frame->shapes);
        if (options->shapes->is_survey) box->repairs = repairs;
    }
    DR_TRY(dr_ring_memory_status(&frame->rings, err));
    return dr_buf_status(&frame->shapes, err);
}

size_t dr_frame_count_runs(const dr_frame *frame) {
    size_t count = 0;
    DR_EACH_KEPT(box, frame) { count += dr_shapes_find(dr_frame_shapes_of(frame, box), DR_SHAPE_RUNS) != NULL; }
    return count;
}

bool dr_frame_moved(const dr_frame *frame) {
    dr_rect whole = dr_rect_of_size(frame->source_size);
    return memcmp(&frame->window, &whole, sizeof whole) != 0 || memcmp(&frame->place, &whole, sizeof whole) != 0 ||
           memcmp(frame->size, frame->source_size, sizeof frame->size) != 0;
}

dr_layer dr_frame_layer(const dr_frame *frame) {
    return dr_layer_of_resize(frame->window, frame->place, frame->jitter.mirrors ? frame->size[1] : 0);
}

void dr_frame_to_source(const dr_frame *frame, const float *further, float to_source[4]) {
    dr_layer layer = dr_frame_layer(frame);
    dr_origin origin = {.size = {frame->source_size[0], frame->source_size[1]}, .to_source = further};
    dr_layer_to_source(&layer, frame->size, origin, to_source);
}

void dr_box_row(const dr_box *box, float row[DR_BOX_ROW]) {
    row[0] = (float)((box->top + box->bottom) / 2);
    row[1] = (float)((box->left + box->right) / 2);
    row[2] = (float)(box->bottom - box->top);
    row[3] = (float)(box->right - box->left);
    row[4] = (float)box->class_id;
}

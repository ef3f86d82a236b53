/* The order of the frame steps, and the helpers on frames and boxes that they share. */
#include "frame/frame.h"

#include <math.h>

#include "frame/steps/steps.h"

static dr_step *const settling_steps[] = {
    dr_step_remap,     dr_step_check_boxes, dr_step_crop_offsets, dr_step_crop_ratio, dr_step_stretch,
    dr_step_letterbox, dr_step_jitter,      dr_step_crop_boxes,   dr_step_limit,      dr_step_scale};
static dr_step *const pixel_steps[] = {dr_step_resize, dr_step_channels};
static dr_step *const array_steps[] = {dr_step_pad, dr_step_targets};

static dr_status run(dr_step *const *steps, size_t count, dr_frame *frame, const dr_frame_options *options,
                     dr_error *err) {
    for (size_t i = 0; i < count && frame->drop == DR_KEPT; i++) DR_TRY(steps[i](frame, options, err));
    return DR_OK;
}

dr_status dr_frame_settle(dr_frame *frame, const size_t source_size[2], const dr_frame_options *options,
                          dr_error *err) {
    memcpy(frame->source_size, source_size, sizeof frame->source_size);
    frame->window = (dr_rect){.height = source_size[0], .width = source_size[1]};
    return run(settling_steps, DR_COUNT(settling_steps), frame, options, err);
}

dr_status dr_frame_make_pixels(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    return run(pixel_steps, DR_COUNT(pixel_steps), frame, options, err);
}

dr_status dr_frame_make_arrays(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    return run(array_steps, DR_COUNT(array_steps), frame, options, err);
}

dr_frame dr_frame_make(void) { return (dr_frame){.cpu = dr_cpu_detect()}; }

dr_status dr_frame_start(dr_frame *frame, const dr_box *boxes, size_t box_count, dr_error *err) {
    dr_buf_clear(&frame->box_memory);
    dr_buf_append(&frame->box_memory, boxes, box_count * sizeof *boxes);
    frame->boxes = (dr_box *)frame->box_memory.data;
    frame->box_count = frame->box_memory.size / sizeof *boxes;
    frame->drop = DR_KEPT;
    frame->image = (dr_image){0};
    return dr_buf_status(&frame->box_memory, err);
}

void dr_frame_free(dr_frame *frame) {
    for (size_t i = 0; i < DR_MAX_STRIDES; i++) dr_buf_free(&frame->maps[i]);
    dr_buf_free(&frame->rows);
    dr_buf_free(&frame->box_memory);
    dr_buf_free(&frame->canvas);
    dr_buf_free(&frame->scratch);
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

dr_box **dr_frame_sort_kept(dr_frame *frame, int (*compare)(const void *, const void *), size_t *count) {
    dr_box **sorted = dr_buf_reset(&frame->scratch, frame->box_count * sizeof(dr_box *));
    *count = 0;
    if (!sorted) return NULL;
    DR_EACH_KEPT(box, frame) { sorted[(*count)++] = box; }
    qsort((void *)sorted, *count, sizeof(dr_box *), compare);
    return sorted;
}

bool dr_frame_moved(const dr_frame *frame) {
    dr_rect whole = {.height = frame->source_size[0], .width = frame->source_size[1]};
    return memcmp(&frame->window, &whole, sizeof whole) != 0 || memcmp(&frame->place, &whole, sizeof whole) != 0 ||
           memcmp(frame->size, frame->source_size, sizeof frame->size) != 0;
}

void dr_frame_to_source(const dr_frame *frame, const float *further, float to_source[4]) {
    double down = (double)frame->window.height / (double)frame->place.height;
    double across = (double)frame->window.width / (double)frame->place.width;
    to_source[0] = (float)((double)frame->size[0] * down);
    to_source[1] = (float)((double)frame->size[1] * across);
    to_source[2] = (float)((double)frame->window.top - (double)frame->place.top * down);
    to_source[3] = (float)((double)frame->window.left - (double)frame->place.left * across);
    for (size_t axis = 0; further && axis < 2; axis++) {
        double scale = further[axis] / (double)frame->source_size[axis];
        to_source[axis] = (float)(to_source[axis] * scale);
        to_source[axis + 2] = (float)(to_source[axis + 2] * scale + further[axis + 2]);
    }
}

void dr_box_row(const dr_box *box, float row[DR_BOX_ROW]) {
    row[0] = (float)((box->top + box->bottom) / 2);
    row[1] = (float)((box->left + box->right) / 2);
    row[2] = (float)(box->bottom - box->top);
    row[3] = (float)(box->right - box->left);
    row[4] = (float)box->class_id;
}

bool dr_box_clip(dr_box *box, dr_rect bounds, dr_repair repair) {
    /* Label files round their numbers, which leaves overhangs that nobody meant. */
    const double negligible = 0.01;
    double top = fmax(box->top, (double)bounds.top), bottom = fmin(box->bottom, (double)(bounds.top + bounds.height));
    double left = fmax(box->left, (double)bounds.left), right = fmin(box->right, (double)(bounds.left + bounds.width));
    if (bottom <= top || right <= left) return false;
    if (fmax(fmax(top - box->top, box->bottom - bottom), fmax(left - box->left, box->right - right)) >= negligible)
        box->repairs |= 1 << repair;
    box->top = top;
    box->left = left;
    box->bottom = bottom;
    box->right = right;
    return true;
}

void dr_box_place(dr_box *box, dr_rect place, const size_t size[2]) {
    box->top = (box->top * (double)place.height + (double)place.top) / (double)size[0];
    box->bottom = (box->bottom * (double)place.height + (double)place.top) / (double)size[0];
    box->left = (box->left * (double)place.width + (double)place.left) / (double)size[1];
    box->right = (box->right * (double)place.width + (double)place.left) / (double)size[1];
}

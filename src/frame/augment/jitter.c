/* Scales the fitted picture, then crops it where it overhangs its tile and moves it where it falls short. */
#include <math.h>

#include "frame/steps/steps.h"

static size_t rounded(double length) { return DR_MAX((size_t)llround(length), 1); }

static void jitter_axis(const dr_jitter *jitter, size_t axis, size_t *window_start, size_t *window_length,
                        size_t *start, size_t *length) {
    size_t room = axis ? jitter->tile.width : jitter->tile.height, wanted = rounded((double)*length * jitter->scale);
    if (wanted > room) {
        size_t visible = rounded((double)*window_length * (double)room / (double)wanted);
        *window_start += (size_t)llround((double)(*window_length - visible) * jitter->cut[axis]);
        *window_length = visible;
    }
    *length = DR_MIN(wanted, room);
    *start = (axis ? jitter->tile.left : jitter->tile.top) +
             (size_t)llround((double)(room - *length) * jitter->margin[axis]);
}

dr_status dr_step_jitter(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    (void)options;
    (void)err;
    dr_rect *window = &frame->window, *place = &frame->place;
    if (frame->jitter.scale == 0) return DR_OK;
    jitter_axis(&frame->jitter, 0, &window->top, &window->height, &place->top, &place->height);
    jitter_axis(&frame->jitter, 1, &window->left, &window->width, &place->left, &place->width);
    return DR_OK;
}

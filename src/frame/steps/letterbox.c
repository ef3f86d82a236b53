/* `fit: letterbox`: narrows the place to the window's proportions, in the middle of the output. */
#include "frame/steps/steps.h"

/* Shortens to numerator / denominator, rounded. An odd pixel of margin goes to the far end. */
static void centre(size_t *start, size_t *length, size_t numerator, size_t denominator) {
    size_t wanted = DR_MAX((2 * numerator + denominator) / (2 * denominator), 1);
    *start += (*length - wanted) / 2;
    *length = wanted;
}

dr_status dr_step_letterbox(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    (void)err;
    dr_rect window = frame->window, *place = &frame->place;
    if (options->fit != DR_FIT_LETTERBOX) return DR_OK;
    if (window.width * place->height > window.height * place->width)
        centre(&place->top, &place->height, window.height * place->width, window.width);
    else
        centre(&place->left, &place->width, window.width * place->height, window.height);
    return DR_OK;
}

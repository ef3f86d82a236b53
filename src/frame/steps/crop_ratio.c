/* `fit: crop`: narrows the window to the output's proportions, by the same amount at both ends. */
#include "frame/steps/steps.h"

/* An odd surplus leaves one pixel over. */
static void trim(size_t *start, size_t *length, size_t wanted) {
    size_t margin = (*length - DR_MAX(wanted, 1)) / 2;
    *start += margin;
    *length -= 2 * margin;
}

dr_status dr_step_crop_ratio(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    (void)err;
    size_t height = (size_t)options->size[0], width = (size_t)options->size[1];
    dr_rect *window = &frame->window;
    if (options->fit != DR_FIT_CROP || height == 0) return DR_OK;
    if (window->width * height > window->height * width)
        trim(&window->left, &window->width, window->height * width / height);
    else
        trim(&window->top, &window->height, window->width * height / width);
    return DR_OK;
}

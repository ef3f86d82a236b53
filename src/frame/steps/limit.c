/* Applies the rules for frames with too many boxes, or with none. */
#include "frame/steps/steps.h"

static int largest_then_file_order(const void *first, const void *second, void *context) {
    (void)context;
    const dr_box *a = *(dr_box *const *)first, *b = *(dr_box *const *)second;
    if (dr_box_area(a) != dr_box_area(b)) return dr_box_area(a) > dr_box_area(b) ? -1 : 1;
    return DR_COMPARE(a, b);
}

dr_status dr_step_limit(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    size_t count = dr_frame_kept_count(frame), most = (size_t)options->max_boxes;
    if (count == 0 && options->skip_empty) dr_frame_drop(frame, DR_DROP_EMPTY_FRAME);
    if (most == 0 || count <= most) return DR_OK;
    if (options->overflow == DR_OVERFLOW_FAIL)
        return dr_fail(err, DR_ERR_DATA, "%zu boxes are more than max_boxes, %zu; raise it, or set `overflow`", count,
                       most);
    if (options->overflow == DR_OVERFLOW_SKIP) {
        dr_frame_drop(frame, DR_DROP_OVERFLOW);
        return DR_OK;
    }
    dr_box **sorted = dr_frame_sort_kept(frame, largest_then_file_order, NULL, &count);
    if (!sorted) return dr_fail_nomem(err);
    for (size_t i = most; i < count; i++) sorted[i]->drop = DR_DROP_OVERFLOW;
    return DR_OK;
}

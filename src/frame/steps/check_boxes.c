/* Drops boxes that make no sense, and clips those that overhang the image. */
#include "frame/steps/steps.h"

static int compare_labels(const dr_box *a, const dr_box *b) {
    const double first[] = {a->class_id, a->flags, a->top, a->left, a->bottom, a->right};
    const double second[] = {b->class_id, b->flags, b->top, b->left, b->bottom, b->right};
    for (size_t i = 0; i < DR_COUNT(first); i++)
        if (first[i] != second[i]) return first[i] < second[i] ? -1 : 1;
    return 0;
}

static int by_label_then_file_order(const void *first, const void *second) {
    const dr_box *a = *(dr_box *const *)first, *b = *(dr_box *const *)second;
    int order = compare_labels(a, b);
    return order ? order : DR_COMPARE(a, b);
}

dr_status dr_step_check_boxes(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    (void)options;
    size_t count;
    dr_box **sorted = dr_frame_sort_kept(frame, by_label_then_file_order, &count);
    if (!sorted) return dr_fail_nomem(err);
    for (size_t i = 1; i < count; i++)
        if (compare_labels(sorted[i - 1], sorted[i]) == 0) sorted[i]->drop = DR_DROP_DUPLICATE;
    DR_EACH_KEPT(box, frame) {
        if (box->bottom < box->top || box->right < box->left)
            box->drop = DR_DROP_REVERSED;
        else if (box->bottom == box->top || box->right == box->left)
            box->drop = DR_DROP_NO_AREA;
        else if (!dr_box_clip(box, dr_area_of(frame->window), DR_REPAIR_CLIPPED))
            box->drop = DR_DROP_OUTSIDE;
    }
    return DR_OK;
}

/* Drops boxes that make no sense, and clips those that overhang the image. */
#include "frame/steps/steps.h"

/* Two objects may share a box and differ in their shapes. */
static int compare_labels(const dr_box *a, const dr_box *b, dr_bytes shapes) {
    const double first[] = {a->class_id, a->flags, a->top, a->left, a->bottom, a->right};
    const double second[] = {b->class_id, b->flags, b->top, b->left, b->bottom, b->right};
    for (size_t i = 0; i < DR_COUNT(first); i++)
        if (first[i] != second[i]) return first[i] < second[i] ? -1 : 1;
    dr_bytes own = dr_shapes_bytes(dr_shapes_of(shapes, a)), other = dr_shapes_bytes(dr_shapes_of(shapes, b));
    return own.size != other.size || own.size == 0 ? DR_COMPARE(own.size, other.size)
                                                   : memcmp(own.data, other.data, own.size);
}

static int by_label_then_file_order(const void *first, const void *second, void *shapes) {
    const dr_box *a = *(dr_box *const *)first, *b = *(dr_box *const *)second;
    int order = compare_labels(a, b, *(const dr_bytes *)shapes);
    return order ? order : DR_COMPARE(a, b);
}

dr_status dr_step_check_boxes(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    dr_bytes shapes = options->shapes && options->shapes->is_survey ? (dr_bytes){0} : frame->source_shapes;
    size_t count;
    dr_box **sorted = dr_frame_sort_kept(frame, by_label_then_file_order, &shapes, &count);
    if (!sorted) return dr_fail_nomem(err);
    for (size_t i = 1; i < count; i++)
        if (compare_labels(sorted[i - 1], sorted[i], shapes) == 0) sorted[i]->drop = DR_DROP_DUPLICATE;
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

/* Writes and reads boxes in each form. */
#include "frame/box_form.h"

static const char *const names[] = {"xyxy",     "xywh",       "cxcywh",   "yxyx", "rel_xyxy",
                                    "rel_xywh", "rel_cxcywh", "rel_yxyx", NULL};

dr_status dr_box_form_read(const dr_value *name, dr_box_form *out, dr_error *err) {
    int chosen;
    DR_TRY(dr_value_choice(name, names, &chosen, err));
    *out = (dr_box_form){.order = chosen % DR_BOX_ORDERS, .is_relative = chosen >= DR_BOX_ORDERS};
    return DR_OK;
}

dr_status dr_box_form_of(const char *name, dr_box_form *out, dr_error *err) {
    dr_value value = {.kind = DR_VALUE_SCALAR, .file = "boxes", .text = name};
    return dr_as_bad_argument(dr_box_form_read(&value, out, err), err);
}

const char *dr_box_form_name(dr_box_form form) { return names[form.order + form.is_relative * DR_BOX_ORDERS]; }

/* Where an axis has its first number. The second is two further on. */
static size_t position_of(dr_box_form form, size_t axis) { return form.order == DR_BOXES_YXYX ? axis : 1 - axis; }

void dr_box_to_numbers(dr_area edges, dr_box_form form, const size_t size[2], float out[4]) {
    for (size_t axis = 0; axis < 2; axis++) {
        double first = axis ? edges.left : edges.top, second = axis ? edges.right : edges.bottom;
        double unit = form.is_relative ? (double)size[axis] : 1;
        if (form.order == DR_BOXES_XYWH || form.order == DR_BOXES_CXCYWH) second -= first;
        if (form.order == DR_BOXES_CXCYWH) first += second / 2;
        out[position_of(form, axis)] = (float)(first / unit);
        out[position_of(form, axis) + 2] = (float)(second / unit);
    }
}

dr_area dr_box_of_numbers(const float numbers[4], dr_box_form form, const size_t size[2]) {
    double first[2], second[2];
    for (size_t axis = 0; axis < 2; axis++) {
        double unit = form.is_relative ? (double)size[axis] : 1;
        first[axis] = numbers[position_of(form, axis)] * unit;
        second[axis] = numbers[position_of(form, axis) + 2] * unit;
        if (form.order == DR_BOXES_CXCYWH) first[axis] -= second[axis] / 2;
        if (form.order == DR_BOXES_XYWH || form.order == DR_BOXES_CXCYWH) second[axis] += first[axis];
    }
    return (dr_area){.top = first[0], .left = first[1], .bottom = second[0], .right = second[1]};
}

/* The ways in which frameworks write a box as four numbers. Sizes are (height, width). */
#pragma once

#include "image/matrix.h"
#include "text/value.h"

typedef struct dr_box_form {
    enum { DR_BOXES_XYXY, DR_BOXES_XYWH, DR_BOXES_CXCYWH, DR_BOXES_YXYX, DR_BOX_ORDERS } order;
    bool is_relative; /* In fractions of the picture, rather than in pixels. */
} dr_box_form;

/* Reads a name such as "xyxy" or "rel_cxcywh". */
dr_status dr_box_form_read(const dr_value *name, dr_box_form *out, dr_error *err);
/* The same for an argument of the C interface. */
dr_status dr_box_form_of(const char *name, dr_box_form *out, dr_error *err);
const char *dr_box_form_name(dr_box_form form);
/* Between edges in the pixels of a picture of `size`, and the form's numbers. */
void dr_box_to_numbers(dr_area edges, dr_box_form form, const size_t size[2], float out[4]);
dr_area dr_box_of_numbers(const float numbers[4], dr_box_form form, const size_t size[2]);

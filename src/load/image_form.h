/* The values and the order of a batch's `image`, and how a picture is written in that form. */
#pragma once

#include <detrec/load.h>

#include "image/colour.h"
#include "image/to_float.h"
#include "text/json_write.h"
#include "text/keys.h"

/* Start from the first two members. */
typedef struct dr_image_form {
    dr_image_values values;
    bool channels_first;
    dr_sample_scale scale;
    bool is_normalized, is_fill_chosen;
    dr_colour fill;
    float float_fill[3];
} dr_image_form;

/* A picture's pixels, and where they go in an image of `size`. */
typedef struct dr_placed_image {
    dr_image image;
    size_t top, left, size[2];
} dr_placed_image;

/* Reads `normalize` and `fill`. */
void dr_image_form_read(dr_keys *keys, bool is_bgr, dr_image_form *form);
static inline dr_dtype dr_image_form_dtype(const dr_image_form *form) {
    return form->values == DR_IMAGE_UINT8 ? DR_UINT8 : DR_FLOAT32;
}
/* Writes `step` and `shift` into an open map, such that a float is the byte * step - shift. */
void dr_image_form_describe(const dr_image_form *form, dr_json *json);
/* Writes one whole image of a batch. What the picture does not cover is the fill. */
void dr_image_form_write(const dr_image_form *form, const dr_placed_image *placed, dr_cpu_features cpu, void *out);

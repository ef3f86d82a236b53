/* Fields to numbers: correctly rounded, and the same in every locale. */
#pragma once

#include "base/common.h"

typedef struct dr_notation {
    uint8_t decimal;
    uint8_t thousands; /* 0 for none. It must stand between groups of three. */
    bool strict;       /* TensorFlow's forms, which have hexadecimal floats and no typographic minus. */
} dr_notation;

#define DR_POINT_NOTATION ((dr_notation){.decimal = '.'})

/* White space around the number is allowed. An integer that overflows is refused, and a float becomes infinite. */
bool dr_field_int(dr_bytes text, dr_notation notation, int64_t *out);
/* With `single`, the result is the nearest float32. */
bool dr_field_real(dr_bytes text, dr_notation notation, bool single, double *out);

/* Whether a field is a number with either decimal mark, where the file's notation is not known. */
static inline bool dr_field_any_real(dr_bytes text, double *out) {
    return dr_field_real(text, DR_POINT_NOTATION, false, out) ||
           dr_field_real(text, (dr_notation){.decimal = ','}, false, out);
}

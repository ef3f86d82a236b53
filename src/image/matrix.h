/* Transforms of the plane. They act on the column (x, y, 1), where a pixel spans the unit square from its index. */
#pragma once

#include <stdbool.h>

typedef struct dr_matrix {
    double rows[3][3];
} dr_matrix;

typedef struct dr_point {
    double x, y;
} dr_point;

/* A rectangle whose edges need not lie between pixels. */
typedef struct dr_area {
    double top, left, bottom, right;
} dr_area;

/* Scales each axis, and then shifts it. */
static inline dr_matrix dr_matrix_of(dr_point scale, dr_point shift) {
    return (dr_matrix){{{scale.x, 0, shift.x}, {0, scale.y, shift.y}, {0, 0, 1}}};
}
static inline dr_matrix dr_matrix_shift(double x, double y) { return dr_matrix_of((dr_point){1, 1}, (dr_point){x, y}); }
static inline dr_matrix dr_matrix_scale(double x, double y) { return dr_matrix_of((dr_point){x, y}, (dr_point){0, 0}); }

/* Applies `first`, and then `second`. */
dr_matrix dr_matrix_then(dr_matrix first, dr_matrix second);
dr_matrix dr_matrix_inverse(dr_matrix matrix);
/* NaN for a point that a perspective puts on or behind the horizon. */
dr_point dr_matrix_move(const dr_matrix *matrix, dr_point point);
/* Whether it only scales, mirrors and shifts. */
bool dr_matrix_keeps_axes(const dr_matrix *matrix);

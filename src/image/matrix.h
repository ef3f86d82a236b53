/* Transforms of the plane. They act on the column (x, y, 1), where a pixel spans the unit square from its index. */
#pragma once

#include <math.h>

#include "base/common.h"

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

/* The bounds of no point, to be widened. */
#define DR_NOWHERE ((dr_area){.top = INFINITY, .left = INFINITY, .bottom = -INFINITY, .right = -INFINITY})

static inline dr_area dr_area_union(dr_area a, dr_area b) {
    return (dr_area){.top = DR_MIN(a.top, b.top),
                     .left = DR_MIN(a.left, b.left),
                     .bottom = DR_MAX(a.bottom, b.bottom),
                     .right = DR_MAX(a.right, b.right)};
}
static inline dr_area dr_area_common(dr_area a, dr_area b) {
    return (dr_area){.top = DR_MAX(a.top, b.top),
                     .left = DR_MAX(a.left, b.left),
                     .bottom = DR_MIN(a.bottom, b.bottom),
                     .right = DR_MIN(a.right, b.right)};
}
static inline void dr_area_widen(dr_area *area, dr_point point) {
    *area = dr_area_union(*area, (dr_area){.top = point.y, .left = point.x, .bottom = point.y, .right = point.x});
}
static inline bool dr_area_is_empty(dr_area area) { return !(area.top < area.bottom && area.left < area.right); }
static inline bool dr_area_holds(dr_area whole, dr_area part) {
    return whole.top <= part.top && whole.left <= part.left && whole.bottom >= part.bottom && whole.right >= part.right;
}
/* Clockwise from the top left. */
static inline dr_point dr_area_corner(dr_area area, size_t number) {
    return (dr_point){number == 1 || number == 2 ? area.right : area.left, number >= 2 ? area.bottom : area.top};
}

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
static inline dr_point dr_matrix_move(const dr_matrix *matrix, dr_point point) {
    double moved[3];
    for (int i = 0; i < 3; i++)
        moved[i] = matrix->rows[i][0] * point.x + matrix->rows[i][1] * point.y + matrix->rows[i][2];
    if (moved[2] <= 0) return (dr_point){.x = NAN, .y = NAN};
    return (dr_point){.x = moved[0] / moved[2], .y = moved[1] / moved[2]};
}
/* The bounds of its moved corners. False if one has no place. */
bool dr_matrix_move_area(const dr_matrix *matrix, dr_area area, dr_area *out);
/* Whether it only scales, mirrors and shifts. */
bool dr_matrix_keeps_axes(const dr_matrix *matrix);
/* Whether left and right change places. */
bool dr_matrix_mirrors(const dr_matrix *matrix);
bool dr_matrix_is_identity(const dr_matrix *matrix);

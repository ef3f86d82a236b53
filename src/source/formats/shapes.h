/* The boxes of shapes that are no upright rectangles. */
#pragma once

#include "frame/box.h"

/* The smallest upright rectangle around some points. Start from {0}, which has no area. */
typedef struct dr_bounds {
    dr_area edges;
    bool has_points;
} dr_bounds;

void dr_bounds_add(dr_bounds *extent, double x, double y);

/* Give a box the extent of itself, or of the ellipse in it, turned about its centre. One without area stays so. */
void dr_box_turn(dr_box *box, double degrees);
void dr_box_turn_ellipse(dr_box *box, double degrees);

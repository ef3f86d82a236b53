/* The boxes of shapes that are no upright rectangles. */
#pragma once

#include "frame/box.h"

/* The smallest upright rectangle around some points. Start from {0}, which has no area. */
typedef struct dr_bounds {
    dr_area edges;
    bool has_points;
} dr_bounds;

void dr_bounds_add(dr_bounds *extent, double x, double y);
void dr_box_set_edges(dr_box *box, dr_area edges);

/* The extent of a mask that comes as runs along its rows, of zeros and ones in turn. Start from its size alone. */
typedef struct dr_mask_runs {
    uint32_t width, height;
    uint64_t position;
    bool at_ones;
    dr_bounds extent;
} dr_mask_runs;

/* False if the run is negative or passes the mask's end. */
bool dr_mask_add_run(dr_mask_runs *mask, int64_t length);
static inline bool dr_mask_is_whole(const dr_mask_runs *mask) {
    return mask->position == (uint64_t)mask->width * mask->height;
}

/* Give a box the extent of itself, or of the ellipse in it, turned about its centre. One without area stays so. */
void dr_box_turn(dr_box *box, double degrees);
void dr_box_turn_ellipse(dr_box *box, double degrees);

/* The geometry of closed outlines. */
#pragma once

#include "base/common.h"
#include "image/matrix.h"

/* The part of the plane where x * line[0] + y * line[1] + line[2] is not negative. */
typedef struct dr_half_plane {
    double line[3];
} dr_half_plane;

static inline double dr_half_plane_at(const dr_half_plane *half, dr_point point) {
    return half->line[0] * point.x + half->line[1] * point.y + half->line[2];
}
void dr_half_planes_of(dr_area area, dr_half_plane out[4]);

/* Cutting joins the ends that it leaves with an edge along the cut, also where the outline has nothing. Such an edge
 * encloses no area, but a later cut through it makes a point that may lie outside the outline. */
typedef struct dr_ring_point {
    dr_point at;
    bool starts_joint, is_on_joint;
} dr_ring_point;

/* Gives the number of points. `to` needs room for half as many again as there are, and one more. */
size_t dr_ring_cut(const dr_ring_point *from, size_t count, const dr_half_plane *half, dr_ring_point *to);
/* Cuts the first four points, in place, to four half planes. */
enum { DR_MOST_CUT_CORNERS = 24 };
size_t dr_corners_cut(dr_ring_point points[DR_MOST_CUT_CORNERS], const dr_half_plane halves[4]);
size_t dr_corners_cut_to(dr_ring_point points[DR_MOST_CUT_CORNERS], dr_area area);

/* Where `width` lies along the direction of `angle`, in radians from the x axis towards the y axis. */
typedef struct dr_rotated_box {
    dr_point centre;
    double width, height, angle;
} dr_rotated_box;

/* The smallest rectangle at that angle around some points. */
dr_rotated_box dr_rotated_box_at(const dr_ring_point *points, size_t count, double angle);
/* The smallest at any angle, around four. */
dr_rotated_box dr_rotated_box_around(const dr_ring_point points[4]);

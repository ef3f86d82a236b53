/* Cuts outlines by Sutherland and Hodgman's method, and fits rectangles around them. */
#include "frame/shapes/ring.h"

#include <math.h>

void dr_half_planes_of(dr_area area, dr_half_plane out[4]) {
    out[0] = (dr_half_plane){{1, 0, -area.left}};
    out[1] = (dr_half_plane){{-1, 0, area.right}};
    out[2] = (dr_half_plane){{0, 1, -area.top}};
    out[3] = (dr_half_plane){{0, -1, area.bottom}};
}

size_t dr_ring_cut(const dr_ring_point *from, size_t count, const dr_half_plane *half, dr_ring_point *to) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        dr_point start = from[i].at, end = from[i + 1 < count ? i + 1 : 0].at;
        double here = dr_half_plane_at(half, start), there = dr_half_plane_at(half, end);
        if (here >= 0) to[kept++] = from[i];
        if ((here >= 0) == (there >= 0)) continue;
        double share = here / (here - there);
        to[kept++] = (dr_ring_point){.at = {start.x + share * (end.x - start.x), start.y + share * (end.y - start.y)},
                                     .starts_joint = here >= 0 || from[i].starts_joint,
                                     .is_on_joint = from[i].starts_joint};
    }
    return kept;
}

size_t dr_corners_cut(dr_ring_point points[DR_MOST_CUT_CORNERS], const dr_half_plane halves[4]) {
    dr_ring_point spare[DR_MOST_CUT_CORNERS];
    size_t count = 4;
    for (size_t i = 0; i < 4; i += 2) {
        count = dr_ring_cut(points, count, &halves[i], spare);
        count = dr_ring_cut(spare, count, &halves[i + 1], points);
    }
    return count;
}

size_t dr_corners_cut_to(dr_ring_point points[DR_MOST_CUT_CORNERS], dr_area area) {
    dr_half_plane edges[4];
    dr_half_planes_of(area, edges);
    return dr_corners_cut(points, edges);
}

dr_rotated_box dr_rotated_box_at(const dr_ring_point *points, size_t count, double angle) {
    double cosine = cos(angle), sine = sin(angle);
    dr_area turned = DR_NOWHERE;
    for (size_t i = 0; i < count; i++) {
        dr_point at = points[i].at;
        dr_area_widen(&turned, (dr_point){at.x * cosine + at.y * sine, at.y * cosine - at.x * sine});
    }
    dr_point middle = {(turned.left + turned.right) / 2, (turned.top + turned.bottom) / 2};
    return (dr_rotated_box){.centre = {middle.x * cosine - middle.y * sine, middle.x * sine + middle.y * cosine},
                            .width = turned.right - turned.left,
                            .height = turned.bottom - turned.top,
                            .angle = angle};
}

/* One side of it lies along an edge of the points' convex hull, which joins two of them. */
dr_rotated_box dr_rotated_box_around(const dr_ring_point points[4]) {
    const size_t count = 4;
    dr_rotated_box best = dr_rotated_box_at(points, count, 0);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < i; k++) {
            double angle = atan2(points[i].at.y - points[k].at.y, points[i].at.x - points[k].at.x);
            dr_rotated_box tried = dr_rotated_box_at(points, count, angle);
            if (tried.width * tried.height < best.width * best.height) best = tried;
        }
    }
    return best;
}

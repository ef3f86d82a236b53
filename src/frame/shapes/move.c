/* Outlines are cut in the source's pixels, before their points are moved. So what is left of one lies in front of any
 * horizon. */
#include "frame/shapes/move.h"

#include <math.h>

#include "frame/shapes/runs.h"

dr_shape_mover dr_shape_mover_of(const dr_layer *layer, const size_t size[2], const size_t source_size[2],
                                 dr_ring_memory *memory) {
    dr_shape_mover mover = {.layer = layer, .size = size, .memory = memory};
    dr_area whole = dr_area_of(dr_rect_of_size(source_size));
    mover.edge_count = dr_layer_edges(layer, size, mover.edges);
    mover.changes_nothing = dr_matrix_is_identity(&layer->matrix) && size[0] == source_size[0] &&
                            size[1] == source_size[1] && dr_area_holds(layer->clip, whole);
    return mover;
}

void dr_ring_memory_free(dr_ring_memory *memory) {
    dr_buf_free(&memory->ring);
    dr_buf_free(&memory->spare);
}

static dr_point point_of(dr_vertex vertex) { return (dr_point){vertex.x, vertex.y}; }

static dr_vertex vertex_of(dr_point point) { return (dr_vertex){(float)point.x, (float)point.y}; }

static dr_vertex moved_vertex(const dr_shape_mover *m, dr_point point) {
    dr_point moved = dr_layer_move_point(m->layer, m->size, point);
    return (dr_vertex){(float)(moved.x * (double)m->size[1]), (float)(moved.y * (double)m->size[0])};
}

/* ---- Cutting */

static bool cuts(const dr_half_plane *edge, dr_area area) {
    dr_point furthest = {edge->line[0] < 0 ? area.right : area.left, edge->line[1] < 0 ? area.bottom : area.top};
    return dr_half_plane_at(edge, furthest) < 0;
}

/* It cuts that far inside the edges. The result lasts until the next cut. */
static const dr_ring_point *cut_ring(const dr_shape_mover *m, const dr_vertex *vertices, double inset, size_t *count) {
    dr_buf *from = &m->memory->ring, *to = &m->memory->spare;
    dr_ring_point *points = dr_buf_reset(from, *count * sizeof *points);
    dr_area bounds = DR_NOWHERE;
    for (size_t i = 0; points && i < *count; i++) {
        points[i] = (dr_ring_point){.at = point_of(vertices[i])};
        dr_area_widen(&bounds, points[i].at);
    }
    for (size_t i = 0; points && i < m->edge_count; i++) {
        dr_half_plane edge = m->edges[i];
        edge.line[2] -= inset;
        if (!cuts(&edge, bounds)) continue;
        dr_ring_point *part = dr_buf_reset(to, (*count + *count / 2 + 1) * sizeof *part);
        if (part) *count = dr_ring_cut(points, *count, &edge, part);
        points = part;
        dr_buf *used = from;
        from = to;
        to = used;
    }
    m->memory->failed |= !points;
    if (!points) *count = 0;
    return points;
}

static bool encloses(const dr_vertex *vertices, size_t count, dr_point point) {
    bool is_inside = false;
    for (size_t i = 0; i < count; i++) {
        dr_point a = point_of(vertices[i]), b = point_of(vertices[(i + 1) % count]);
        if ((a.y > point.y) != (b.y > point.y))
            is_inside ^= point.x < a.x + (point.y - a.y) / (b.y - a.y) * (b.x - a.x);
    }
    return is_inside;
}

/* ---- What shows */

static void widen_by_ring(const dr_shape_mover *m, const dr_vertex *vertices, size_t count, dr_area *bounds) {
    /* A part that only touches an edge from outside must not count. Rounding to the grid then takes the inset back. */
    const double inset = 1e-8, grid = 0x1p20;
    size_t kept = count, checks = 0;
    const dr_ring_point *points = cut_ring(m, vertices, inset, &kept);
    for (size_t i = 0; i < kept; i++) {
        /* Such a point is a corner of what shows. The checks are bounded, since an outline may wind about one often. */
        if (points[i].is_on_joint && ++checks <= 4 * DR_MOST_LAYER_EDGES && !encloses(vertices, count, points[i].at))
            continue;
        dr_point at = {rint(points[i].at.x * grid) / grid, rint(points[i].at.y * grid) / grid};
        dr_area_widen(bounds, dr_layer_move_point(m->layer, m->size, at));
    }
}

static void widen_by_runs(const dr_shape_mover *m, const dr_shape *shape, dr_area *bounds) {
    const dr_runs *runs = dr_shape_items(shape);
    dr_rect piece;
    for (dr_run_walk walk = {.shape = shape}; dr_runs_next(&walk, &piece);) {
        dr_vertex corners[DR_CORNER_COUNT];
        for (size_t i = 0; i < DR_CORNER_COUNT; i++)
            corners[i] = vertex_of(dr_matrix_move(&runs->matrix, dr_area_corner(dr_area_of(piece), i)));
        widen_by_ring(m, corners, DR_CORNER_COUNT, bounds);
    }
}

/* Corners stay whole in a record, so only the box tells what an earlier crop has left of them. */
static void widen_by_corners(const dr_shape_mover *m, const dr_vertex *corners, dr_area box, dr_area *bounds) {
    dr_ring_point points[DR_MOST_CUT_CORNERS];
    dr_vertex within[DR_MOST_CUT_CORNERS];
    for (size_t i = 0; i < DR_CORNER_COUNT; i++) points[i] = (dr_ring_point){.at = point_of(corners[i])};
    size_t count = dr_corners_cut_to(points, box);
    for (size_t i = 0; i < count; i++) within[i] = vertex_of(points[i].at);
    if (count) widen_by_ring(m, within, count, bounds);
}

bool dr_shapes_visible_bounds(const dr_shape_mover *mover, const dr_shape *first, dr_area box, dr_area *out) {
    unsigned kinds = dr_shapes_outline_kinds(first);
    dr_area bounds = DR_NOWHERE;
    DR_EACH_SHAPE(shape, first) {
        if (!dr_shape_is_among(shape, kinds)) continue;
        if (shape->kind == DR_SHAPE_RUNS)
            widen_by_runs(mover, shape, &bounds);
        else if (shape->kind == DR_SHAPE_CORNERS)
            widen_by_corners(mover, dr_shape_items(shape), box, &bounds);
        else
            widen_by_ring(mover, dr_shape_items(shape), shape->count, &bounds);
    }
    *out = dr_area_common(bounds, (dr_area){.bottom = 1, .right = 1});
    return !dr_area_is_empty(*out);
}

/* ---- Moving */

static void move_ring(const dr_shape_mover *m, const dr_shape *shape, dr_buf *out) {
    size_t count = shape->count;
    const dr_ring_point *points = cut_ring(m, dr_shape_items(shape), 0, &count);
    if (count < 3) return;
    size_t start = dr_shape_start(out, DR_SHAPE_RING);
    dr_vertex *moved = dr_buf_extend(out, count * sizeof *moved);
    for (size_t i = 0; moved && i < count; i++) moved[i] = moved_vertex(m, points[i].at);
    dr_shape_finish(out, start);
}

static bool shows(const dr_shape_mover *m, dr_point point) {
    /* The picture's own edges count as inside, whatever the rounding. */
    const double tolerance = 1e-3;
    for (size_t i = 0; i < m->edge_count; i++)
        if (dr_half_plane_at(&m->edges[i], point) < -tolerance) return false;
    return true;
}

static void move_keypoints(const dr_shape_mover *m, const dr_shape *shape, const int64_t *flip_idx, dr_box *box,
                           dr_buf *out) {
    bool swaps = flip_idx && dr_matrix_mirrors(&m->layer->matrix);
    size_t start = dr_shape_start(out, DR_SHAPE_KEYPOINTS);
    for (size_t i = 0; i < shape->count; i++) {
        dr_keypoint point = ((const dr_keypoint *)dr_shape_items(shape))[i];
        if (!shows(m, point_of(point.at))) {
            box->repairs |= 1 << DR_REPAIR_KEYPOINTS_CUT;
            continue;
        }
        point.at = moved_vertex(m, point_of(point.at));
        if (swaps) point.number = (uint32_t)flip_idx[point.number];
        dr_buf_append(out, &point, sizeof point);
    }
    dr_shape_finish(out, start);
}

static void move_in_place(const dr_shape_mover *m, const dr_shape *shape) {
    if (shape->kind == DR_SHAPE_CORNERS) {
        dr_vertex *corners = dr_shape_items(shape);
        for (size_t i = 0; i < shape->count; i++) corners[i] = moved_vertex(m, point_of(corners[i]));
    } else if (shape->kind == DR_SHAPE_RUNS) {
        dr_runs *runs = dr_shape_items(shape);
        dr_area clip;
        dr_matrix back = dr_matrix_inverse(runs->matrix);
        dr_matrix_move_area(&back, m->layer->clip, &clip);
        runs->shown = dr_area_common(runs->shown, clip);
        if (dr_area_is_empty(runs->shown)) runs->shown = (dr_area){0};
        runs->matrix = dr_matrix_then(runs->matrix, m->layer->matrix);
        memset(runs->picture_size, 0, sizeof runs->picture_size);
    }
}

void dr_shapes_move(const dr_shape_mover *mover, const dr_shape *first, const int64_t *flip_idx, dr_box *box,
                    dr_buf *out) {
    size_t object = out->size;
    DR_EACH_SHAPE(shape, first) {
        size_t start = out->size;
        if (shape->kind == DR_SHAPE_KEYPOINTS) {
            move_keypoints(mover, shape, flip_idx, box, out);
        } else if (shape->kind == DR_SHAPE_RING && !mover->changes_nothing) {
            move_ring(mover, shape, out);
        } else {
            /* Cutting an outline that overhangs its picture would change a few of its pixels. */
            dr_buf_append(out, shape, dr_shape_bytes(shape));
            if (!out->failed && !mover->changes_nothing) move_in_place(mover, (dr_shape *)(out->data + start));
        }
    }
    box->shapes = dr_shapes_close(out, object);
}

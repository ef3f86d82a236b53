/* Walks and writes the shapes of objects. */
#include "frame/shapes/shape.h"

#include <math.h>

static const size_t item_bytes[DR_SHAPE_KIND_COUNT] = {[DR_SHAPE_END] = 1,
                                                       [DR_SHAPE_RING] = sizeof(dr_vertex),
                                                       [DR_SHAPE_RUNS] = sizeof(uint32_t),
                                                       [DR_SHAPE_KEYPOINTS] = sizeof(dr_keypoint),
                                                       [DR_SHAPE_CORNERS] = sizeof(dr_vertex),
                                                       [DR_SHAPE_ATTRIBUTE] = sizeof(double),
                                                       [DR_SHAPE_FAULT] = 1};

static size_t head_bytes(const dr_shape *shape) {
    return sizeof *shape + (shape->kind == DR_SHAPE_RUNS ? sizeof(dr_runs) : 0);
}

size_t dr_shape_bytes(const dr_shape *shape) {
    return head_bytes(shape) + (shape->count * item_bytes[shape->kind] + 7) / 8 * 8;
}

dr_bytes dr_shapes_bytes(const dr_shape *first) {
    dr_bytes bytes = {.data = (const uint8_t *)first, .size = first ? sizeof *first : 0};
    DR_EACH_SHAPE(shape, first) { bytes.size += dr_shape_bytes(shape); }
    return bytes;
}

unsigned dr_shapes_kinds(const dr_shape *first) {
    unsigned kinds = 0;
    DR_EACH_SHAPE(shape, first) {
        const dr_runs *runs = dr_shape_items(shape);
        if (shape->kind != DR_SHAPE_RUNS || !dr_area_is_empty(runs->shown)) kinds |= 1u << shape->kind;
    }
    return kinds;
}

const dr_shape *dr_shapes_find(const dr_shape *first, dr_shape_kind kind) {
    DR_EACH_SHAPE(shape, first) {
        if (shape->kind == kind) return shape;
    }
    return NULL;
}

const dr_shape *dr_shapes_find_attribute(const dr_shape *first, size_t attribute) {
    DR_EACH_SHAPE(shape, first) {
        if (shape->kind == DR_SHAPE_ATTRIBUTE && shape->attribute == attribute) return shape;
    }
    return NULL;
}

unsigned dr_shapes_outline_kinds(const dr_shape *first) {
    unsigned kinds = dr_shapes_kinds(first);
    return kinds & DR_MASK_KINDS ? DR_MASK_KINDS : kinds & DR_CORNER_KINDS;
}

static void scale_vertex(dr_vertex *vertex, dr_point factor) {
    *vertex = (dr_vertex){(float)(vertex->x * factor.x), (float)(vertex->y * factor.y)};
}

void dr_keypoints_spread(const dr_shape *shape, size_t count, dr_keypoint *out) {
    memset(out, 0, count * sizeof *out);
    for (size_t i = 0; shape && i < shape->count; i++) {
        const dr_keypoint *point = (const dr_keypoint *)dr_shape_items(shape) + i;
        out[point->number] = *point;
    }
}

dr_area dr_vertices_bounds(const dr_shape *shape) {
    const dr_vertex *vertices = dr_shape_items(shape);
    dr_area bounds = DR_NOWHERE;
    for (size_t i = 0; i < shape->count; i++) dr_area_widen(&bounds, (dr_point){vertices[i].x, vertices[i].y});
    return bounds;
}

void dr_shapes_scale(const dr_shape *first, dr_point of_points, dr_point of_runs) {
    DR_EACH_SHAPE(shape, first) {
        void *items = dr_shape_items(shape);
        if (shape->kind == DR_SHAPE_RUNS) {
            dr_runs *runs = items;
            runs->matrix = dr_matrix_then(runs->matrix, dr_matrix_scale(of_runs.x, of_runs.y));
        } else if (shape->kind == DR_SHAPE_KEYPOINTS) {
            for (size_t i = 0; i < shape->count; i++) scale_vertex(&((dr_keypoint *)items)[i].at, of_points);
        } else if (shape->kind == DR_SHAPE_RING || shape->kind == DR_SHAPE_CORNERS) {
            for (size_t i = 0; i < shape->count; i++) scale_vertex((dr_vertex *)items + i, of_points);
        }
    }
}

void dr_corners_of(dr_area area, double degrees, double out[2 * DR_CORNER_COUNT]) {
    double radians = fmod(degrees, 360) * M_PI / 180, cosine = cos(radians), sine = sin(radians);
    dr_point centre = {(area.left + area.right) / 2, (area.top + area.bottom) / 2};
    for (size_t i = 0; i < DR_CORNER_COUNT; i++) {
        dr_point corner = dr_area_corner(area, i);
        out[2 * i] = centre.x + (corner.x - centre.x) * cosine - (corner.y - centre.y) * sine;
        out[2 * i + 1] = centre.y + (corner.x - centre.x) * sine + (corner.y - centre.y) * cosine;
    }
}

/* ---- Writing */

size_t dr_shape_start(dr_buf *out, dr_shape_kind kind) {
    size_t start = out->size;
    dr_buf_append(out, &(dr_shape){.kind = (uint16_t)kind}, sizeof(dr_shape));
    return start;
}

dr_shape *dr_shape_finish(dr_buf *out, size_t start) {
    size_t size = out->size - start;
    dr_buf_append(out, &(uint64_t){0}, -size % 8);
    out->failed |= size > UINT32_MAX;
    if (out->failed) return NULL;
    dr_shape *shape = (dr_shape *)(out->data + start);
    shape->count = (uint32_t)((size - head_bytes(shape)) / item_bytes[shape->kind]);
    return shape;
}

uint32_t dr_shapes_close(dr_buf *out, size_t start) {
    if (out->size == start) return 0;
    dr_shape_start(out, DR_SHAPE_END);
    out->failed |= out->size / sizeof(dr_shape) > UINT32_MAX;
    return (uint32_t)(start / sizeof(dr_shape) + 1);
}

void dr_shape_add_fault(dr_buf *out, const char *cause) {
    size_t start = dr_shape_start(out, DR_SHAPE_FAULT);
    dr_buf_append(out, cause, strlen(cause) + 1);
    dr_shape_finish(out, start);
}

void dr_shape_add_attribute(dr_buf *out, size_t attribute, const double *values, size_t count) {
    size_t start = dr_shape_start(out, DR_SHAPE_ATTRIBUTE);
    dr_buf_append(out, values, count * sizeof *values);
    dr_shape *shape = dr_shape_finish(out, start);
    if (shape) shape->attribute = (uint16_t)attribute;
}

static bool is_coordinate(double value) { return fabs(value) <= DR_MOST_COORDINATE; }
#define NO_COORDINATE "a coordinate is not a number within the limit of 10000000"

/* A label such as 239.9 lies just between two subpixels, and the nearest float could fall into the other one. */
static float to_float(double coordinate) {
    float nearest = (float)coordinate;
    if (dr_subpixel_of(nearest) == dr_subpixel_of(coordinate)) return nearest;
    return nextafterf(nearest, coordinate > nearest ? INFINITY : -INFINITY);
}

const char *dr_shape_add_points(dr_buf *out, dr_shape_kind kind, const double *numbers, size_t count) {
    if (count % 2) return "an outline has an odd number of coordinates";
    if (count / 2 > DR_MOST_RING_POINTS) return "an outline has more points than the limit of 1000000";
    if (kind == DR_SHAPE_CORNERS && count / 2 != DR_CORNER_COUNT) return "an oriented box needs four corners";
    for (size_t i = 0; i < count; i++)
        if (!is_coordinate(numbers[i])) return NO_COORDINATE;
    if (count / 2 < 3) return NULL;
    size_t start = dr_shape_start(out, kind);
    float *coordinates = dr_buf_extend(out, count * sizeof *coordinates);
    for (size_t i = 0; coordinates && i < count; i++) coordinates[i] = to_float(numbers[i]);
    dr_shape_finish(out, start);
    return NULL;
}

const char *dr_shape_add_keypoint(dr_buf *out, size_t number, dr_point at, double visibility) {
    if (visibility == 0) return NULL;
    if (visibility != DR_HIDDEN && visibility != DR_VISIBLE) return "a key point's visibility is not 0, 1 or 2";
    if (!is_coordinate(at.x) || !is_coordinate(at.y)) return NO_COORDINATE;
    dr_keypoint point = {
        .at = {(float)at.x, (float)at.y}, .number = (uint32_t)number, .visibility = (uint32_t)visibility};
    dr_buf_append(out, &point, sizeof point);
    return NULL;
}

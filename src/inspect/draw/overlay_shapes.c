/* A mask is a tint of its class's colour, corners are joined by lines, and a key point is a dot: white inside if it is
 * visible, and black if it is hidden. */
#include "inspect/draw/overlay_shapes.h"

#include "inspect/draw/paint.h"

enum { MASK_OPACITY = DR_OPAQUE * 2 / 5 };

static void paint_square(dr_image picture, dr_point at, int side, uint32_t colour) {
    if (!(at.x >= 0 && at.y >= 0 && at.x <= (double)picture.width && at.y <= (double)picture.height)) return;
    int top = (int)at.y - side / 2, left = (int)at.x - side / 2;
    dr_paint_fill(picture, (dr_patch){.top = top, .left = left, .bottom = top + side, .right = left + side}, colour,
                  DR_OPAQUE);
}

static dr_point scaled(dr_vertex vertex, dr_point scale) { return (dr_point){vertex.x * scale.x, vertex.y * scale.y}; }

static void paint_corners(dr_image picture, const dr_vertex *corners, dr_point scale, uint32_t colour) {
    dr_ring_point points[DR_MOST_CUT_CORNERS];
    for (size_t i = 0; i < DR_CORNER_COUNT; i++) {
        points[i] = (dr_ring_point){.at = scaled(corners[i], scale)};
        if (!isfinite(points[i].at.x + points[i].at.y)) return;
    }
    size_t count =
        dr_corners_cut_to(points, (dr_area){.bottom = (double)picture.height, .right = (double)picture.width});
    for (size_t i = 0; i < count; i++) {
        dr_point from = points[i].at, to = points[(i + 1) % count].at;
        size_t steps = (size_t)fmin(hypot(to.x - from.x, to.y - from.y), (double)(picture.height + picture.width));
        for (size_t k = 0; !points[i].starts_joint && k <= steps; k++) {
            double share = (double)k / (double)(steps + 1);
            paint_square(picture, (dr_point){from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)}, 2,
                         colour);
        }
    }
}

static void paint_mask(dr_image picture, const dr_mask *mask, uint32_t colour) {
    for (size_t y = 0; y < mask->place.height; y++) {
        const uint8_t *ones = dr_mask_row(mask, y);
        for (size_t x = 0, end = 0; x < mask->place.width; x = end) {
            while (end < mask->place.width && ones[end] == ones[x]) end++;
            int top = (int)(mask->place.top + y), left = (int)mask->place.left;
            dr_patch run = {.top = top, .left = left + (int)x, .bottom = top + 1, .right = left + (int)end};
            if (ones[x]) dr_paint_fill(picture, run, colour, MASK_OPACITY);
        }
    }
}

dr_status dr_overlay_shapes(dr_image picture, const dr_shape *first, dr_point scale, uint32_t class_number,
                            dr_mask *mask, dr_error *err) {
    uint32_t colour = dr_class_colour(class_number);
    dr_mask_grid grid = {.scale = scale, .bounds = {.height = picture.height, .width = picture.width}};
    DR_TRY(dr_mask_paint(mask, first, DR_MASK_KINDS, grid, err));
    paint_mask(picture, mask, colour);
    DR_EACH_SHAPE(shape, first) {
        if (shape->kind == DR_SHAPE_CORNERS) paint_corners(picture, dr_shape_items(shape), scale, colour);
        for (size_t i = 0; shape->kind == DR_SHAPE_KEYPOINTS && i < shape->count; i++) {
            const dr_keypoint *point = (const dr_keypoint *)dr_shape_items(shape) + i;
            paint_square(picture, scaled(point->at, scale), 5, colour);
            paint_square(picture, scaled(point->at, scale), 3, point->visibility == DR_VISIBLE ? DR_WHITE : DR_BLACK);
        }
    }
    return DR_OK;
}

dr_status dr_overlay_view_shapes(dr_image picture, const dr_frame_view *view, dr_error *err) {
    dr_point scale = {(double)picture.width / (double)view->size[1], (double)picture.height / (double)view->size[0]};
    dr_mask mask = {0};
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < view->boxes.count; i++)
        st = dr_overlay_shapes(picture, dr_view_shapes_of(view, i), scale, view->boxes.items[i].source_class, &mask,
                               err);
    dr_mask_free(&mask);
    return st;
}

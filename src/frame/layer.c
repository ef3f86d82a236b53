/* Moves points, boxes and pixels through a layer, and back. */
#include "frame/layer.h"

#include <math.h>

#include "image/channels.h"
#include "image/resize.h"
#include "image/warp.h"

static dr_matrix mirror_of(size_t width) { return dr_matrix_of((dr_point){-1, 1}, (dr_point){(double)width, 0}); }

static dr_matrix resize_of(dr_rect from, dr_rect to) {
    dr_point scale = {(double)to.width / (double)from.width, (double)to.height / (double)from.height};
    return dr_matrix_of(
        scale, (dr_point){(double)to.left - (double)from.left * scale.x, (double)to.top - (double)from.top * scale.y});
}

dr_layer dr_layer_of_resize(dr_rect window, dr_rect place, size_t mirror_width) {
    dr_matrix resize = resize_of(window, place);
    return (dr_layer){.matrix = mirror_width ? dr_matrix_then(resize, mirror_of(mirror_width)) : resize,
                      .clip = dr_area_of(window),
                      .is_resize = true,
                      .window = window,
                      .place = place,
                      .mirror_width = mirror_width};
}

dr_layer dr_layer_shifted(const dr_layer *layer, const size_t offset[2]) {
    dr_layer shifted = *layer;
    shifted.matrix = dr_matrix_then(layer->matrix, dr_matrix_shift((double)offset[1], (double)offset[0]));
    shifted.place.top += offset[0];
    shifted.place.left += offset[1];
    if (layer->mirror_width) shifted.mirror_width += 2 * offset[1];
    return shifted;
}

/* ---- Labels */

dr_point dr_layer_move_point(const dr_layer *layer, const size_t size[2], dr_point point) {
    double height = (double)size[0], width = (double)size[1];
    if (!layer->is_resize) {
        dr_point moved = dr_matrix_move(&layer->matrix, point);
        return (dr_point){moved.x / width, moved.y / height};
    }
    dr_rect window = layer->window, place = layer->place;
    double x =
        ((point.x - (double)window.left) / (double)window.width * (double)place.width + (double)place.left) / width;
    double y =
        ((point.y - (double)window.top) / (double)window.height * (double)place.height + (double)place.top) / height;
    return (dr_point){layer->mirror_width ? (double)layer->mirror_width / width - x : x, y};
}

bool dr_layer_move_area(const dr_layer *layer, const size_t size[2], dr_area area, dr_area *out) {
    bool is_whole = true;
    *out = DR_NOWHERE;
    for (size_t corner = 0; corner < 4; corner++) {
        dr_point moved = dr_layer_move_point(layer, size, dr_area_corner(area, corner));
        is_whole &= !isnan(moved.x + moved.y);
        dr_area_widen(out, moved);
    }
    return is_whole;
}

/* The output's four edges, in the source's pixels. */
static void output_edges(const dr_layer *layer, const size_t size[2], dr_half_plane out[4]) {
    const double(*rows)[3] = layer->matrix.rows;
    for (size_t axis = 0; axis < 2; axis++) {
        for (size_t i = 0; i < 3; i++) {
            out[2 * axis].line[i] = rows[axis][i];
            out[2 * axis + 1].line[i] = (double)size[1 - axis] * rows[2][i] - rows[axis][i];
        }
    }
}

size_t dr_layer_edges(const dr_layer *layer, const size_t size[2], dr_half_plane out[DR_MOST_LAYER_EDGES]) {
    dr_half_planes_of(layer->clip, out);
    if (layer->is_resize) return 4; /* Its place lies within the output. */
    output_edges(layer, size, out + 4);
    return DR_MOST_LAYER_EDGES;
}

/* For an area that reaches behind the horizon, whose corners bound nothing: the bounds of what shows of it. */
static bool move_shown_part(const dr_layer *layer, const size_t size[2], dr_area area, dr_area *out) {
    dr_half_plane edges[4];
    dr_ring_point shown[DR_MOST_CUT_CORNERS];
    for (size_t i = 0; i < 4; i++) shown[i] = (dr_ring_point){.at = dr_area_corner(area, i)};
    output_edges(layer, size, edges);
    size_t count = dr_corners_cut(shown, edges);
    *out = DR_NOWHERE;
    for (size_t i = 0; i < count; i++) dr_area_widen(out, dr_layer_move_point(layer, size, shown[i].at));
    return !dr_area_is_empty(*out);
}

bool dr_layer_move_box(const dr_layer *layer, const size_t size[2], dr_box *box) {
    dr_area edges = dr_box_edges(box), moved;
    if (!dr_layer_move_area(layer, size, edges, &moved) && !move_shown_part(layer, size, edges, &moved)) return false;
    if (layer->is_resize) { /* Its place lies within the output. */
        dr_box_set_edges(box, moved);
        return true;
    }
    dr_box_set_pixels(box, moved, size);
    if (!dr_box_clip(box, dr_area_of(dr_rect_of_size(size)), DR_REPAIR_CROPPED)) return false;
    dr_box_set_fractions(box, dr_box_edges(box), size);
    return true;
}

/* ---- Pixels */

static size_t nearest_edge(double fraction, size_t length) {
    return (size_t)lround(fmin(fmax(fraction, 0), 1) * (double)length);
}

dr_rect dr_layer_cover(const dr_layer *layer, const size_t size[2]) {
    dr_area moved;
    if (!dr_layer_move_area(layer, size, layer->clip, &moved)) return dr_rect_of_size(size);
    size_t top = nearest_edge(moved.top, size[0]), left = nearest_edge(moved.left, size[1]);
    return (dr_rect){.top = top,
                     .left = left,
                     .height = nearest_edge(moved.bottom, size[0]) - top,
                     .width = nearest_edge(moved.right, size[1]) - left};
}

static dr_status resample(dr_image from, dr_image to, dr_axes axes, const dr_painter *painter, dr_error *err) {
    if (painter->interpolation == DR_INTERPOLATION_ANTIALIAS)
        return dr_resample_antialias(from, to, axes, painter->cpu, painter->scratch, err);
    return dr_resample_linear(from, to, axes, painter->cpu, painter->scratch, err);
}

static dr_status draw_resize(const dr_layer *layer, dr_image from, dr_image to, const dr_painter *painter,
                             dr_error *err) {
    if (to.height == from.height && to.width == from.width)
        dr_image_copy(from, to);
    else if (painter->interpolation == DR_INTERPOLATION_AREA)
        DR_TRY(dr_resize_area(from, to, painter->cpu, painter->scratch, err));
    else
        DR_TRY(resample(from, to, dr_whole_axes(from, to), painter, err));
    if (layer->mirror_width) dr_image_mirror(to);
    return DR_OK;
}

dr_status dr_layer_draw(const dr_layer *layer, dr_pixels from, dr_image to, const dr_painter *painter, dr_error *err) {
    dr_rect cover = dr_layer_cover(layer, (size_t[]){to.height, to.width});
    if (cover.height == 0 || cover.width == 0) return DR_OK;
    dr_image part = dr_image_part(to, cover);
    if (layer->is_resize) return draw_resize(layer, dr_image_part(from.image, layer->window), part, painter, err);

    dr_matrix back =
        dr_matrix_then(dr_matrix_shift((double)cover.left, (double)cover.top), dr_matrix_inverse(layer->matrix));
    back = dr_matrix_then(back, dr_matrix_scale(from.scale.x, from.scale.y));
    if (dr_matrix_keeps_axes(&back)) {
        dr_axes axes = {.down = {.start = back.rows[1][2], .step = back.rows[1][1]},
                        .across = {.start = back.rows[0][2], .step = back.rows[0][0]}};
        return resample(from.image, part, axes, painter, err);
    }
    dr_area shown = {.top = layer->clip.top * from.scale.y,
                     .left = layer->clip.left * from.scale.x,
                     .bottom = layer->clip.bottom * from.scale.y,
                     .right = layer->clip.right * from.scale.x};
    if (from.image.height * from.image.stride > INT32_MAX)
        return dr_fail(err, DR_ERR_DATA, "a picture of %zux%zu pixels is too large to be warped", from.image.width,
                       from.image.height);
    dr_image_warp(from.image, shown, &back, part, painter->cpu);
    return DR_OK;
}

/* ---- The way back */

dr_matrix dr_layer_way_back(const dr_layer *layer, dr_origin origin) {
    const float *further = origin.to_source;
    dr_matrix back = dr_matrix_inverse(layer->matrix);
    if (!further) return back;
    dr_point scale = {further[1] / (double)origin.size[1], further[0] / (double)origin.size[0]};
    return dr_matrix_then(back, dr_matrix_of(scale, (dr_point){further[3], further[2]}));
}

void dr_layer_to_source(const dr_layer *layer, const size_t size[2], dr_origin origin, float to_source[4]) {
    /* Records hold these floats, so a resize rounds after each step, as it always has. */
    dr_matrix back = layer->is_resize ? resize_of(layer->place, layer->window) : dr_matrix_inverse(layer->matrix);
    for (size_t axis = 0; axis < 2; axis++) {
        const double *row = back.rows[1 - axis];
        bool is_known = dr_matrix_keeps_axes(&back);
        to_source[axis] = is_known ? (float)((double)size[axis] * row[1 - axis]) : NAN;
        to_source[axis + 2] = is_known ? (float)row[2] : NAN;
        if (!origin.to_source) continue;
        double scale = origin.to_source[axis] / (double)origin.size[axis];
        to_source[axis] = (float)(to_source[axis] * scale);
        to_source[axis + 2] = (float)(to_source[axis + 2] * scale + origin.to_source[axis + 2]);
    }
    if (!layer->mirror_width) return;
    to_source[3] += to_source[1] * (float)((double)layer->mirror_width / (double)size[1]);
    to_source[1] = -to_source[1];
}

/* COCO's rule walks each edge in fifths of a pixel, and marks where it crosses the middle of a column. Going down the
 * column, each mark swaps inside and outside. Here only the crossings are computed, so an edge costs the columns that
 * it spans, however long it is. */
#include "frame/shapes/mask.h"

#include <math.h>

#include "frame/shapes/runs.h"

/* A column's middle lies between this subpixel and the next. */
enum { MIDDLE = DR_SUBPIXELS / 2 };

/* Scaling can take a coordinate past its limit. Here the integers still cannot overflow. */
static const double FAR = 1e15;

static dr_point on_grid(const dr_mask_grid *grid, dr_point point) {
    return (dr_point){fmin(fmax(point.x * grid->scale.x + grid->shift.x, -FAR), FAR),
                      fmin(fmax(point.y * grid->scale.y + grid->shift.y, -FAR), FAR)};
}

static size_t clamped(double value, size_t start, size_t length) {
    return (size_t)fmin(fmax(value, (double)start), (double)(start + length));
}

static dr_rect pixels_around(dr_area area, dr_rect bounds) {
    if (dr_area_is_empty(area)) return (dr_rect){0};
    dr_rect rect = {.top = clamped(floor(area.top), bounds.top, bounds.height),
                    .left = clamped(floor(area.left), bounds.left, bounds.width)};
    rect.height = clamped(ceil(area.bottom), bounds.top, bounds.height) - rect.top;
    rect.width = clamped(ceil(area.right), bounds.left, bounds.width) - rect.left;
    return rect.height && rect.width ? rect : (dr_rect){0};
}

static dr_area bounds_on_grid(const dr_shape *shape, const dr_mask_grid *grid) {
    dr_area own, moved = DR_NOWHERE;
    if (shape->kind != DR_SHAPE_RUNS)
        own = dr_vertices_bounds(shape);
    else if (!dr_runs_bounds(dr_shape_items(shape), &own))
        own = (dr_area){-FAR, -FAR, FAR, FAR};
    if (dr_area_is_empty(own)) return DR_NOWHERE;
    dr_area_widen(&moved, on_grid(grid, (dr_point){own.left, own.top}));
    dr_area_widen(&moved, on_grid(grid, (dr_point){own.right, own.bottom}));
    return moved;
}

/* ---- Rings */

typedef struct {
    int64_t x, y;
} subpixel;

/* An edge, from the end that is lower on its longer axis. */
typedef struct {
    int64_t along, across, steps;
    double slope;
} edge_walk;

static edge_walk walk_of(int64_t along, int64_t across, int64_t other_along, int64_t other_across) {
    if (along > other_along) return walk_of(other_along, other_across, along, across);
    int64_t steps = other_along - along;
    return (edge_walk){
        .along = along, .across = across, .steps = steps, .slope = (double)(other_across - across) / (double)steps};
}

static int64_t across_at(const edge_walk *walk, int64_t step) {
    return (int64_t)((double)walk->across + walk->slope * (double)step + 0.5);
}

/* The upper y of the two points between which a flat edge passes from `x` to the next subpixel. */
static int64_t flat_crossing(const edge_walk *walk, int64_t x) {
    return DR_MIN(across_at(walk, x - walk->along), across_at(walk, x + 1 - walk->along));
}

static int64_t steep_crossing(const edge_walk *walk, int64_t x) {
    bool rises = walk->slope > 0;
    double estimate = ((double)(x - walk->across) + 0.5) / walk->slope;
    int64_t step = (int64_t)fmin(fmax(estimate, 0), (double)walk->steps - 1);
    while (step > 0 && (across_at(walk, step) > x) == rises) step--;
    while (step < walk->steps - 1 && (across_at(walk, step + 1) > x) != rises) step++;
    return walk->along + step;
}

static void mark_edge(subpixel from, subpixel to, dr_rect place, uint8_t *marks) {
    int64_t left = DR_MAX(DR_MIN(from.x, to.x), (int64_t)place.left * DR_SUBPIXELS);
    int64_t right = DR_MIN(DR_MAX(from.x, to.x), (int64_t)(place.left + place.width) * DR_SUBPIXELS);
    if (left >= right) return;
    bool is_flat = llabs(to.x - from.x) >= llabs(to.y - from.y);
    edge_walk walk = is_flat ? walk_of(from.x, from.y, to.x, to.y) : walk_of(from.y, from.x, to.y, to.x);
    for (int64_t column = (left + MIDDLE) / DR_SUBPIXELS; column * DR_SUBPIXELS + MIDDLE < right; column++) {
        int64_t x = column * DR_SUBPIXELS + MIDDLE, y = is_flat ? flat_crossing(&walk, x) : steep_crossing(&walk, x);
        size_t row = (size_t)DR_MAX((y + MIDDLE) / DR_SUBPIXELS - (int64_t)place.top, 0);
        if (row < place.height) marks[row * place.width + (size_t)column - place.left] ^= 1;
    }
}

static subpixel subpixel_of(dr_vertex vertex, const dr_mask_grid *grid) {
    dr_point point = on_grid(grid, (dr_point){vertex.x, vertex.y});
    return (subpixel){dr_subpixel_of(point.x), dr_subpixel_of(point.y)};
}

static void fill_row(uint8_t *restrict inside, const uint8_t *restrict marks, uint8_t *restrict to, size_t width) {
    for (size_t x = 0; x < width; x++) {
        inside[x] ^= marks[x];
        to[x] |= inside[x];
    }
}

static void paint_ring(dr_mask *mask, const dr_shape *shape, const dr_mask_grid *grid, dr_rect place) {
    const dr_vertex *vertices = dr_shape_items(shape);
    uint8_t *inside = dr_buf_reset(&mask->scratch, (place.height + 1) * place.width);
    if (!inside) return;
    memset(inside, 0, mask->scratch.size);
    uint8_t *marks = inside + place.width;
    subpixel from = subpixel_of(vertices[shape->count - 1], grid);
    for (size_t i = 0; i < shape->count; i++) {
        subpixel to = subpixel_of(vertices[i], grid);
        mark_edge(from, to, place, marks);
        from = to;
    }
    for (size_t y = 0; y < place.height; y++)
        fill_row(inside, marks + y * place.width,
                 dr_mask_row(mask, place.top - mask->place.top + y) + place.left - mask->place.left, place.width);
}

/* ---- Runs */

/* Gives the pixels of that part of the mask, column by column. */
static const uint8_t *unfold(const dr_shape *shape, dr_rect part, dr_buf *out) {
    uint8_t *columns = dr_buf_reset(out, part.height * part.width);
    if (!columns) return NULL;
    memset(columns, 0, out->size);
    dr_rect piece;
    for (dr_run_walk walk = {.shape = shape}; dr_runs_next(&walk, &piece);) {
        size_t top = DR_MAX(piece.top, part.top), bottom = DR_MIN(piece.top + piece.height, part.top + part.height);
        if (piece.left - part.left < part.width && top < bottom)
            memset(columns + (piece.left - part.left) * part.height + top - part.top, 1, bottom - top);
    }
    return columns;
}

static void paint_runs(dr_mask *mask, const dr_shape *shape, const dr_mask_grid *grid, dr_rect place) {
    const dr_runs *runs = dr_shape_items(shape);
    dr_rect part = pixels_around(runs->shown, (dr_rect){.height = runs->height, .width = runs->width});
    const uint8_t *columns = part.height ? unfold(shape, part, &mask->scratch) : NULL;
    dr_matrix back = dr_matrix_inverse(dr_matrix_then(runs->matrix, dr_matrix_of(grid->scale, grid->shift)));
    dr_area shown = runs->shown;
    for (size_t y = 0; columns && y < place.height; y++) {
        uint8_t *row = dr_mask_row(mask, place.top - mask->place.top + y) + place.left - mask->place.left;
        for (size_t x = 0; x < place.width; x++) {
            dr_point at =
                dr_matrix_move(&back, (dr_point){(double)(place.left + x) + 0.5, (double)(place.top + y) + 0.5});
            if (at.x >= shown.left && at.x < shown.right && at.y >= shown.top && at.y < shown.bottom)
                row[x] |= columns[((size_t)(int64_t)at.x - part.left) * part.height + (size_t)(int64_t)at.y - part.top];
        }
    }
}

/* ---- The mask */

dr_status dr_mask_paint(dr_mask *mask, const dr_shape *first, unsigned kinds, dr_mask_grid grid, dr_error *err) {
    dr_area all = DR_NOWHERE;
    DR_EACH_SHAPE(shape, first) {
        if (dr_shape_is_among(shape, kinds)) all = dr_area_union(all, bounds_on_grid(shape, &grid));
    }
    mask->place = pixels_around(all, grid.bounds);
    if (!dr_buf_reset(&mask->pixels, mask->place.height * mask->place.width)) return dr_fail_nomem(err);
    memset(mask->pixels.data, 0, mask->pixels.size);
    DR_EACH_SHAPE(shape, first) {
        if (!dr_shape_is_among(shape, kinds)) continue;
        dr_rect place = pixels_around(bounds_on_grid(shape, &grid), grid.bounds);
        if (place.height == 0) continue;
        (shape->kind == DR_SHAPE_RUNS ? paint_runs : paint_ring)(mask, shape, &grid, place);
        DR_TRY(dr_buf_status(&mask->scratch, err));
    }
    return DR_OK;
}

size_t dr_mask_area(const dr_mask *mask) {
    size_t area = 0;
    for (size_t i = 0; i < mask->pixels.size; i++) area += mask->pixels.data[i];
    return area;
}

void dr_mask_copy(const dr_mask *mask, uint8_t *to, size_t stride) {
    dr_rect place = mask->place;
    for (size_t y = 0; y < place.height; y++)
        memcpy(to + (place.top + y) * stride + place.left, dr_mask_row(mask, y), place.width);
}

/* A run of ones, with the zeros between `done` and it. */
typedef struct {
    size_t done, start, end;
} open_run;

static void close_run(open_run *run, dr_buf *out) {
    if (run->end == 0) return;
    dr_runs_add(out, (int64_t)(run->start - run->done));
    dr_runs_add(out, (int64_t)(run->end - run->start));
    run->done = run->end;
}

static void write_lengths(const dr_mask *mask, const size_t size[2], dr_buf *out) {
    dr_rect place = mask->place;
    open_run run = {0};
    for (size_t x = 0; x < place.width; x++) {
        for (size_t y = 0; y < place.height; y++) {
            if (!dr_mask_row(mask, y)[x]) continue;
            size_t position = (place.left + x) * size[0] + place.top + y;
            if (position != run.end) {
                close_run(&run, out);
                run.start = position;
            }
            run.end = position + 1;
        }
    }
    close_run(&run, out);
    if (run.end < size[0] * size[1]) dr_runs_add(out, (int64_t)(size[0] * size[1] - run.end));
}

dr_status dr_mask_find_lengths(dr_mask *mask, const dr_shape *first, unsigned kinds, const size_t size[2], dr_buf *out,
                               dr_error *err) {
    const dr_shape *last = NULL;
    size_t count = 0;
    DR_EACH_SHAPE(shape, first) {
        if (!dr_shape_is_among(shape, kinds)) continue;
        last = shape;
        count++;
    }
    const dr_runs *runs = count == 1 && last->kind == DR_SHAPE_RUNS ? dr_shape_items(last) : NULL;
    dr_buf_clear(out);
    if (runs && runs->picture_size[0] == size[0] && runs->picture_size[1] == size[1] &&
        dr_matrix_is_identity(&runs->matrix)) {
        dr_buf_append(out, runs->lengths, last->count * sizeof *runs->lengths);
    } else {
        DR_TRY(dr_mask_paint(mask, first, kinds, dr_mask_grid_of(size), err));
        write_lengths(mask, size, out);
    }
    return dr_buf_status(out, err);
}

void dr_mask_free(dr_mask *mask) {
    dr_buf_free(&mask->pixels);
    dr_buf_free(&mask->scratch);
}

dr_status dr_masks_check_size(size_t count, const size_t size[2], const dr_limits *limits, dr_error *err) {
    if ((double)count * (double)size[0] * (double)size[1] <= (double)limits->mask_pixels) return DR_OK;
    return dr_fail(err, DR_ERR_DATA,
                   "%zu masks of %zux%zu pixels are over the limit of %" PRId64 " (limits.mask_pixels)", count, size[1],
                   size[0], limits->mask_pixels);
}

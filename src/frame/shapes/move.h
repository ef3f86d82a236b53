/* Takes the shapes of objects through a layer. */
#pragma once

#include "frame/layer.h"
#include "frame/shapes/shape.h"

/* One thread's working memory. Start from {0}. */
typedef struct dr_ring_memory {
    dr_buf ring, spare;
    bool failed; /* It has run out. */
} dr_ring_memory;

/* Made for one layer, and used for each of its objects. */
typedef struct dr_shape_mover {
    const dr_layer *layer;
    const size_t *size;
    dr_half_plane edges[DR_MOST_LAYER_EDGES];
    size_t edge_count;
    bool changes_nothing;
    dr_ring_memory *memory;
} dr_shape_mover;

/* `size` is that of the output, and `source_size` that of the layer's picture. */
dr_shape_mover dr_shape_mover_of(const dr_layer *layer, const size_t size[2], const size_t source_size[2],
                                 dr_ring_memory *memory);
/* The bounds of what shows of an object that has an outline, in fractions of the output. False if nothing does.
 * `box` is its box in the source's pixels. */
bool dr_shapes_visible_bounds(const dr_shape_mover *mover, const dr_shape *first, dr_area box, dr_area *out);
/* Appends the shapes in the output's pixels, and points the box at them. Outlines are cut to what shows, key points
 * that do not show are noted in the box and left out, and corners stay whole. Where the layer mirrors, `flip_idx` gives
 * each key point's new number. */
void dr_shapes_move(const dr_shape_mover *mover, const dr_shape *first, const int64_t *flip_idx, dr_box *box,
                    dr_buf *out);

static inline dr_status dr_ring_memory_status(const dr_ring_memory *memory, dr_error *err) {
    return memory->failed ? dr_fail_nomem(err) : DR_OK;
}
void dr_ring_memory_free(dr_ring_memory *memory);

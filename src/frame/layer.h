/* A layer says where a picture lands in an output. Fits, crops, flips, mosaics and warps all come down to layers, so
 * the arithmetic of points, boxes and pixels, and the way back to the source, are here alone. Sizes are (height,
 * width). */
#pragma once

#include "base/cpu.h"
#include "frame/box.h"
#include "frame/options.h"
#include "frame/shapes/ring.h"
#include "image/image.h"

typedef struct dr_layer {
    dr_matrix matrix; /* From the source's pixels to the output's. */
    dr_area clip;     /* The part of the source that shows. */
    /* A resize also keeps its whole numbers, since stored bytes depend on the order in which they are used. */
    bool is_resize;
    dr_rect window, place;
    size_t mirror_width; /* Unless 0, x then becomes this less x. */
} dr_layer;

/* A source's pixels, which may have been reduced. */
typedef struct dr_pixels {
    dr_image image;
    dr_point scale; /* Its pixels for each of the source's. */
} dr_pixels;

/* One thread's means of drawing. */
typedef struct dr_painter {
    dr_interpolation interpolation;
    dr_cpu_features cpu;
    dr_buf *scratch;
} dr_painter;

static inline dr_area dr_area_of(dr_rect rect) {
    return (dr_area){.top = (double)rect.top,
                     .left = (double)rect.left,
                     .bottom = (double)(rect.top + rect.height),
                     .right = (double)(rect.left + rect.width)};
}
static inline dr_rect dr_rect_of_size(const size_t size[2]) { return (dr_rect){.height = size[0], .width = size[1]}; }

/* The `window` of the source lands on the `place`. */
dr_layer dr_layer_of_resize(dr_rect window, dr_rect place, size_t mirror_width);
/* The same layer in an output that has this many more rows above, and columns to the left. */
dr_layer dr_layer_shifted(const dr_layer *layer, const size_t offset[2]);

/* From the source's pixels to fractions of an output of `size`. NaN for a point that a perspective puts behind the
 * horizon. */
dr_point dr_layer_move_point(const dr_layer *layer, const size_t size[2], dr_point point);
/* The bounds of its moved corners. False if one has no place. */
bool dr_layer_move_area(const dr_layer *layer, const size_t size[2], dr_area area, dr_area *out);
/* The same for a box within the clip, which is then cut to the output. False if none of it shows. */
bool dr_layer_move_box(const dr_layer *layer, const size_t size[2], dr_box *box);
/* What a point of the source must lie in to show. Gives their number. */
enum { DR_MOST_LAYER_EDGES = 8 };
size_t dr_layer_edges(const dr_layer *layer, const size_t size[2], dr_half_plane out[DR_MOST_LAYER_EDGES]);
/* The pixels of such an output among which the layer lies. */
dr_rect dr_layer_cover(const dr_layer *layer, const size_t size[2]);
/* Leaves the rest of `to` as it is. A resize needs pixels that are not reduced. */
dr_status dr_layer_draw(const dr_layer *layer, dr_pixels from, dr_image to, const dr_painter *painter, dr_error *err);

/* A source that was itself made from another picture, and its own way back to that. */
typedef struct dr_origin {
    size_t size[2];
    const float *to_source; /* NULL if it is the first of its line. */
} dr_origin;

/* From the output's pixels to those of the first picture. */
dr_matrix dr_layer_way_back(const dr_layer *layer, dr_origin origin);
/* The same as (sy, sx, ty, tx), such that source y = output fraction y * sy + ty. NaN if the layer turns or shears. */
void dr_layer_to_source(const dr_layer *layer, const size_t size[2], dr_origin origin, float to_source[4]);

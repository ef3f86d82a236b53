/* An object's shapes as pixels. Outlines follow COCO's rule to the bit, and runs are sampled at the pixels' centres. */
#pragma once

#include "base/limits.h"
#include "frame/shapes/shape.h"
#include "image/image.h"

/* The pixels that a mask is painted on. A point of the picture is scaled, and then shifted, to lie among them. */
typedef struct dr_mask_grid {
    dr_point scale, shift;
    dr_rect bounds; /* Nothing is painted outside. */
} dr_mask_grid;

static inline dr_mask_grid dr_mask_grid_of(const size_t size[2]) {
    return (dr_mask_grid){.scale = {1, 1}, .bounds = {.height = size[0], .width = size[1]}};
}

/* Zeros and ones, for the part of the grid that can have ones. One thread reuses it. Start from {0}. */
typedef struct dr_mask {
    dr_rect place; /* May be empty. */
    dr_buf pixels, scratch;
} dr_mask;

/* `y` counts from the top of its place. */
static inline uint8_t *dr_mask_row(const dr_mask *mask, size_t y) { return mask->pixels.data + y * mask->place.width; }

/* Paints the union of the object's shapes of these kinds. `first` may be NULL. */
dr_status dr_mask_paint(dr_mask *mask, const dr_shape *first, unsigned kinds, dr_mask_grid grid, dr_error *err);
size_t dr_mask_area(const dr_mask *mask);
/* Copies it into a whole grid, whose rows lie `stride` apart, and leaves the rest of that as it is. */
void dr_mask_copy(const dr_mask *mask, uint8_t *to, size_t stride);
/* Gives the uint32_t lengths of such a union's runs down the columns of a picture of `size`. It paints if it must. */
dr_status dr_mask_find_lengths(dr_mask *mask, const dr_shape *first, unsigned kinds, const size_t size[2], dr_buf *out,
                               dr_error *err);
/* trace.c. Appends a ring along the edges of the pixels for each part and each hole. */
void dr_mask_trace(dr_mask *mask, dr_buf *out);
void dr_mask_free(dr_mask *mask);

/* DR_ERR_DATA if so many masks of that size are over the limit. */
dr_status dr_masks_check_size(size_t count, const size_t size[2], const dr_limits *limits, dr_error *err);

/* Views of pixels, and rectangles within them. */
#pragma once

#include "base/buffer.h"

/* A view of pixels of three bytes each. They always lie in a dr_buf, so reading a little past a row is safe. */
typedef struct dr_image {
    uint8_t *pixels;
    size_t height, width;
    size_t stride; /* Bytes from one row to the next. */
} dr_image;

typedef struct dr_rect {
    size_t top, left, height, width;
} dr_rect;

static inline uint8_t *dr_image_row(dr_image image, size_t y) { return image.pixels + y * image.stride; }

static inline dr_image dr_image_part(dr_image image, dr_rect part) {
    uint8_t *corner = dr_image_row(image, part.top) + part.left * 3;
    return (dr_image){.pixels = corner, .height = part.height, .width = part.width, .stride = image.stride};
}

static inline void dr_image_copy(dr_image from, dr_image to) {
    for (size_t y = 0; y < to.height; y++) memcpy(dr_image_row(to, y), dr_image_row(from, y), to.width * 3);
}

/* Lays an image with no gaps between its rows over `memory`, whose contents are dropped. */
static inline dr_status dr_image_make(dr_buf *memory, size_t height, size_t width, dr_image *out, dr_error *err) {
    uint8_t *pixels = dr_buf_reset(memory, height * width * 3);
    *out = (dr_image){.pixels = pixels, .height = height, .width = width, .stride = width * 3};
    return out->pixels ? DR_OK : dr_fail_nomem(err);
}

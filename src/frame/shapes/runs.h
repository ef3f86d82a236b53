/* Masks as runs: making them, walking them, and COCO's text for them. */
#pragma once

#include "frame/shapes/shape.h"
#include "image/image.h"

typedef enum dr_run_order { DR_DOWN_COLUMNS, DR_ALONG_ROWS } dr_run_order;

/* Starts the shape. The caller adds its lengths, and finishes it. */
size_t dr_runs_start(dr_buf *out);
/* These are false for a length that is negative or too large, or a text that is none of COCO's. */
bool dr_runs_add(dr_buf *out, int64_t length);
bool dr_runs_add_packed(dr_buf *out, dr_bytes text);
/* Makes it a mask of `size`, which is the whole picture. False unless the lengths add up to that. */
bool dr_runs_finish(dr_buf *out, size_t start, const size_t size[2], dr_run_order order);
/* Says that a finished one is only the part of the picture that has this top left corner. */
void dr_runs_place(dr_buf *out, size_t start, dr_point corner);

/* Adds the shape of a whole picture's mask, in which any byte but 0 is a one. It has under 2^32 pixels. */
void dr_runs_of_pixels(const uint8_t *pixels, const size_t size[2], dr_buf *out);
/* Appends COCO's text for the lengths. */
void dr_runs_pack(const uint32_t *lengths, size_t count, dr_buf *out);

/* For a shape that comes from another process. */
bool dr_runs_are_sound(const dr_shape *shape);
/* The bounds of what shows of it, in the picture. False if they have no place there. */
static inline bool dr_runs_bounds(const dr_runs *runs, dr_area *out) {
    return dr_matrix_move_area(&runs->matrix, runs->shown, out);
}

/* Gives the ones column by column. Start from {.shape}. */
typedef struct dr_run_walk {
    const dr_shape *shape;
    size_t next;
    uint64_t position, end;
} dr_run_walk;
/* The next piece of one column, in the mask's pixels. False at the end. */
bool dr_runs_next(dr_run_walk *walk, dr_rect *out);

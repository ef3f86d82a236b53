/* How large a picture comes out, and where it then lies in its batch. Sizes are (height, width). */
#pragma once

#include "base/random.h"
#include "frame/options.h"
#include "text/value.h"

enum { DR_MOST_SHORTEST = 64 };

typedef enum dr_sizing_rule {
    DR_SIZE_FIXED,  /* The picture is `size`. */
    DR_SIZE_INSIDE, /* It keeps its proportions, and fits into a batch of `size`. */
    /* With these, a batch is as large as its pictures need. */
    DR_SIZE_RECT,     /* It fits into `size`, with its sides rounded up. */
    DR_SIZE_BY_SIDES, /* It has the `shortest` side, unless the other would then pass `longest`. */
} dr_sizing_rule;

typedef struct dr_sizing {
    dr_sizing_rule rule;
    size_t size[2];
    size_t shortest_count; /* One of them is drawn. Without any, and without `longest`, the source's size is kept. */
    int64_t shortest[DR_MOST_SHORTEST], longest;
    int64_t margin, multiple; /* A batch gets this much spare room, and is then rounded up. */
    bool centres;             /* Otherwise a picture lies at the top left. */
} dr_sizing;

static inline bool dr_sizing_varies(const dr_sizing *sizing) { return sizing->rule >= DR_SIZE_RECT; }

/* Reads "source", or a map of shortest, longest and multiple. */
dr_status dr_sizing_read_sides(const dr_value *size, dr_sizing *out, dr_error *err);
/* Reads true, or a map of stride and pad. `size` is the caller's to set. */
dr_status dr_sizing_read_rect(const dr_value *rect, dr_sizing *out, dr_error *err);

void dr_picture_size(const dr_sizing *sizing, const size_t source[2], dr_random *random, size_t out[2]);
/* `largest` has the greatest height and the greatest width of its pictures. */
void dr_batch_size(const dr_sizing *sizing, const size_t largest[2], size_t out[2]);
/* The rows above a picture, and the columns to its left. */
void dr_picture_offset(const dr_sizing *sizing, const size_t picture[2], const size_t batch[2], size_t out[2]);

/* The factor that makes `source` just fit into `size`. */
static inline double dr_fitting_scale(const size_t source[2], const size_t size[2]) {
    return DR_MIN((double)size[0] / (double)source[0], (double)size[1] / (double)source[1]);
}

/* The size of `source` when it just fits into `room`. */
static inline void dr_size_inside(const size_t source[2], const size_t room[2], size_t out[2]) {
    dr_picture_size(&(dr_sizing){.rule = DR_SIZE_INSIDE, .size = {room[0], room[1]}}, source, NULL, out);
}

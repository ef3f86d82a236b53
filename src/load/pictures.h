/* A record as a decoded picture with its labels, and the cache of those. */
#pragma once

#include <stdatomic.h>

#include "frame/augment/recipe.h"
#include "frameset/stored_frame.h"
#include "tensor/element.h"

typedef struct dr_load_picture {
    dr_picture base;
    uint64_t index; /* In the set. */
    dr_bytes id, source_id;
    size_t source_size[2]; /* Of the first picture of its line. */
    bool has_to_source;
    float to_source[4];
    unsigned halvings; /* By which its pixels were reduced. */
    dr_counts counts;  /* What was dropped or repaired on the way to it. */
} dr_load_picture;

/* A copy that owns all that it points to. */
typedef struct dr_kept_picture {
    dr_load_picture base;
    dr_element *memory;
} dr_kept_picture;

/* Nothing is ever evicted: an epoch visits each frame once, so any other rule would only lose hits. It takes no lock,
 * so it works after a fork. */
typedef struct dr_picture_cache {
    _Atomic(dr_kept_picture *) *pictures; /* By number in the set. NULL if there is no cache. */
    size_t count;
    atomic_int_fast64_t room; /* Bytes. */
} dr_picture_cache;

/* One thread's means of cutting windows out of pictures. */
typedef struct dr_picture_cutter {
    dr_frame_options options;
    dr_frame frame;
    dr_buf id;
    dr_load_picture window;
} dr_picture_cutter;

/* One thread's means of reading. Start from dr_picture_reader_make(). */
typedef struct dr_picture_reader {
    struct dr_load *load;
    dr_stored_frame stored;
    DR_LIST(dr_box) boxes;
    dr_buf pixels, scratch;
    dr_load_picture picture;
    dr_picture_cutter cutter;
} dr_picture_reader;

dr_picture_reader dr_picture_reader_make(struct dr_load *load);
/* That of the cache, if it has one that suits the recipe; else NULL. */
const dr_load_picture *dr_picture_cached(const struct dr_load *load, uint64_t index, const dr_recipe *recipe);
/* Gives a picture of the cache, or the reader's own, which lasts until it reads again or is released. `recipe` may
 * allow fewer pixels. A failure names the record. */
dr_status dr_picture_read(dr_picture_reader *reader, const dr_record *record, const dr_recipe *recipe,
                          const dr_load_picture **out, dr_error *err);
/* Returns the decoder's memory, which other threads may be waiting for. */
void dr_picture_reader_release(dr_picture_reader *reader);
void dr_picture_reader_free(dr_picture_reader *reader);

/* picture_cut.c */
dr_picture_cutter dr_picture_cutter_make(const dr_frame_options *options);
/* Puts one of its windows in a picture's place, unless `window_number` is 0. That lasts until the next cut, and no
 * longer than the picture. */
dr_status dr_picture_cut(dr_picture_cutter *cutter, size_t window_number, const dr_load_picture **picture,
                         dr_error *err);
void dr_picture_cutter_free(dr_picture_cutter *cutter);

/* `pool` may be NULL. */
dr_status dr_picture_keep(const dr_load_picture *picture, dr_pool *pool, dr_kept_picture **out, dr_error *err);
void dr_kept_picture_free(dr_kept_picture *picture); /* Accepts NULL. */

dr_status dr_picture_cache_open(dr_picture_cache *cache, uint64_t count, int64_t bytes, dr_error *err);
void dr_picture_cache_close(dr_picture_cache *cache);

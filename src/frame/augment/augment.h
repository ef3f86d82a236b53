/* Random changes for training. All draws come first, so the steps that apply them are deterministic. */
#pragma once

#include "base/random.h"
#include "frame/frame.h"
#include "image/hsv.h"
#include "text/value.h"

enum { DR_MOSAIC_TILES = 4 };

/* All zeros change nothing. */
typedef struct dr_augment_options {
    double flip, mosaic; /* Probabilities. */
    double scale[2];     /* The lowest and highest factor. */
    double hsv[3];       /* The largest shift of hue, in turns, and the largest relative changes of the other two. */
} dr_augment_options;

/* The changes that were drawn for one output frame. */
typedef struct dr_augmentation {
    bool flips, recolours;
    dr_hsv_change colour;
    size_t tile_count; /* 1, or DR_MOSAIC_TILES. */
    struct dr_tile {
        dr_rect place;
        dr_jitter jitter;
    } tiles[DR_MOSAIC_TILES];
} dr_augmentation;

/* Reads true, false or a map, in which an absent key is off. */
dr_status dr_augment_options_read(const dr_value *value, dr_augment_options *out, dr_error *err);
/* Saved states rely on the sequence of draws, so it must not change. */
dr_augmentation dr_augment_draw(const dr_augment_options *options, const int64_t size[2], dr_random *random);

/* These take frames whose pixels are made. */

/* Mirrors the pixels and the boxes. */
void dr_frame_flip(dr_frame *frame);
/* Makes `frame` a grey picture without boxes. */
dr_status dr_mosaic_start(dr_frame *frame, const int64_t size[2], dr_error *err);
/* Adds the pixels and all boxes of a tile that has the size of `place`. */
dr_status dr_mosaic_add(dr_frame *frame, const dr_frame *tile, dr_rect place, dr_error *err);

/* Random changes for training: either the plain ones, which work through the frame steps, or a recipe. */
#pragma once

#include "frame/augment/recipe.h"
#include "image/hsv.h"

/* All zeros change nothing. */
typedef struct dr_augment_options {
    double flip, mosaic; /* Probabilities. */
    double scale[2];     /* The lowest and highest factor. */
    double hsv[3];       /* The largest shift of hue, in turns, and the largest relative changes of the other two. */
    dr_recipe recipe;    /* In place of all those, if it has a kind. */
} dr_augment_options;

/* The plain changes that were drawn for one output frame. */
typedef struct dr_augmentation {
    bool recolours;
    dr_hsv_change colour;
    size_t tile_count; /* 1, or DR_MOSAIC_TILES. */
    dr_jitter tiles[DR_MOSAIC_TILES];
} dr_augmentation;

/* Reads true, false, a recipe's name, or a map: of a recipe, or of plain changes, in which an absent key is off. */
dr_status dr_augment_options_read(const dr_value *value, dr_augment_options *out, dr_error *err);
/* Saved states rely on the sequence of draws, so it must not change. */
dr_augmentation dr_augment_draw(const dr_augment_options *options, const int64_t size[2], dr_random *random);

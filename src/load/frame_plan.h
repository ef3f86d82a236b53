/* What a load makes of records that are frames: the caller's settings, with the store's own as their defaults. */
#pragma once

#include "base/limits.h"
#include "frame/augment/augment.h"
#include "store/catalog.h"
#include "store/classes.h"

/* It never changes once it is made, so threads share it. */
typedef struct dr_frame_plan {
    const dr_catalog *catalog;
    const dr_field *stored_image, *stored_boxes; /* NULL in the encoded layout. */
    bool stored_bgr, ignore_exif;
    dr_frame_options frame; /* Its `bgr` says whether red and blue are to be swapped. */
    dr_augment_options augment;
    dr_limits limits;
    dr_classes classes;
    dr_schema schema; /* Of an output row. */
    dr_arena arena;
} dr_frame_plan;

/* `settings` is a JSON map, or NULL. *out is NULL where the records can be batched as they are stored. The catalog must
 * outlive the plan. */
dr_status dr_frame_plan_new(const dr_catalog *catalog, const char *settings, dr_frame_plan **out, dr_error *err);
/* Classes, size, channels and targets as a manifest has them. */
dr_manifest dr_frame_plan_describe(const dr_frame_plan *plan);
void dr_frame_plan_free(dr_frame_plan *plan); /* Accepts NULL. */

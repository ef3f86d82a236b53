/* What a load makes of records that are frames: the caller's settings, with the stores' own as their defaults. */
#pragma once

#include "frame/augment/augment.h"
#include "frameset/frameset.h"

/* It never changes once it is finished, so threads share it. Start from {0}. */
typedef struct dr_frame_plan {
    const dr_value *settings; /* The caller's map, or NULL. */
    bool has_steps;           /* Otherwise the records are batched as they are stored, and the rest is unset. */
    bool is_usual_cap;        /* Nobody chose `max_boxes`. */
    dr_frame_options frame;
    dr_augment_options augment;
    dr_schema schema; /* Of an output row. */
    dr_arena arena;
} dr_frame_plan;

/* `settings` is a JSON map, or NULL. Gives those of them that the set is to be opened with. */
dr_status dr_frame_plan_start(dr_frame_plan *plan, const char *settings, dr_frameset_options *options, dr_error *err);
/* The set must be indexed. */
dr_status dr_frame_plan_finish(dr_frame_plan *plan, dr_frameset *set, dr_error *err);
/* Classes, size, channels and targets as a manifest has them. */
dr_manifest dr_frame_plan_describe(const dr_frame_plan *plan, const dr_frameset *set);

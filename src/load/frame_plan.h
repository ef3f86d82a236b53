/* What a load makes of records that are frames: the caller's settings, with the stores' own as their defaults. */
#pragma once

#include "frame/augment/augment.h"
#include "frame/box_form.h"
#include "frameset/frameset.h"
#include "load/fields.h"
#include "load/image_form.h"

/* It never changes once it is finished, so threads share it. Start from `image`. */
typedef struct dr_frame_plan {
    const dr_value *settings; /* The caller's map, or NULL. */
    bool has_steps;           /* Otherwise the records are batched as they are stored, and the rest is unset. */
    bool is_usual_cap;        /* Nobody chose `max_boxes`. */
    dr_frame_options frame;   /* Its size is that of the batches, or zeros where that varies. */
    dr_sizing sizing;
    dr_sizing recipe_sizing;    /* The same, but a recipe stretches unless the caller chose a `fit`. */
    dr_augment_options augment; /* The first. Each dataset of the load has its own. */
    dr_image_form image;
    bool lists_boxes; /* In `box_form`, in place of the rows of `bboxes`. */
    dr_box_form box_form;
    dr_load_fields fields;
    int64_t cache_bytes;
    dr_schema schema; /* Of the tensors layout, which has the target maps' names and shapes. */
    dr_arena arena;
} dr_frame_plan;

/* `settings` is a JSON map, or NULL. Gives those of them that the set is to be opened with. */
dr_status dr_frame_plan_start(dr_frame_plan *plan, const char *settings, dr_frameset_options *options, dr_error *err);
/* The set must be indexed. */
dr_status dr_frame_plan_finish(dr_frame_plan *plan, dr_frameset *set, dr_error *err);
/* Reads another value of `augment`, for a plan that is finished. */
dr_status dr_frame_plan_read_augment(const dr_frame_plan *plan, const dr_frameset *set, const char *json,
                                     dr_augment_options *out, dr_error *err);
static inline bool dr_frame_plan_has(const dr_frame_plan *plan, const char *key) {
    return dr_value_get(plan->settings, key) != NULL;
}
static inline bool dr_frame_plan_has_fields(const dr_frame_plan *plan) {
    return !dr_shape_schema_is_empty(&plan->fields.schema);
}
/* Classes, size, channels and targets as a manifest has them. */
dr_manifest dr_frame_plan_describe(const dr_frame_plan *plan, const dr_frameset *set);

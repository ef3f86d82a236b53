/* A load: what it reads and how, and the dataset that gives one share of its batches. */
#pragma once

#include <detrec/load.h>

#include "load/epoch.h"
#include "load/frame_plan.h"
#include "load/pictures.h"
#include "load/warnings.h"
#include "pipeline/parse/parser.h"

/* It counts its references. Only the warnings and the cache change once it is made. */
typedef struct dr_load {
    atomic_size_t references;
    dr_frameset *set; /* Indexed. */
    dr_frame_plan frames;
    dr_parser *parser; /* Of a row, unless the plan has steps. */
    dr_picture_cache cache;
    dr_sampling sampling;
    const size_t *aspect_order; /* NULL without `rect`. */
    const int64_t *class_ids;
    const char *class_ids_warning;
    uint64_t fingerprint, seed;
    bool shuffle, skip_damaged;
    bool any_unwritten; /* Some records are made from a dataset when they are read. */
    dr_load_warnings warnings;
    atomic_size_t set_warnings_taken;
} dr_load;

/* A pass may still be using an earlier one, so all last as long as their dataset. */
typedef struct dr_augment_choice {
    dr_augment_options options;
    struct dr_augment_choice *earlier;
} dr_augment_choice;

typedef struct dr_load_dataset {
    dr_dataset base; /* Its `passes` is the next epoch. */
    dr_load *load;
    dr_schedule schedule;
    size_t threads;
    _Atomic(dr_augment_choice *) augment;  /* For the next pass. */
    _Atomic(dr_epoch_order *) spare_order; /* For dr_load_get(). */
} dr_load_dataset;

void dr_load_free(dr_load *load); /* Accepts NULL. */

/* A warning of the set or of a frame that nobody has taken yet, or NULL. */
const char *dr_load_next_warning(dr_load *load);

/* operation.c */
extern const dr_operation dr_load_operation;
/* Moves a stage that has not been read to that batch of the next pass. */
void dr_load_seek(dr_stage *stage, uint64_t batch);

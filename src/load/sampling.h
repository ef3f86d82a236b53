/* What an epoch is made of where that is not each record once: `tile`, `balance` and `weights`. A piece is a record, or
 * one of its tiles. An item of an epoch is a piece's number, plus the count of pieces for each time that it came
 * before. */
#pragma once

#include "base/random.h"
#include "load/frame_plan.h"

/* All zeros make each record one item. */
typedef struct dr_sampling {
    size_t piece_count;
    uint64_t length;            /* Of every epoch. */
    const double *first_pieces; /* Whole numbers: for each record, and one more. NULL without tiles. */
    size_t record_count;
    const double *rates;     /* How often each piece comes, on average. NULL if it is once. */
    const double *rate_sums; /* Of the pieces before each. */
    const size_t *path_ends; /* The pieces of each path end before these. */
    size_t path_count;
    uint64_t fingerprint;
} dr_sampling;

/* What one row of a batch is made of. */
typedef struct dr_sample {
    uint64_t item; /* It picks the row's draws. */
    uint64_t record;
    size_t window_number; /* As a dr_frame has it. */
} dr_sample;

/* The plan must be finished. Tiles and `balance` take a reading of every frame's labels. */
dr_status dr_sampling_make(dr_frame_plan *plan, const dr_frameset *set, size_t threads, dr_sampling *out,
                           dr_error *err);
/* Lists the items of one epoch, piece by piece. It needs `rates`. */
dr_status dr_sampling_draw(const dr_sampling *sampling, dr_random *random, size_t *items, dr_error *err);
/* Any one piece, with the chance that its rate gives it. */
dr_sample dr_sampling_pick(const dr_sampling *sampling, uint64_t record_count, dr_random *random);
dr_sample dr_sample_of(const dr_sampling *sampling, uint64_t item);

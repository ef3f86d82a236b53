/* Threads that decode, fit and augment frames straight into the rows of a batch. */
#pragma once

#include "load/frame_plan.h"
#include "pipeline/parse/batcher.h"

/* Start from {0}. Batches come from dr_workers_next(&workers). */
typedef struct dr_frame_batcher {
    dr_batcher_options options;
    dr_workers workers;
    struct dr_frame_bench *benches;
} dr_frame_batcher;

/* The options' parser must be that of the plan's schema: it says how the rows are laid out. */
dr_status dr_frame_batcher_open(dr_frame_batcher *batcher, dr_batcher_options options, const dr_frame_plan *plan,
                                uint64_t seed, dr_scope *scope, dr_error *err);
void dr_frame_batcher_close(dr_frame_batcher *batcher);

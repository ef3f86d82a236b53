/* Threads that make frames, a row at a time, straight into their batches. */
#pragma once

#include "load/frame_maker.h"
#include "pipeline/workers.h"

/* Start from the first six members. Batches come from dr_workers_next(&workers). */
typedef struct dr_frame_batches {
    dr_load_dataset *dataset;
    const dr_augment_options *augment;
    const dr_epoch_reader *epoch;
    struct dr_prefetch *prefetch; /* May be NULL. */
    void *context;
    /* Reads the next step into the block through that reader, or gives DR_END. */
    dr_status (*gather)(void *context, dr_block *block, dr_span *span, dr_error *err);

    dr_workers workers;
    dr_partners partners;
    dr_frame_maker *makers; /* One for each thread, or for the reader. */
    size_t maker_count;
} dr_frame_batches;

dr_status dr_frame_batches_open(dr_frame_batches *batches, dr_stage *stage, dr_error *err);
/* Accepts a zeroed struct. */
void dr_frame_batches_close(dr_frame_batches *batches);

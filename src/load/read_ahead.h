/* The stage that fetches a load's records from URLs. It runs through the schedule ahead of the threads, into later
 * epochs too, and makes the same draws as they will, to learn which records they will ask for. */
#pragma once

#include "load/load.h"
#include "record/prefetch.h"

typedef struct dr_read_ahead {
    dr_prefetch *prefetch; /* NULL where no record is fetched by its index from a URL. */
    const dr_load_dataset *dataset;
    const dr_augment_options *augment;
    bool is_probe;
    dr_epoch_reader epoch;
    dr_cursor cursor;
    uint64_t planned_steps, gathered_steps;
    uint64_t delivered_steps; /* For the reader's thread. */
    /* A recipe's partners are read once while they lie in its window: the position that each place has, plus one. */
    uint64_t *shared;
} dr_read_ahead;

/* `epoch` is a reader that has not been used yet. */
dr_status dr_read_ahead_open(dr_read_ahead *ahead, const dr_load_dataset *dataset, const dr_augment_options *augment,
                             const dr_epoch_reader *epoch, bool is_probe, dr_error *err);
/* Call it before each step is gathered, with the cursor before that. */
dr_status dr_read_ahead_plan(dr_read_ahead *ahead, dr_cursor next, dr_error *err);
/* Call it after each step was delivered. */
void dr_read_ahead_advance(dr_read_ahead *ahead);
void dr_read_ahead_close(dr_read_ahead *ahead); /* Accepts a zeroed struct. */

/* Which positions of which epoch make each batch of a load. It is arithmetic alone, so ranks need not communicate. */
#pragma once

#include "base/common.h"

/* A step is one batch for each rank, assigned round-robin from consecutive positions. Workers take steps in turn. */
typedef struct dr_schedule {
    uint64_t length; /* Positions in an epoch. */
    uint64_t batch_size, rank, world_size, worker, worker_count;
    int64_t epochs; /* Negative is endless. */
    bool drop_remainder;
} dr_schedule;

/* How far all ranks together have come. It names no rank and no batch size, so it holds for any. */
typedef struct dr_cursor {
    uint64_t first_epoch, epoch, position;
} dr_cursor;

/* One step. Row i of rank r is at start + i * world_size + r, and is a filler if that is not below `end`. */
typedef struct dr_span {
    uint64_t epoch, start, end, rows;
} dr_span;

/* Gives the next step and moves the cursor past it. False at the end of the pass. */
bool dr_schedule_next(const dr_schedule *schedule, dr_cursor *cursor, dr_span *out);
uint64_t dr_schedule_steps_per_epoch(const dr_schedule *schedule);
/* The cursor before step `index` of a pass, which must have one. */
dr_cursor dr_schedule_seek(const dr_schedule *schedule, uint64_t first_epoch, uint64_t index);

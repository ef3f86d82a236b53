/* Work that is made on many threads and taken in order, so that the thread count never shows in the result. */
#pragma once

#include "base/poll.h"

typedef struct dr_ordered_job {
    size_t count;
    size_t threads; /* The caller's among them. */
    /* Makes item `index` in a slot. `worker` is below `threads`, and no two calls at one time share it or a slot. */
    dr_status (*make)(void *context, size_t index, size_t worker, size_t slot, dr_error *err);
    /* Takes the item out of its slot. Calls come one at a time in index order, on any of the threads. May be NULL. */
    dr_status (*take)(void *context, size_t index, size_t slot, dr_error *err);
    void *context;
    dr_poll poll; /* Asked between items, on the caller's thread only. Without it, that thread's poll is. */
    /* If not NULL, the items form streams that end before these indices, none empty and the last at `count`. Order then
     * holds within a stream only, and up to `threads` streams are taken side by side when one taker is too slow. */
    const size_t *stream_ends;
} dr_ordered_job;

/* Slots are numbered below this. It bounds how far the threads run ahead, and so the memory. */
static inline size_t dr_ordered_slots(size_t threads) { return threads == 1 ? 1 : 2 * threads + 2; }

/* On a failure, all items before it have been taken, and none after it in its stream. */
dr_status dr_ordered_run(const dr_ordered_job *job, dr_error *err);

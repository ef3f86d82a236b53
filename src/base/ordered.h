/* Work that is made on many threads and taken in order, so that the thread count never shows in the result. */
#pragma once

#include "base/error.h"

/* Lets a long job ask its caller whether to go on. `ask` may be NULL. */
typedef struct dr_poll {
    bool (*ask)(void *context);
    void *context;
} dr_poll;

static inline dr_status dr_poll_check(dr_poll poll, dr_error *err) {
    return !poll.ask || poll.ask(poll.context) ? DR_OK : dr_fail(err, DR_ERR_CANCELLED, "interrupted");
}

/* A caller's `should_cancel`, which may be NULL, as a poll. It must outlive the poll. */
typedef struct dr_canceller {
    bool (*should_cancel)(void *data);
    void *data;
} dr_canceller;

static inline bool dr_canceller_ask(void *context) {
    const dr_canceller *canceller = context;
    return !canceller->should_cancel || !canceller->should_cancel(canceller->data);
}

static inline dr_poll dr_poll_of(dr_canceller *canceller) {
    return (dr_poll){.ask = dr_canceller_ask, .context = canceller};
}

typedef struct dr_ordered_job {
    size_t count;
    size_t threads; /* The caller's among them. */
    /* Makes item `index` in a slot. `worker` is below `threads`, and no two calls at one time share it or a slot. */
    dr_status (*make)(void *context, size_t index, size_t worker, size_t slot, dr_error *err);
    /* Takes the item out of its slot. Calls come one at a time in index order, on any of the threads. May be NULL. */
    dr_status (*take)(void *context, size_t index, size_t slot, dr_error *err);
    void *context;
    dr_poll poll; /* Asked between items, on the caller's thread only. */
    /* If not NULL, the items form streams that end before these indices, none empty and the last at `count`. Order then
     * holds within a stream only, and up to `threads` streams are taken side by side when one taker is too slow. */
    const size_t *stream_ends;
} dr_ordered_job;

/* Slots are numbered below this. It bounds how far the threads run ahead, and so the memory. */
static inline size_t dr_ordered_slots(size_t threads) { return threads == 1 ? 1 : 2 * threads + 2; }

/* On a failure, all items before it have been taken, and none after it in its stream. */
dr_status dr_ordered_run(const dr_ordered_job *job, dr_error *err);

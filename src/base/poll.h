/* Asking whether to go on: between the steps of a long job, and while a thread waits. */
#pragma once

#include "base/error.h"

enum { DR_POLL_MILLISECONDS = 20 };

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

/* A thread can wait without end, for a pipe or for memory, far below the code that knows whom to ask. That code sets
 * the thread's poll, and afterwards puts back the one that this returns. */
dr_poll dr_thread_poll_set(dr_poll poll);
/* That poll, or else what the caller gave to dr_set_thread_cancel(). */
dr_poll dr_thread_poll(void);
/* Whoever waits calls this every DR_POLL_MILLISECONDS. */
static inline dr_status dr_thread_poll_check(dr_error *err) { return dr_poll_check(dr_thread_poll(), err); }

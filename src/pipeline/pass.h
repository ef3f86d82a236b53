/* What the stages of one iterator share. */
#pragma once

#include <detrec/iterator.h>

#include <pthread.h>
#include <stdatomic.h>

#include "base/names.h"
#include "base/poll.h"
#include "base/threads.h"
#include "io/pin.h"
#include "tensor/pool.h"
#include "text/json_write.h"

/* What a source counts of the elements that it delivers. The source extends this struct, and the pass only holds it. */
typedef struct dr_accounts {
    void (*write)(const struct dr_accounts *accounts, dr_json *json);
    void (*destroy)(struct dr_accounts *accounts);
} dr_accounts;

typedef struct dr_pass {
    dr_iterator_options options;
    bool is_probe; /* It only looks at one element, and must leave no trace in any dataset. */
    dr_pool *pool;
    atomic_uint_fast64_t skipped;
    atomic_bool has_threads;
    atomic_size_t sharing_cores; /* The number of running stages whose dr_work has `shares_cores`. */
    atomic_bool cores_taken;     /* By a stage that starts threads for a moment. */
    int64_t last_poll;
    /* For the reader's thread only. */
    struct dr_closer *closers;
    int closing_milliseconds; /* How long the present call has waited for those. */
    bool is_interrupted;      /* By the caller's should_cancel. */

    atomic_size_t warnings_given, warnings_taken;
    pthread_mutex_t lock; /* Guards all below. */
    dr_names files, warnings;
    dr_accounts *accounts; /* NULL until a source has counted something. */
} dr_pass;

/* Stages that can be stopped together. The outermost scope runs on the reader's thread, and the input of each stage
 * with threads runs in a scope of its own. */
typedef struct dr_scope {
    dr_pass *pass;
    const struct dr_scope *parent;
    atomic_bool stopped;
    unsigned reads;
} dr_scope;

/* DR_ERR_CANCELLED if this scope or one around it was stopped. The outermost one asks the caller when that is due. */
dr_status dr_scope_check(dr_scope *scope, dr_error *err);
/* For every read: does that check on every 16th call, or at once if this scope was stopped. */
static inline dr_status dr_scope_tick(dr_scope *scope, dr_error *err) {
    bool is_due = ++scope->reads % 16 == 0 || atomic_load_explicit(&scope->stopped, memory_order_relaxed);
    return is_due ? dr_scope_check(scope, err) : DR_OK;
}
/* A copy of the pin that lasts as long as the pass, for records that outlive their source. */
dr_status dr_pass_keep_file(dr_pass *pass, const dr_pin *file, const dr_pin **out, dr_error *err);
/* The scope's check as a poll. */
dr_poll dr_scope_poll(dr_scope *scope);
/* Leaves a warning for dr_iterator_take_warning(). Any thread may. */
dr_status dr_pass_warn(dr_pass *pass, const char *text, dr_error *err);

/* Whether a failure is one element's, so that skipping it makes sense. */
static inline bool dr_is_skippable(dr_status status) { return status > DR_END && !dr_is_fatal(status); }

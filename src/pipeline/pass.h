/* What the stages of one iterator share. */
#pragma once

#include <stdatomic.h>

#include <detrec/iterator.h>

#include "base/names.h"
#include "base/threads.h"
#include "frame/counts.h"
#include "load/schedule.h"
#include "tensor/pool.h"

enum { DR_POLL_MILLISECONDS = 20 };

typedef struct dr_pass {
    dr_iterator_options options;
    bool is_probe; /* It only looks at one element, and must leave no trace in any dataset. */
    dr_pool *pool;
    atomic_uint_fast64_t skipped;
    atomic_bool has_threads;
    atomic_size_t sharing_cores; /* How many stages do. */
    atomic_bool cores_taken;     /* By a stage that starts threads for a moment. */
    int64_t last_poll;
    pthread_mutex_t lock; /* Guards the paths and the counts. */
    dr_names paths;
    dr_counts counts; /* Of the frames that loads have delivered. */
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
/* The same for every read: cheap, and so only now and then. */
static inline dr_status dr_scope_tick(dr_scope *scope, dr_error *err) {
    return ++scope->reads % 16 && !atomic_load_explicit(&scope->stopped, memory_order_relaxed)
               ? DR_OK
               : dr_scope_check(scope, err);
}

/* A copy of the path that lasts as long as the pass, for records that outlive their source. */
dr_status dr_pass_keep_path(dr_pass *pass, const char *path, const char **out, dr_error *err);

/* Whether a failure is one element's, so that skipping it makes sense. */
static inline bool dr_is_skippable(dr_status status) {
    return status > DR_END && status != DR_ERR_CANCELLED && status != DR_ERR_NOMEM;
}

/* One element from a pass that is a probe: the first, or for a load the one at `cursor`. */
dr_status dr_probe_at(dr_dataset *dataset, const dr_cursor *cursor, dr_element **out, dr_error *err);
static inline dr_status dr_probe(dr_dataset *dataset, dr_element **out, dr_error *err) {
    return dr_probe_at(dataset, NULL, out, err);
}

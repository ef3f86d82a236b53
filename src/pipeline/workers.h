/* Threads that make elements ahead of their reader, and deliver them in order. Jobs are prepared one at a time, and
 * the tasks of each run in parallel, the oldest job's first. */
#pragma once

#include "pipeline/operation.h"

/* The work for one element. A job starts zeroed and is reused, so the struct that extends it can keep its memory. */
typedef struct dr_work_item {
    dr_element *element; /* The result. Any step may set it. */
    size_t tasks;
    size_t new_depth; /* Unless 0, `prepare` changes the depth to this. */
    struct dr_work_item *next;
    size_t claimed, finished, failed_task;
    bool done;
    dr_status status;
    dr_error error;     /* From here on, the members are not zeroed for reuse. */
    dr_buf input_state; /* After this job took its input. */
} dr_work_item;

/* Only the size and `prepare` are required. */
typedef struct dr_work {
    size_t job_size;
    /* Takes the next input and sets the number of tasks, or gives DR_END. */
    dr_status (*prepare)(void *context, dr_work_item *job, dr_error *err);
    /* `worker` is below the number of threads, or 0. Of several failures, the lowest task's is reported. */
    dr_status (*task)(void *context, dr_work_item *job, size_t task, size_t worker, dr_error *err);
    /* Runs once every task has succeeded. */
    dr_status (*finish)(void *context, dr_work_item *job, dr_error *err);
    /* Runs on the reader's thread when the element is handed over. */
    dr_status (*deliver)(void *context, dr_work_item *job, dr_error *err);
    void (*destroy_job)(dr_work_item *job);
    /* It only computes, so where a pass runs many such at once, the later ones get fewer threads. */
    bool shares_cores;
} dr_work;

typedef struct dr_workers {
    const dr_work *work;
    void *context;
    dr_scope *outer, *scope; /* The reader's, and the one to open the input in. */
    dr_scope own_scope;
    dr_stage *saving; /* NULL, or the stage whose `input_state` is to follow the delivered elements. */
    size_t thread_count, depth;

    pthread_t *threads;
    size_t started;
    atomic_size_t numbered;
    pthread_mutex_t lock; /* Guards all below, and the jobs' counters. */
    pthread_cond_t has_work, has_result;
    dr_work_item *first, *last, *unclaimed, *spare;
    size_t in_flight;
    bool preparing, input_ended, stopping, reader_waits;
} dr_workers;

/* At most `depth` elements are under way or ready, besides one that the reader is waiting for. Threads start at the
 * first read; with 0 of them, the reader does the work. The struct must stay where it is. */
void dr_workers_init(dr_workers *workers, const dr_work *work, void *context, dr_stage *stage, size_t threads,
                     size_t depth);
/* The depth for batches whose rows are each a slow task: enough rows for every thread, and a batch more, so that none
 * idles at the end of one. */
static inline size_t dr_depth_for_rows(size_t threads, size_t rows) { return threads ? threads / rows + 2 : 1; }
/* For a stage whose jobs each take one element of its input: opens that input, and keeps the stage's saved state
 * from running ahead with it. */
dr_status dr_workers_open_input(dr_workers *workers, dr_stage *stage, bool wants_records, dr_error *err);
dr_status dr_workers_next(dr_workers *workers, dr_element **out, dr_error *err);
/* Waits for the threads and frees the jobs. Accepts a zeroed struct. */
void dr_workers_stop(dr_workers *workers);

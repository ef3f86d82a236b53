/* prefetch: a thread reads the input ahead. */
#include "pipeline/state.h"
#include "pipeline/workers.h"

/* An automatic depth follows the elements' size. Two are enough to hide the input's time, but small ones are made
 * faster than a thread wakes, so more of those are kept. */
enum { AUTOMATIC_BYTES = 1 << 20, FEWEST = 2, MOST = 256 };

typedef struct {
    dr_dataset base;
    size_t depth;
    bool is_automatic;
} prefetch_dataset;

typedef struct {
    dr_stage base;
    dr_workers workers;
} prefetch_stage;

static dr_status read_input(void *context, dr_work_item *job, dr_error *err) {
    const dr_stage *stage = context;
    DR_TRY(dr_stage_next(stage->input, &job->element, err));
    if (((const prefetch_dataset *)stage->dataset)->is_automatic) {
        size_t fitting = AUTOMATIC_BYTES / dr_element_bytes(job->element);
        job->new_depth = DR_MIN(DR_MAX(fitting, FEWEST), MOST);
    }
    return DR_OK;
}

static dr_status prefetch_open(dr_stage *stage, dr_error *err) {
    static const dr_work work = {.job_size = sizeof(dr_work_item), .prepare = read_input};
    dr_workers *workers = &((prefetch_stage *)stage)->workers;
    size_t depth = stage->scope->pass->is_probe ? 0 : ((const prefetch_dataset *)stage->dataset)->depth;
    dr_workers_init(workers, &work, stage, stage, depth > 0, DR_MAX(depth, 1));
    return dr_workers_open_input(workers, stage, stage->wants_records, err);
}

static dr_status prefetch_next(dr_stage *stage, dr_element **out, dr_error *err) {
    return dr_workers_next(&((prefetch_stage *)stage)->workers, out, err);
}

static void prefetch_close(dr_stage *stage) { dr_workers_stop(&((prefetch_stage *)stage)->workers); }

static const dr_operation prefetch_operation = {
    .dataset_size = sizeof(prefetch_dataset),
    .stage_size = sizeof(prefetch_stage),
    .open = prefetch_open,
    .next = prefetch_next,
    .close = prefetch_close,
    .save = dr_save_input,
    .restore = dr_restore_input,
};

dr_status dr_dataset_prefetch(dr_dataset **dataset, int64_t depth, dr_error *err) {
    if (depth < DR_AUTOTUNE) return dr_fail(err, DR_ERR_ARGUMENT, "prefetch: cannot hold %" PRId64 " elements", depth);
    prefetch_dataset draft = {.base = {.operation = &prefetch_operation, .cardinality = (*dataset)->cardinality},
                              .depth = depth == DR_AUTOTUNE ? FEWEST : (size_t)depth,
                              .is_automatic = depth == DR_AUTOTUNE};
    return dr_dataset_extend(dataset, &draft.base, err);
}

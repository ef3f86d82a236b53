/* map: the caller's function on each element, on threads if asked. */
#include "pipeline/state.h"
#include "pipeline/workers.h"

typedef struct {
    dr_dataset base;
    dr_map_fn map;
    size_t threads;
} map_dataset;

typedef struct {
    dr_stage base;
    dr_workers workers;
} map_stage;

static dr_status take_input(void *stage, dr_work_item *job, dr_error *err) {
    job->tasks = 1;
    return dr_next_of_input(stage, &job->element, err);
}

static dr_status call_map(void *stage, dr_work_item *job, size_t task, size_t worker, dr_error *err) {
    (void)task;
    (void)worker;
    const map_dataset *d = (const map_dataset *)((dr_stage *)stage)->dataset;
    dr_element *input = job->element;
    job->element = NULL;
    dr_status st = d->map(d->base.closure.data, input, &job->element, err);
    dr_element_free(input);
    return dr_callback_result(st, job->element != NULL, err);
}

static dr_status map_open(dr_stage *stage, dr_error *err) {
    static const dr_work work = {.job_size = sizeof(dr_work_item), .prepare = take_input, .task = call_map};
    dr_workers *workers = &((map_stage *)stage)->workers;
    size_t threads = stage->scope->pass->is_probe ? 0 : ((const map_dataset *)stage->dataset)->threads;
    dr_workers_init(workers, &work, stage, stage, threads, threads * 2 + 1);
    return dr_workers_open_input(workers, stage, false, err);
}

static dr_status map_next(dr_stage *stage, dr_element **out, dr_error *err) {
    return dr_workers_next(&((map_stage *)stage)->workers, out, err);
}

static void map_close(dr_stage *stage) { dr_workers_stop(&((map_stage *)stage)->workers); }

static const dr_operation map_operation = {
    .dataset_size = sizeof(map_dataset),
    .stage_size = sizeof(map_stage),
    .opaque = true,
    .open = map_open,
    .next = map_next,
    .close = map_close,
    .save = dr_save_input,
    .restore = dr_restore_input,
};

dr_status dr_dataset_map(dr_dataset **dataset, dr_map_fn map, dr_closure closure, int64_t threads, dr_error *err) {
    map_dataset draft = {
        .base = {.operation = &map_operation, .cardinality = (*dataset)->cardinality, .closure = closure}, .map = map};
    if (!dr_thread_count(threads, &draft.threads))
        return dr_draft_fail(&draft.base, err, "map: cannot run on %" PRId64 " threads", threads);
    return dr_dataset_extend(dataset, &draft.base, err);
}

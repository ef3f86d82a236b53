#include "inspect/verify/verify.h"

#include "inspect/results.h"

static void on_bad_sidecar(void *faults, const char *file, const char *message) {
    dr_verify_fault_in(faults, DR_FAULT_SIDECAR, file, "%s", message);
}

static dr_status verify_store(dr_verification *run, dr_error *err) {
    dr_watch *watch = &run->job->watch;
    run->by_class = dr_arena_alloc(&run->arena, run->store->manifest.class_count + 1, sizeof *run->by_class);
    if (!run->by_class) return dr_fail_nomem(err);
    dr_watch_expect(watch, run->store->files);
    DR_TRY(dr_watch_advance(watch, 0, err));
    DR_TRY(dr_verify_sidecars(run, err));
    DR_TRY(dr_verify_shards(run, err));
    run->bytes = watch->done;
    DR_TRY(dr_watch_finish(watch, run->store->path, run->bytes, err));
    return dr_verify_accounts(run, err);
}

static dr_status verify(dr_verify_job *job, const char *path, dr_error *err) {
    dr_split_stores *splits = &job->splits;
    DR_TRY(dr_split_stores_open(splits, path, &(dr_leniency){on_bad_sidecar, &job->faults}, &job->watch, err));
    for (size_t i = 0; i < splits->unfinished.count; i++)
        on_bad_sidecar(&job->faults, splits->unfinished.items[i], DR_UNFINISHED_BUILD);
    if (!(job->runs = calloc(splits->stores.count + 1, sizeof *job->runs))) return dr_fail_nomem(err);
    for (size_t i = 0; i < splits->stores.count; i++) {
        job->runs[i] = (dr_verification){job, splits->stores.items[i]};
        DR_TRY(verify_store(&job->runs[i], err));
    }
    return dr_arena_status(&job->faults.arena, err);
}

dr_status dr_records_verify(const char *path, const dr_records_options *options, dr_style style, char **report,
                            uint64_t *fault_count, dr_error *err) {
    dr_verify_job job = {0};
    dr_buf text = {0};
    dr_status st = dr_watch_start(&job.watch, options, err);
    if (st == DR_OK) st = verify(&job, path, err);
    if (fault_count) *fault_count = job.faults.list.count;
    if (st == DR_OK) dr_verify_write(&job, style, &text);
    for (size_t i = 0; job.runs && i < job.splits.stores.count; i++) {
        dr_classes_free(&job.runs[i].classes);
        dr_arena_free(&job.runs[i].arena);
    }
    free(job.runs);
    dr_verify_faults_free(&job.faults);
    dr_split_stores_free(&job.splits);
    return dr_hand_over(st, &text, report, err);
}

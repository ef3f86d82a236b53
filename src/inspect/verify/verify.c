/* dr_records_verify(): checks each part of a frame set in turn. */
#include "inspect/verify/verify.h"

#include "inspect/results.h"
#include "inspect/scan.h"
#include "io/lookups.h"

static void on_bad_sidecar(void *faults, const char *file, const char *message) {
    dr_verify_fault_in(faults, DR_FAULT_SIDECAR, file, "%s", message);
}

static dr_status check_records(dr_verification *run, dr_error *err) {
    size_t threads = run->job->watch.options.threads, classes = run->job->set->classes.list.count;
    dr_checker *checkers = dr_arena_alloc(&run->arena, threads, sizeof *checkers);
    run->by_class = dr_arena_alloc(&run->arena, classes + 1, sizeof *run->by_class);
    for (size_t i = 0; checkers && i < threads; i++)
        checkers[i] = (dr_checker){.run = run,
                                   .stored = dr_stored_frame_make(),
                                   .frame = dr_frame_make(),
                                   .by_class = dr_arena_alloc(&run->arena, classes + 1, sizeof *run->by_class)};
    if (!checkers || run->arena.failed) return dr_fail_nomem(err);

    dr_status st = run->part->maker ? dr_verify_unwritten(run, checkers, err) : dr_verify_shards(run, checkers, err);
    for (dr_checker *checker = checkers; checker < checkers + threads; checker++) {
        for (size_t i = 0; i < DR_SEEN_COUNT; i++) run->seen[i] += checker->seen[i];
        for (size_t i = 0; i < classes; i++) run->by_class[i] += checker->by_class[i];
        dr_stored_frame_free(&checker->stored);
        dr_frame_free(&checker->frame);
    }
    return st;
}

/* A server that fails is then no fault of the sidecars'. */
static dr_status check_files(dr_verification *run, dr_status (*check)(dr_verification *, dr_error *), dr_error *err) {
    dr_lookups lookups;
    dr_lookups_begin(&lookups, dr_watch_poll(&run->job->watch));
    return dr_lookups_end(&lookups, check(run, err), err);
}

static dr_status verify_part(dr_verification *run, dr_error *err) {
    dr_watch *watch = &run->job->watch;
    dr_store_expect(run->store, watch);
    DR_TRY(dr_watch_advance(watch, 0, err));
    DR_TRY(check_files(run, dr_verify_sidecars, err));
    DR_TRY(check_records(run, err));
    DR_TRY(dr_watch_advance(watch, watch->done, err));
    if (run->part->maker) return DR_OK;
    run->bytes = watch->done;
    return check_files(run, dr_verify_accounts, err);
}

static dr_status verify(dr_verify_job *job, const char *path, dr_error *err) {
    const dr_leniency leniency = {.tell = on_bad_sidecar, .context = &job->faults};
    DR_TRY(dr_inputs_open(path, &job->watch, &leniency, true, &job->set, err));
    const dr_frameset *set = job->set;
    for (size_t i = 0; i < set->unfinished.count; i++)
        on_bad_sidecar(&job->faults, set->unfinished.items[i], DR_UNFINISHED_BUILD);
    job->runs = calloc(set->parts.count + 1, sizeof *job->runs);
    if (!job->runs) return dr_fail_nomem(err);
    uint64_t turned_images = 0;
    for (size_t i = 0; i < set->parts.count; i++) {
        job->runs[i] = (dr_verification){.job = job, .part = set->parts.items[i], .store = set->parts.items[i]->store};
        DR_TRY(verify_part(&job->runs[i], err));
        turned_images += job->runs[i].seen[DR_SEEN_TURNED];
    }
    DR_TRY(dr_inputs_warn_of_exif(job->set, &job->watch, turned_images, err));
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
    for (size_t i = 0; job.runs && i < job.set->parts.count; i++) dr_arena_free(&job.runs[i].arena);
    free(job.runs);
    dr_verify_faults_free(&job.faults);
    dr_frameset_free(job.set);
    return dr_result_return(st, &text, report, err);
}

/* The pass over a dataset's frames. The threads make and check a record each, and hand in their faults in order. */
#include "inspect/scan.h"
#include "inspect/verify/verify.h"

typedef struct {
    dr_verification *run;
    dr_checker *checkers;
    dr_verify_faults *slots;
} frame_pass;

static dr_status check_frame(void *context, size_t index, size_t worker, size_t slot, dr_error *err) {
    const frame_pass *p = context;
    dr_checker *checker = &p->checkers[worker];
    const dr_record record = {.file = p->run->store->pins, .number = index};
    checker->record = &record;
    checker->faults = &p->slots[slot];
    dr_verify_faults_clear(checker->faults);
    DR_TRY(dr_verify_record(checker, &record, true, err));
    return dr_arena_status(&checker->faults->arena, err);
}

static dr_status take_faults(void *context, size_t index, size_t slot, dr_error *err) {
    const frame_pass *p = context;
    dr_verify_job *job = p->run->job;
    for (size_t i = 0; i < p->slots[slot].list.count; i++) {
        dr_verify_fault fault = p->slots[slot].list.items[i];
        fault.has_offset = false;
        dr_verify_faults_add(&job->faults, fault);
    }
    job->watch.done = (index + 1) * DR_UNWRITTEN_RECORD_BYTES;
    return dr_arena_status(&job->faults.arena, err);
}

dr_status dr_verify_unwritten(dr_verification *run, dr_checker *checkers, dr_error *err) {
    dr_watch *watch = &run->job->watch;
    size_t threads = dr_part_threads(run->part, watch->options.threads), slot_count = dr_ordered_slots(threads);
    frame_pass p = {.run = run, .checkers = checkers, .slots = calloc(slot_count, sizeof *p.slots)};
    if (!p.slots) return dr_fail_nomem(err);
    dr_ordered_job job = {.count = (size_t)run->store->length,
                          .threads = threads,
                          .make = check_frame,
                          .take = take_faults,
                          .context = &p,
                          .poll = dr_watch_poll(watch)};
    dr_status st = dr_ordered_run(&job, err);
    for (size_t i = 0; i < slot_count; i++) dr_verify_faults_free(&p.slots[i]);
    free(p.slots);
    return st;
}

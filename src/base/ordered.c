#include "base/ordered.h"

#include "base/threads.h"

typedef struct {
    bool made;
    dr_status status;
    dr_error error;
} slot_state;

/* There is no thread for taking: whoever finishes the oldest item takes it, while its bytes are still in cache. */
typedef struct {
    const dr_ordered_job *job;
    size_t slot_count;
    slot_state *slots;
    pthread_mutex_t lock; /* Guards all below, and each slot's `made`. */
    pthread_cond_t slot_freed;
    size_t workers, started, taken;
    bool taking;
    dr_status status;
    dr_error *err;
} ordered_run;

static void stop_locked(ordered_run *run, dr_status status, const dr_error *error) {
    if (run->status != DR_OK) return;
    run->status = status;
    if (run->err) *run->err = *error;
    pthread_cond_broadcast(&run->slot_freed);
}

static void poll_unlocked(ordered_run *run, size_t worker) {
    dr_error error;
    if (worker != 0 || dr_poll_check(run->job->poll, &error) == DR_OK) return;
    pthread_mutex_lock(&run->lock);
    stop_locked(run, DR_ERR_CANCELLED, &error);
    pthread_mutex_unlock(&run->lock);
}

static void take_made_items_locked(ordered_run *run, size_t worker) {
    run->taking = true;
    while (run->status == DR_OK && run->slots[run->taken % run->slot_count].made) {
        size_t index = run->taken, number = index % run->slot_count;
        slot_state *slot = &run->slots[number];
        pthread_mutex_unlock(&run->lock);
        if (slot->status == DR_OK && run->job->take)
            slot->status = run->job->take(run->job->context, index, number, &slot->error);
        poll_unlocked(run, worker);
        pthread_mutex_lock(&run->lock);
        if (slot->status != DR_OK) stop_locked(run, slot->status, &slot->error);
        slot->made = false;
        run->taken++;
        pthread_cond_signal(&run->slot_freed);
    }
    run->taking = false;
}

static void work(ordered_run *run, size_t worker) {
    pthread_mutex_lock(&run->lock);
    while (run->status == DR_OK && run->started < run->job->count) {
        if (run->started == run->taken + run->slot_count) {
            pthread_cond_wait(&run->slot_freed, &run->lock);
            continue;
        }
        size_t index = run->started++, number = index % run->slot_count;
        slot_state *slot = &run->slots[number];
        pthread_mutex_unlock(&run->lock);
        slot->status = run->job->make(run->job->context, index, worker, number, &slot->error);
        poll_unlocked(run, worker);
        pthread_mutex_lock(&run->lock);
        slot->made = true;
        if (!run->taking) take_made_items_locked(run, worker);
    }
    pthread_cond_broadcast(&run->slot_freed); /* Nothing is left for those who wait. */
    pthread_mutex_unlock(&run->lock);
}

static void *help(void *argument) {
    ordered_run *run = argument;
    pthread_mutex_lock(&run->lock);
    size_t worker = run->workers++;
    pthread_mutex_unlock(&run->lock);
    work(run, worker);
    return NULL;
}

dr_status dr_ordered_run(const dr_ordered_job *job, dr_error *err) {
    ordered_run run = {job,
                       dr_ordered_slots(job->threads),
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .slot_freed = PTHREAD_COND_INITIALIZER,
                       .workers = 1,
                       .err = err};
    run.slots = calloc(run.slot_count, sizeof *run.slots);
    if (!run.slots) return dr_fail_nomem(err);
    pthread_t helpers[DR_MAX_THREADS];
    size_t wanted = DR_MIN(DR_MIN(job->threads, job->count), DR_MAX_THREADS), started = 0;
    /* Fewer threads than wanted still finish the work. */
    while (started + 1 < wanted && dr_thread_start(&helpers[started], help, &run, NULL) == DR_OK) started++;
    work(&run, 0);
    while (started > 0) pthread_join(helpers[--started], NULL);
    free(run.slots);
    return run.status;
}

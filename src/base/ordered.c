/* Worker threads make items in a fixed set of slots, and each stream's slots are queued in index order. */
#include "base/ordered.h"

#include "base/threads.h"

/* With this many items made and not taken, take() is a stream's bottleneck, and threads turn to another stream. */
enum { BACKLOG = 3 };

typedef struct slot {
    struct slot *next; /* In its lane, or among the free ones. */
    size_t index;
    bool made;
    dr_status status;
    dr_error error;
} slot;

/* A stream that is under way. It is free for another when it has neither slots nor items to start. */
typedef struct {
    size_t next, end; /* The items not yet started. */
    slot *oldest, *newest;
    size_t waiting; /* Made and not taken. */
    bool taking;
} lane;

/* There is no thread for taking: whoever finishes a stream's oldest item takes it, while its bytes are in cache. */
typedef struct {
    const dr_ordered_job *job;
    dr_poll poll;
    slot *slots;
    lane *lanes;
    size_t lane_count;
    pthread_mutex_t lock; /* Guards all below, the lanes, and each slot's `next` and `made`. */
    pthread_cond_t slot_freed;
    slot *free_slots; /* The last one freed comes first, as it is likeliest to be in the cache. */
    size_t workers, working, streams_opened, items_opened;
    size_t limit; /* Items from here on are given up. */
    dr_status status;
    dr_error *err;
} ordered_run;

/* The earliest failure counts, so that the message does not depend on the threads. */
static void stop_locked(ordered_run *run, size_t index, dr_status status, const dr_error *error) {
    if (index >= run->limit) return;
    run->limit = index;
    run->status = status;
    if (run->err) *run->err = *error;
    pthread_cond_broadcast(&run->slot_freed);
}

static void poll_unlocked(ordered_run *run, size_t worker) {
    dr_error error;
    if (worker != 0 || dr_poll_check(run->poll, &error) == DR_OK) return;
    pthread_mutex_lock(&run->lock);
    stop_locked(run, 0, DR_ERR_CANCELLED, &error);
    pthread_mutex_unlock(&run->lock);
}

static void take_made_items_locked(ordered_run *run, lane *from, size_t worker) {
    from->taking = true;
    while (from->oldest && from->oldest->made) {
        slot *item = from->oldest;
        if (item->index < run->limit && item->status == DR_OK && run->job->take) {
            pthread_mutex_unlock(&run->lock);
            item->status = run->job->take(run->job->context, item->index, (size_t)(item - run->slots), &item->error);
            poll_unlocked(run, worker);
            pthread_mutex_lock(&run->lock);
        }
        if (item->status != DR_OK) stop_locked(run, item->index, item->status, &item->error);
        from->waiting--;
        from->oldest = item->next;
        item->next = run->free_slots;
        run->free_slots = item;
        pthread_cond_signal(&run->slot_freed);
    }
    from->taking = false;
}

static bool has_items(const ordered_run *run, const lane *candidate) {
    return candidate->next < DR_MIN(candidate->end, run->limit);
}

static bool has_backlog(const lane *candidate) { return candidate->taking && candidate->waiting >= BACKLOG; }

static bool is_preferred(const lane *a, const lane *b) {
    return has_backlog(a) == has_backlog(b) ? a->next < b->next : !has_backlog(a);
}

/* The earliest stream without a backlog; else a new one; else the earliest. NULL if there is nothing to start. */
static lane *choose_lane_locked(ordered_run *run) {
    lane *best = NULL, *idle = NULL;
    for (lane *l = run->lanes; l < run->lanes + run->lane_count; l++) {
        if (!l->oldest && l->next == l->end) idle = l;
        if (has_items(run, l) && (!best || is_preferred(l, best))) best = l;
    }
    if ((best && !has_backlog(best)) || !idle || run->items_opened >= run->limit) return best;
    size_t end = run->job->stream_ends ? run->job->stream_ends[run->streams_opened++] : run->job->count;
    *idle = (lane){.next = run->items_opened, .end = end};
    run->items_opened = end;
    return idle;
}

static slot *start_item_locked(ordered_run *run, lane *in) {
    slot *item = run->free_slots;
    run->free_slots = item->next;
    item->next = NULL;
    item->index = in->next++;
    item->made = false;
    if (in->oldest)
        in->newest->next = item;
    else
        in->oldest = item;
    in->newest = item;
    return item;
}

/* A thread and the item that it is making. */
typedef struct {
    ordered_run *run;
    size_t worker, index;
} making;

static bool is_still_wanted(void *context) {
    const making *m = context;
    poll_unlocked(m->run, m->worker);
    pthread_mutex_lock(&m->run->lock);
    bool is_wanted = m->index < m->run->limit;
    pthread_mutex_unlock(&m->run->lock);
    return is_wanted;
}

/* The caller's thread keeps polling, since the others may be waiting for something that never comes. */
static void wait_locked(ordered_run *run, size_t worker) {
    if (worker != 0) {
        pthread_cond_wait(&run->slot_freed, &run->lock);
    } else if (!dr_cond_wait_a_while(&run->slot_freed, &run->lock)) {
        pthread_mutex_unlock(&run->lock);
        poll_unlocked(run, worker);
        pthread_mutex_lock(&run->lock);
    }
}

static void work(ordered_run *run, size_t worker) {
    making current = {.run = run, .worker = worker};
    dr_poll earlier = dr_thread_poll_set((dr_poll){.ask = is_still_wanted, .context = &current});
    pthread_mutex_lock(&run->lock);
    run->working++;
    for (;;) {
        while (!run->free_slots) wait_locked(run, worker);
        /* A lane with no items to start is idle or has a thread in it. With a lane per thread, NULL means the end. */
        lane *chosen = choose_lane_locked(run);
        if (!chosen) break;
        slot *item = start_item_locked(run, chosen);
        current.index = item->index;
        pthread_mutex_unlock(&run->lock);
        item->status =
            run->job->make(run->job->context, item->index, worker, (size_t)(item - run->slots), &item->error);
        poll_unlocked(run, worker);
        pthread_mutex_lock(&run->lock);
        item->made = true;
        chosen->waiting++;
        if (!chosen->taking) take_made_items_locked(run, chosen, worker);
    }
    pthread_cond_broadcast(&run->slot_freed); /* Nothing is left for those who wait. */
    run->working--;
    while (worker == 0 && run->working > 0) wait_locked(run, worker);
    pthread_mutex_unlock(&run->lock);
    dr_thread_poll_set(earlier);
}

static void *worker_main(void *argument) {
    ordered_run *run = argument;
    pthread_mutex_lock(&run->lock);
    size_t worker = run->workers++;
    pthread_mutex_unlock(&run->lock);
    work(run, worker);
    return NULL;
}

static void run_threads(ordered_run *run) {
    for (size_t i = dr_ordered_slots(run->job->threads); i-- > 0;) {
        run->slots[i].next = run->free_slots;
        run->free_slots = &run->slots[i];
    }
    pthread_t threads[DR_MAX_THREADS];
    size_t wanted = DR_MIN(DR_MIN(run->job->threads, run->job->count), DR_MAX_THREADS), started = 0;
    /* Fewer threads than wanted still finish the work. */
    while (started + 1 < wanted && dr_thread_start(&threads[started], worker_main, run, NULL) == DR_OK) started++;
    work(run, 0);
    while (started > 0) pthread_join(threads[--started], NULL);
}

dr_status dr_ordered_run(const dr_ordered_job *job, dr_error *err) {
    ordered_run run = {.job = job,
                       .poll = job->poll.ask ? job->poll : dr_thread_poll(),
                       .lane_count = job->stream_ends ? job->threads : 1,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .slot_freed = PTHREAD_COND_INITIALIZER,
                       .workers = 1,
                       .limit = job->count,
                       .err = err};
    run.slots = calloc(dr_ordered_slots(job->threads), sizeof *run.slots);
    run.lanes = calloc(run.lane_count, sizeof *run.lanes);
    if (run.slots && run.lanes)
        run_threads(&run);
    else
        run.status = dr_fail_nomem(err);
    free(run.slots);
    free(run.lanes);
    return run.status;
}

/* The queue of jobs between a stage's threads and its reader. */
#include "pipeline/workers.h"

#include "pipeline/state.h"

/* From this depth on, idle threads sleep until half the queue is used up, which spares a wake-up for each element. */
enum { DEEP_QUEUE = 16 };

void dr_workers_init(dr_workers *workers, const dr_work *work, void *context, dr_stage *stage, size_t threads,
                     size_t depth) {
    dr_scope *outer = stage->scope;
    stage->workers = workers;
    *workers = (dr_workers){.work = work,
                            .context = context,
                            .outer = outer,
                            .scope = threads ? &workers->own_scope : outer,
                            .own_scope = {.pass = outer->pass, .parent = outer},
                            .thread_count = threads,
                            .depth = depth,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .has_work = PTHREAD_COND_INITIALIZER,
                            .has_result = PTHREAD_COND_INITIALIZER};
}

dr_status dr_workers_open_input(dr_workers *workers, dr_stage *stage, bool wants_records, dr_error *err) {
    if (stage->dataset->saves_itself) workers->saving = stage;
    return dr_stage_open(stage->dataset->inputs[0], workers->scope, wants_records, &stage->input, err);
}

/* The static functions are called with the lock held, and let go of it while they work. */

static void complete(dr_workers *w, dr_work_item *job) {
    job->done = true;
    if (job == w->first) pthread_cond_signal(&w->has_result);
}

static void run_task(dr_workers *w, size_t worker) {
    dr_work_item *job = w->unclaimed;
    size_t task = job->claimed++;
    while (w->unclaimed && w->unclaimed->claimed == w->unclaimed->tasks) w->unclaimed = w->unclaimed->next;
    dr_error err;
    err.message[0] = 0;
    pthread_mutex_unlock(&w->lock);
    dr_status st = w->work->task(w->context, job, task, worker, &err);
    pthread_mutex_lock(&w->lock);
    if (st != DR_OK && (job->status == DR_OK || task < job->failed_task)) {
        job->status = st;
        job->failed_task = task;
        job->error = err;
    }
    job->finished++;
    if (job->finished < job->tasks) return;
    if (job->status == DR_OK && w->work->finish) {
        pthread_mutex_unlock(&w->lock);
        st = w->work->finish(w->context, job, &job->error);
        pthread_mutex_lock(&w->lock);
        job->status = st;
    }
    complete(w, job);
}

static void prepare_job(dr_workers *w) {
    dr_work_item *job = w->spare ? w->spare : calloc(1, w->work->job_size);
    if (!job) {
        w->input_ended = true; /* With no job to say why, the reader finds the queue empty. */
        pthread_cond_signal(&w->has_result);
        return;
    }
    w->spare = job->next;
    memset(job, 0, offsetof(dr_work_item, error));
    w->preparing = true;
    w->in_flight++;
    pthread_mutex_unlock(&w->lock);
    job->status = w->work->prepare(w->context, job, &job->error);
    if (w->saving) dr_stage_save(w->saving->input, &job->input_state);
    pthread_mutex_lock(&w->lock);
    w->preparing = false;
    if (job->new_depth) w->depth = job->new_depth;
    w->input_ended = job->status == DR_END || job->status == DR_ERR_CANCELLED;
    if (w->first)
        w->last->next = job;
    else
        w->first = job;
    w->last = job;
    if (job->status != DR_OK) job->tasks = 0;
    if (job->tasks == 0) complete(w, job);
    if (job->tasks > 0 && !w->unclaimed) w->unclaimed = job;
    /* This thread takes one task, which leaves one of those woken to prepare the next job. */
    for (size_t i = 0; i < DR_MIN(job->tasks, w->thread_count); i++) pthread_cond_signal(&w->has_work);
}

/* False if there is nothing to do just now. */
static bool do_some_work(dr_workers *w, size_t worker) {
    if (w->unclaimed)
        run_task(w, worker);
    else if (!w->preparing && !w->input_ended && w->in_flight < w->depth + w->reader_waits)
        prepare_job(w);
    else
        return false;
    return true;
}

static void *work_until_stopped(void *argument) {
    dr_workers *w = argument;
    size_t worker = atomic_fetch_add(&w->numbered, 1);
    dr_thread_poll_set(dr_scope_poll(w->scope));
    pthread_mutex_lock(&w->lock);
    while (!w->stopping)
        if (!do_some_work(w, worker)) pthread_cond_wait(&w->has_work, &w->lock);
    pthread_mutex_unlock(&w->lock);
    return NULL;
}

static dr_status start_threads(dr_workers *w, dr_error *err) {
    if (!w->threads) {
        w->threads = calloc(w->thread_count, sizeof *w->threads);
        if (!w->threads) return dr_fail_nomem(err);
        size_t others = w->work->shares_cores ? atomic_fetch_add(&w->outer->pass->sharing_cores, 1) : 0;
        w->thread_count = DR_MAX(w->thread_count / (1 + others / 2), 1);
    }
    dr_status st = DR_OK;
    atomic_store(&w->outer->pass->has_threads, true);
    while (st == DR_OK && w->started < w->thread_count) {
        st = dr_thread_start(&w->threads[w->started], work_until_stopped, w, err);
        if (st == DR_OK) w->started++;
    }
    return w->started ? DR_OK : st; /* Fewer threads than wanted still do the work. */
}

static dr_status wait_a_while(dr_workers *w, dr_error *err) {
    w->reader_waits = true;
    bool is_signalled = dr_cond_wait_a_while(&w->has_result, &w->lock);
    w->reader_waits = false;
    if (is_signalled) return DR_OK;
    pthread_mutex_unlock(&w->lock);
    dr_status st = dr_scope_check(w->outer, err);
    pthread_mutex_lock(&w->lock);
    return st;
}

static dr_status deliver(dr_workers *w, dr_element **out, dr_error *err) {
    dr_work_item *job = w->first;
    *out = job->element;
    job->element = NULL;
    if (job->status > DR_END) *err = job->error;
    if (job->status == DR_ERR_CANCELLED) return job->status; /* And so it stays. */
    if (w->saving) {
        dr_buf earlier = w->saving->input_state;
        w->saving->input_state = job->input_state;
        job->input_state = earlier;
    }
    if (job->status == DR_END) return job->status;
    if (job->status == DR_OK && w->work->deliver) job->status = w->work->deliver(w->context, job, err);
    w->first = job->next;
    job->next = w->spare;
    w->spare = job;
    w->in_flight--;
    if (w->depth < DEEP_QUEUE || w->in_flight <= w->depth / 2) pthread_cond_signal(&w->has_work);
    return job->status;
}

dr_status dr_workers_next(dr_workers *workers, dr_element **out, dr_error *err) {
    dr_stage *saving = workers->saving;
    if (saving && !workers->started && !saving->input_state.size) dr_stage_save(saving->input, &saving->input_state);
    if (workers->thread_count && !workers->started) DR_TRY(start_threads(workers, err));
    dr_status st = DR_OK;
    pthread_mutex_lock(&workers->lock);
    while (st == DR_OK && !(workers->first && workers->first->done)) {
        if (!workers->first && workers->input_ended)
            st = dr_fail_nomem(err);
        else if (workers->thread_count)
            st = wait_a_while(workers, err);
        else
            do_some_work(workers, 0);
    }
    if (st == DR_OK) st = deliver(workers, out, err);
    pthread_mutex_unlock(&workers->lock);
    return st;
}

static void free_jobs(const dr_work *work, dr_work_item *job) {
    for (dr_work_item *next; job; job = next) {
        next = job->next;
        dr_element_free(job->element);
        dr_buf_free(&job->input_state);
        if (work->destroy_job) work->destroy_job(job);
        free(job);
    }
}

void dr_workers_stop(dr_workers *workers) {
    if (!workers->work) return;
    atomic_store(&workers->own_scope.stopped, true);
    pthread_mutex_lock(&workers->lock);
    workers->stopping = true;
    pthread_cond_broadcast(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
    while (workers->started > 0) pthread_join(workers->threads[--workers->started], NULL);
    if (workers->threads && workers->work->shares_cores) atomic_fetch_sub(&workers->outer->pass->sharing_cores, 1);
    free(workers->threads);
    free_jobs(workers->work, workers->first);
    free_jobs(workers->work, workers->spare);
    pthread_cond_destroy(&workers->has_work);
    pthread_cond_destroy(&workers->has_result);
    pthread_mutex_destroy(&workers->lock);
    workers->work = NULL;
}

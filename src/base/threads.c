#include "base/threads.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/file.h"

/* The cgroup's quota in whole cores, or 0 without one. */
static size_t quota_cores(void) {
    dr_buf text = {0};
    size_t cores = 0;
    if (dr_file_load("/sys/fs/cgroup/cpu.max", 1 << 16, &text, NULL) == DR_OK) {
        char *rest;
        unsigned long long quota = strtoull(dr_buf_text(&text), &rest, 10), period = strtoull(rest, NULL, 10);
        if (quota && period) cores = (quota + period - 1) / period;
    }
    dr_buf_free(&text);
    return cores;
}

size_t dr_cpu_count(void) {
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    size_t cores = online > 0 ? (size_t)online : 1, quota = quota_cores();
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = (size_t)CPU_COUNT(&allowed);
#endif
    if (quota) cores = DR_MIN(cores, quota);
    return DR_MIN(cores, DR_MAX_THREADS);
}

dr_status dr_thread_start(pthread_t *thread, void *(*run)(void *), void *argument, dr_error *err) {
    sigset_t blocked, previous;
    sigfillset(&blocked);
    /* Faults stay deliverable, so that crash handlers still run. */
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int cause = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return cause ? dr_fail(err, DR_ERR_NOMEM, "cannot start a thread: %s", strerror(cause)) : DR_OK;
}

typedef struct {
    dr_task_fn task;
    void *context;
    size_t count;
    atomic_size_t next_index, next_worker;
    pthread_mutex_t lock; /* Guards the failure. */
    size_t failed_index;
    dr_error failure;
} parallel_loop;

static void *run_tasks(void *argument) {
    parallel_loop *loop = argument;
    size_t worker = atomic_fetch_add(&loop->next_worker, 1);
    dr_error err;
    for (size_t index; (index = atomic_fetch_add(&loop->next_index, 1)) < loop->count;) {
        dr_status st = loop->task(loop->context, index, worker, &err);
        if (st == DR_OK) continue;
        /* Every lower index has been handed out already, so the lowest failure is still found. */
        atomic_store(&loop->next_index, loop->count);
        pthread_mutex_lock(&loop->lock);
        if (index < loop->failed_index) loop->failed_index = index, loop->failure = err, loop->failure.status = st;
        pthread_mutex_unlock(&loop->lock);
    }
    return NULL;
}

dr_status dr_parallel_for(size_t count, size_t threads, dr_task_fn task, void *context, dr_error *err) {
    parallel_loop loop = {task, context, count, .lock = PTHREAD_MUTEX_INITIALIZER, .failed_index = SIZE_MAX};
    pthread_t helpers[DR_MAX_THREADS];
    size_t wanted = DR_MIN(DR_MIN(threads, count), DR_MAX_THREADS), started = 0;
    /* Fewer threads than wanted still finish the work. */
    while (started + 1 < wanted && dr_thread_start(&helpers[started], run_tasks, &loop, NULL) == DR_OK) started++;
    run_tasks(&loop);
    while (started > 0) pthread_join(helpers[--started], NULL);
    if (loop.failure.status != DR_OK && err) *err = loop.failure;
    return loop.failure.status;
}

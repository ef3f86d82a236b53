#include "pipeline/pass.h"

#include <time.h>
#include <unistd.h>

#include "pipeline/operation.h"

struct dr_iterator {
    dr_pass pass;
    dr_scope scope;
    dr_stage *stage;
    pid_t process;
    bool has_read;
};

static bool caller_cancels(dr_pass *pass) {
    if (!pass->options.should_cancel) return false;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    int64_t now = (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
    if (now - pass->last_poll < DR_POLL_MILLISECONDS) return false;
    pass->last_poll = now;
    return pass->options.should_cancel(pass->options.data);
}

dr_status dr_scope_check(dr_scope *scope, dr_error *err) {
    if (!scope->parent && caller_cancels(scope->pass)) atomic_store(&scope->stopped, true);
    for (const dr_scope *s = scope; s; s = s->parent)
        if (atomic_load(&s->stopped)) return dr_fail(err, DR_ERR_CANCELLED, "the iterator was cancelled");
    return DR_OK;
}

dr_status dr_pass_keep_path(dr_pass *pass, const char *path, const char **out, dr_error *err) {
    uint32_t number;
    pthread_mutex_lock(&pass->lock);
    dr_status st = dr_names_add(&pass->paths, path, &number, err);
    if (st == DR_OK) *out = pass->paths.list.items[number];
    pthread_mutex_unlock(&pass->lock);
    return st;
}

static dr_status open_iterator(dr_dataset *dataset, const dr_iterator_options *options, bool is_probe,
                               dr_iterator **out, dr_error *err) {
    *out = NULL;
    dr_iterator *it = malloc(sizeof *it);
    if (!it) return dr_fail_nomem(err);
    *it = (dr_iterator){.pass = {.is_probe = is_probe, .pool = dr_pool_new(), .lock = PTHREAD_MUTEX_INITIALIZER},
                        .scope = {&it->pass},
                        .process = getpid()};
    dr_error failure;
    dr_status st = dr_copy_options(&it->pass.options, sizeof it->pass.options, options, &failure);
    if (st == DR_OK && !it->pass.pool) st = dr_fail_nomem(&failure);
    if (st == DR_OK) st = dr_stage_open(dataset, &it->scope, false, &it->stage, &failure);
    if (st == DR_OK) *out = it;
    if (st != DR_OK) dr_iterator_free(it);
    if (st != DR_OK && err) *err = failure;
    return st;
}

dr_status dr_iterator_open(dr_dataset *dataset, const dr_iterator_options *options, dr_iterator **out, dr_error *err) {
    return open_iterator(dataset, options, false, out, err);
}

/* A child process has the threads' memory, locks included, but not the threads. */
static bool lost_its_threads(const dr_iterator *it) { return it->pass.has_threads && it->process != getpid(); }

dr_status dr_iterator_next(dr_iterator *iterator, dr_element **out, dr_error *err) {
    dr_error unwanted; /* Callbacks are promised one. */
    *out = NULL;
    if (lost_its_threads(iterator))
        return dr_fail(err, DR_ERR_ARGUMENT, "this iterator's threads belong to the parent process; make a new one");
    if (!iterator->has_read) iterator->process = getpid(), iterator->has_read = true;
    dr_status st = dr_stage_next(iterator->stage, out, err ? err : &unwanted);
    if (st == DR_END) dr_stage_close(&iterator->stage);
    if (st == DR_ERR_CANCELLED) dr_iterator_cancel(iterator);
    return st;
}

uint64_t dr_iterator_skipped(const dr_iterator *iterator) { return atomic_load(&iterator->pass.skipped); }

void dr_iterator_cancel(dr_iterator *iterator) { atomic_store(&iterator->scope.stopped, true); }

void dr_iterator_free(dr_iterator *iterator) {
    if (!iterator || lost_its_threads(iterator)) return;
    dr_iterator_cancel(iterator);
    dr_stage_close(&iterator->stage);
    dr_pool_close(iterator->pass.pool);
    dr_names_free(&iterator->pass.paths);
    free(iterator);
}

dr_status dr_probe(dr_dataset *dataset, dr_element **out, dr_error *err) {
    dr_iterator *iterator;
    DR_TRY(open_iterator(dataset, NULL, true, &iterator, err));
    dr_status st = dr_iterator_next(iterator, out, err);
    dr_iterator_free(iterator);
    return st;
}

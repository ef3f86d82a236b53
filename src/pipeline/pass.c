/* Cancellation of a pass, and the paths and warnings that it keeps for its stages. */
#include "pipeline/pass.h"

#include <time.h>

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

dr_status dr_pass_warn(dr_pass *pass, const char *text, dr_error *err) {
    uint32_t number;
    pthread_mutex_lock(&pass->lock);
    dr_status st = dr_names_add(&pass->warnings, text, &number, err);
    atomic_store(&pass->warnings_given, pass->warnings.list.count);
    pthread_mutex_unlock(&pass->lock);
    return st;
}

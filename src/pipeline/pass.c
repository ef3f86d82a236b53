/* Cancellation of a pass, and the files and warnings that it keeps for its stages. */
#include "pipeline/pass.h"

#include "base/clock.h"

static bool caller_cancels(dr_pass *pass) {
    if (!pass->options.should_cancel) return false;
    int64_t now = (int64_t)(dr_monotonic_seconds() * 1000);
    if (now - pass->last_poll < DR_POLL_MILLISECONDS) return false;
    pass->last_poll = now;
    pass->is_interrupted |= pass->options.should_cancel(pass->options.data);
    return pass->is_interrupted;
}

dr_status dr_scope_check(dr_scope *scope, dr_error *err) {
    if (!scope->parent && caller_cancels(scope->pass)) atomic_store(&scope->stopped, true);
    for (const dr_scope *s = scope; s; s = s->parent)
        if (atomic_load(&s->stopped)) return dr_fail(err, DR_ERR_CANCELLED, "the iterator was cancelled");
    return DR_OK;
}

static bool goes_on(void *scope) { return dr_scope_check(scope, NULL) == DR_OK; }

dr_poll dr_scope_poll(dr_scope *scope) { return (dr_poll){.ask = goes_on, .context = scope}; }

static dr_status keep_file_locked(dr_names *files, dr_bytes key, const dr_pin *file, const dr_pin **out,
                                  dr_error *err) {
    uint32_t number;
    DR_TRY(dr_names_add_bytes(files, key, sizeof(dr_pin), &number, err));
    dr_pin *kept = dr_name_value(files->list.items[number]);
    if (!kept->path) *kept = dr_pin_copy(file, &files->arena);
    *out = kept;
    return dr_arena_status(&files->arena, err);
}

dr_status dr_pass_keep_file(dr_pass *pass, const dr_pin *file, const dr_pin **out, dr_error *err) {
    dr_buf key = {0};
    dr_buf_append(&key, &file->stamp, sizeof file->stamp);
    dr_buf_append(&key, file->path, strlen(file->path) + 1);
    dr_buf_puts(&key, file->name);
    pthread_mutex_lock(&pass->lock);
    dr_status st = key.failed ? dr_fail_nomem(err) : keep_file_locked(&pass->files, dr_buf_bytes(&key), file, out, err);
    pthread_mutex_unlock(&pass->lock);
    dr_buf_free(&key);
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

/* Each thread's lookups. */
#include "io/lookups.h"

#include "io/remote/answers.h"

static _Thread_local dr_lookups *current;

dr_lookups *dr_current_lookups(void) { return current; }

void dr_lookups_begin(dr_lookups *lookups, dr_poll poll) {
    lookups->poll = poll;
    lookups->sites = lookups->answers = (dr_names){0};
    lookups->failure.status = DR_OK;
    if (!current) current = lookups;
}

dr_status dr_lookups_end(dr_lookups *lookups, dr_status status, dr_error *err) {
    const dr_error *failure = &current->failure;
    if (failure->status != DR_OK) status = dr_fail(err, failure->status, "%s", failure->message);
    if (current == lookups) current = NULL;
    dr_answers_free(lookups);
    return status;
}

dr_status dr_lookups_poll(dr_error *err) {
    DR_TRY(dr_thread_poll_check(err));
    return current ? dr_poll_check(current->poll, err) : DR_OK;
}

void dr_lookups_note(dr_status status, const dr_error *cause) {
    if (current && current->failure.status == DR_OK) dr_error_set(&current->failure, status, "%s", cause->message);
}

dr_status dr_open_together(const char *const *paths, size_t count, dr_status (*open)(void *data, dr_error *err),
                           void *data, dr_error *err) {
    dr_lookups lookups;
    dr_lookups_begin(&lookups, (dr_poll){0});
    for (size_t i = 0; i < count; i++) dr_expect_file(paths[i], DR_EXPECTED_HEAD_BYTES);
    dr_status st = open(data, err);
    /* Each call within has reported for itself. */
    dr_lookups_end(&lookups, DR_OK, NULL);
    return st;
}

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

dr_status dr_lookups_fail(dr_status status, const dr_error *cause, dr_error *err) {
    if (current && current->failure.status == DR_OK) dr_error_set(&current->failure, status, "%s", cause->message);
    return dr_fail(err, status, "%s", cause->message);
}

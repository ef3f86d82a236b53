/* ignore_errors: passes over failed reads, and counts them. */
#include "pipeline/operation.h"
#include "pipeline/state.h"

typedef struct {
    dr_dataset base;
    dr_notice_fn notice;
} ignore_dataset;

static dr_status ignore_next(dr_stage *stage, dr_element **out, dr_error *err) {
    const ignore_dataset *d = (const ignore_dataset *)stage->dataset;
    for (;;) {
        dr_status st = dr_stage_next(stage->input, out, err);
        if (!dr_is_skippable(st)) return st;
        atomic_fetch_add(&stage->scope->pass->skipped, 1);
        if (d->notice) d->notice(d->base.closure.data, err);
    }
}

/* Records do not pass unread, since their damage would then come to light behind this stage. */
static const dr_operation ignore_operation = {
    .dataset_size = sizeof(ignore_dataset),
    .stage_size = sizeof(dr_stage),
    .next = ignore_next,
    .save = dr_save_input,
    .restore = dr_restore_input,
};

dr_status dr_dataset_ignore_errors(dr_dataset **dataset, dr_notice_fn notice, dr_closure closure, dr_error *err) {
    ignore_dataset draft = {
        .base = {.operation = &ignore_operation, .cardinality = DR_CARDINALITY_UNKNOWN, .closure = closure},
        .notice = notice};
    return dr_dataset_extend(dataset, &draft.base, err);
}

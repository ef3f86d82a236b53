/* filter: the elements that the caller's function keeps. */
#include "pipeline/operation.h"
#include "pipeline/state.h"

typedef struct {
    dr_dataset base;
    dr_filter_fn filter;
} filter_dataset;

static dr_status filter_next(dr_stage *stage, dr_element **out, dr_error *err) {
    const filter_dataset *d = (const filter_dataset *)stage->dataset;
    for (bool keep = false; !keep;) {
        dr_element_free(*out);
        DR_TRY(dr_stage_next(stage->input, out, err));
        err->message[0] = 0;
        DR_TRY(dr_callback_result(d->filter(d->base.closure.data, *out, &keep, err), true, err));
    }
    return DR_OK;
}

static const dr_operation filter_operation = {
    .dataset_size = sizeof(filter_dataset),
    .stage_size = sizeof(dr_stage),
    .next = filter_next,
    .save = dr_save_input,
    .restore = dr_restore_input,
};

dr_status dr_dataset_filter(dr_dataset **dataset, dr_filter_fn filter, dr_closure closure, dr_error *err) {
    filter_dataset draft = {
        .base = {.operation = &filter_operation, .cardinality = DR_CARDINALITY_UNKNOWN, .closure = closure},
        .filter = filter};
    return dr_dataset_extend(dataset, &draft.base, err);
}

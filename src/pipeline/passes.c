/* Gets and sets the pass counts of all datasets in a pipeline, in depth-first order. */
#include "pipeline/operation.h"

static dr_status add_count(dr_passes *passes, int64_t count, dr_error *err) {
    int64_t *slot = DR_PUSH(passes);
    if (!slot) return dr_fail_nomem(err);
    *slot = count;
    return DR_OK;
}

dr_status dr_passes_get(const dr_dataset *dataset, dr_passes *out, dr_error *err) {
    const dr_operation *operation = dataset->operation;
    if (operation->counts_passes) DR_TRY(add_count(out, (int64_t)atomic_load(&dataset->passes), err));
    const dr_passes *kept = operation->kept_passes ? operation->kept_passes(dataset) : NULL;
    for (size_t i = 0; kept && i < kept->count; i++) DR_TRY(add_count(out, kept->items[i], err));
    for (size_t i = 0; !kept && i < dataset->input_count; i++) DR_TRY(dr_passes_get(dataset->inputs[i], out, err));
    return DR_OK;
}

const int64_t *dr_passes_set(dr_dataset *dataset, const int64_t *counts) {
    if (dataset->operation->counts_passes) atomic_store(&dataset->passes, (uint64_t)*counts++);
    for (size_t i = 0; i < dataset->input_count; i++) counts = dr_passes_set(dataset->inputs[i], counts);
    return counts;
}

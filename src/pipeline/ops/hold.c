/* hold: changes no element, and keeps something of the caller's alive as long as the dataset. */
#include "pipeline/operation.h"
#include "pipeline/state.h"

static const dr_operation hold_operation = {
    .dataset_size = sizeof(dr_dataset),
    .stage_size = sizeof(dr_stage),
    .passes_records = true,
    .next = dr_next_of_input,
    .save = dr_save_input,
    .restore = dr_restore_input,
};

dr_status dr_dataset_hold(dr_dataset **dataset, dr_closure closure, dr_error *err) {
    dr_dataset draft = {.operation = &hold_operation,
                        .cardinality = (*dataset)->cardinality,
                        .closure = closure,
                        .is_shuffle = (*dataset)->is_shuffle};
    return dr_dataset_extend(dataset, &draft, err);
}

#include "pipeline/operation.h"

static const dr_operation hold_operation = {sizeof(dr_dataset), sizeof(dr_stage), .passes_records = true,
                                            .next = dr_next_of_input};

dr_status dr_dataset_hold(dr_dataset **dataset, dr_closure closure, dr_error *err) {
    dr_dataset draft = {&hold_operation, (*dataset)->cardinality, .closure = closure,
                        .is_shuffle = (*dataset)->is_shuffle};
    return dr_dataset_extend(dataset, &draft, err);
}

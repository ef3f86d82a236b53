/* concatenate: the elements of one dataset, and then those of another. */
#include "pipeline/operation.h"
#include "tensor/spec.h"

enum { FIRST, SECOND }; /* The inputs. */

typedef struct {
    dr_stage base;
    bool in_second;
} concatenate_stage;

static dr_status concatenate_next(dr_stage *stage, dr_element **out, dr_error *err) {
    concatenate_stage *s = (concatenate_stage *)stage;
    dr_status st = dr_stage_next(stage->input, out, err);
    if (st != DR_END || s->in_second) return st;
    s->in_second = true;
    DR_TRY(dr_stage_open_input(stage, SECOND, err));
    return dr_stage_next(stage->input, out, err);
}

static dr_status concatenate_spec(const dr_dataset *dataset, dr_element *const *inputs, dr_element **out,
                                  dr_error *err) {
    (void)dataset;
    dr_status st = dr_spec_merge(inputs[FIRST], inputs[SECOND], out, err);
    return st == DR_OK ? st : dr_fail_within(err, st, "concatenate");
}

static const dr_operation concatenate_operation = {
    .dataset_size = sizeof(dr_dataset),
    .stage_size = sizeof(concatenate_stage),
    .passes_records = true,
    .spec = concatenate_spec,
    .next = concatenate_next,
};

static int64_t added(int64_t a, int64_t b) {
    int64_t total;
    if (a == DR_CARDINALITY_INFINITE || b == DR_CARDINALITY_INFINITE) return DR_CARDINALITY_INFINITE;
    return a < 0 || b < 0 || __builtin_add_overflow(a, b, &total) ? DR_CARDINALITY_UNKNOWN : total;
}

dr_status dr_dataset_concatenate(dr_dataset **dataset, dr_dataset *second, dr_error *err) {
    dr_dataset draft = {.operation = &concatenate_operation,
                        .cardinality = added((*dataset)->cardinality, second->cardinality)};
    return dr_dataset_replace(dataset, &draft, (dr_dataset *[]){*dataset, second}, 2, err);
}

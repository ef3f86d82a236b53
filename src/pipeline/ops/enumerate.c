/* enumerate: pairs each element with its number. */
#include "pipeline/operation.h"
#include "pipeline/state.h"

typedef struct {
    dr_dataset base;
    int64_t start;
} enumerate_dataset;

typedef struct {
    dr_stage base;
    int64_t reads;
} enumerate_stage;

static dr_status enumerate_next(dr_stage *stage, dr_element **out, dr_error *err) {
    enumerate_stage *s = (enumerate_stage *)stage;
    uint64_t number = (uint64_t)((const enumerate_dataset *)stage->dataset)->start + (uint64_t)s->reads;
    dr_element *scalar;
    dr_status st = dr_stage_next(stage->input, out, err);
    /* A failed read uses up its number, as it does in TensorFlow. */
    if (st != DR_END && st != DR_ERR_CANCELLED) s->reads++;
    DR_TRY(st);
    DR_TRY(dr_scalar_new(DR_INT64, &number, &scalar, err));
    return dr_element_new_tuple((dr_element *[]){scalar, *out}, 2, out, err);
}

static dr_status enumerate_spec(const dr_dataset *dataset, dr_element *const *inputs, dr_element **out, dr_error *err) {
    (void)dataset;
    dr_element *number;
    DR_TRY(dr_element_new_spec(DR_INT64, 0, NULL, &number, err));
    return dr_element_new_tuple((dr_element *[]){number, dr_element_retain(inputs[0])}, 2, out, err);
}

static void enumerate_save(const dr_stage *stage, dr_json *state) {
    dr_save_count(stage, "enumerate", ((const enumerate_stage *)stage)->reads, state);
}

static dr_status enumerate_restore(dr_stage *stage, const dr_value *state, dr_error *err) {
    return dr_restore_count(stage, "enumerate", INT64_MAX / 2, &((enumerate_stage *)stage)->reads, state, err);
}

static const dr_operation enumerate_operation = {
    .dataset_size = sizeof(enumerate_dataset),
    .stage_size = sizeof(enumerate_stage),
    .spec = enumerate_spec,
    .next = enumerate_next,
    .save = enumerate_save,
    .restore = enumerate_restore,
};

dr_status dr_dataset_enumerate(dr_dataset **dataset, int64_t start, dr_error *err) {
    enumerate_dataset draft = {
        .base = {.operation = &enumerate_operation, .cardinality = (*dataset)->cardinality, .arguments = {start}},
        .start = start};
    return dr_dataset_extend(dataset, &draft.base, err);
}

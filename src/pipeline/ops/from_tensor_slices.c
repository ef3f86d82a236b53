/* from_tensor_slices: the rows of one element, along its first axis. */
#include "pipeline/operation.h"
#include "tensor/slice.h"
#include "tensor/spec.h"

typedef struct {
    dr_dataset base;
    dr_element *whole;
} slices_dataset;

typedef struct {
    dr_stage base;
    int64_t row;
} slices_stage;

static dr_status slices_next(dr_stage *stage, dr_element **out, dr_error *err) {
    slices_stage *s = (slices_stage *)stage;
    if (s->row == stage->dataset->cardinality) return DR_END;
    return dr_row(((const slices_dataset *)stage->dataset)->whole, s->row++, out, err);
}

static void slices_destroy(dr_dataset *dataset) { dr_element_free(((slices_dataset *)dataset)->whole); }

static const dr_operation slices_operation = {
    .dataset_size = sizeof(slices_dataset),
    .stage_size = sizeof(slices_stage),
    .destroy = slices_destroy,
    .next = slices_next,
};

dr_status dr_dataset_from_tensor_slices(dr_element *element, dr_dataset **out, dr_error *err) {
    slices_dataset draft = {.base = {.operation = &slices_operation}};
    dr_element *whole_spec = NULL;
    *out = NULL;
    dr_status st = dr_row_count(element, &draft.base.cardinality, err);
    if (st == DR_OK) st = dr_spec_of(element, true, &whole_spec, err);
    if (st == DR_OK) st = dr_spec_row(whole_spec, &draft.base.spec, err);
    dr_element_free(whole_spec);
    if (st != DR_OK) return dr_fail_within(err, st, "from_tensor_slices");
    draft.whole = dr_element_retain(element);
    return dr_dataset_make(&draft.base, NULL, 0, out, err);
}

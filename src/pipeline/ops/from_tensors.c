/* from_tensors: a dataset of a single element. */
#include "pipeline/operation.h"
#include "tensor/spec.h"

typedef struct {
    dr_dataset base;
    dr_element *element;
} tensors_dataset;

typedef struct {
    dr_stage base;
    bool given;
} tensors_stage;

static dr_status tensors_next(dr_stage *stage, dr_element **out, dr_error *err) {
    tensors_stage *s = (tensors_stage *)stage;
    if (s->given) return DR_END;
    s->given = true;
    /* A copy, because the reader may write to what it gets. */
    return dr_element_copy(((const tensors_dataset *)stage->dataset)->element, out, err);
}

static void tensors_destroy(dr_dataset *dataset) { dr_element_free(((tensors_dataset *)dataset)->element); }

static const dr_operation tensors_operation = {
    .dataset_size = sizeof(tensors_dataset),
    .stage_size = sizeof(tensors_stage),
    .destroy = tensors_destroy,
    .next = tensors_next,
};

dr_status dr_dataset_from_tensors(dr_element *element, dr_dataset **out, dr_error *err) {
    tensors_dataset draft = {.base = {.operation = &tensors_operation, .cardinality = 1}};
    *out = NULL;
    DR_TRY(dr_spec_of(element, true, &draft.base.spec, err));
    draft.element = dr_element_retain(element);
    return dr_dataset_make(&draft.base, NULL, 0, out, err);
}

/* unbatch: splits each element into its rows. */
#include "pipeline/operation.h"
#include "tensor/slice.h"
#include "tensor/spec.h"

typedef struct {
    dr_stage base;
    dr_element *batch;
    int64_t row, rows;
} unbatch_stage;

static dr_status unbatch_next(dr_stage *stage, dr_element **out, dr_error *err) {
    unbatch_stage *s = (unbatch_stage *)stage;
    while (s->row >= s->rows) {
        int64_t rows;
        dr_element_free(s->batch);
        DR_TRY(dr_stage_next(stage->input, &s->batch, err));
        dr_status st = dr_row_count(s->batch, &rows, err);
        if (st != DR_OK) return dr_fail_within(err, st, "unbatch");
        s->row = 0;
        s->rows = rows;
    }
    return dr_row(s->batch, s->row++, out, err);
}

static void unbatch_close(dr_stage *stage) { dr_element_free(((unbatch_stage *)stage)->batch); }

static dr_status unbatch_spec(const dr_dataset *dataset, dr_element *const *inputs, dr_element **out, dr_error *err) {
    (void)dataset;
    dr_status st = dr_spec_row(inputs[0], out, err);
    return st == DR_OK ? st : dr_fail_within(err, st, "unbatch");
}

static const dr_operation unbatch_operation = {
    .dataset_size = sizeof(dr_dataset),
    .stage_size = sizeof(unbatch_stage),
    .spec = unbatch_spec,
    .next = unbatch_next,
    .close = unbatch_close,
};

static int64_t unbatched(const dr_dataset *input) {
    int64_t rows = -1, total;
    if (input->cardinality < 0) return input->cardinality;
    if (!input->spec || dr_row_count(input->spec, &rows, NULL) != DR_OK || rows <= 0) return DR_CARDINALITY_UNKNOWN;
    return __builtin_mul_overflow(input->cardinality, rows, &total) ? DR_CARDINALITY_UNKNOWN : total;
}

dr_status dr_dataset_unbatch(dr_dataset **dataset, dr_error *err) {
    dr_dataset draft = {.operation = &unbatch_operation, .cardinality = unbatched(*dataset)};
    return dr_dataset_extend(dataset, &draft, err);
}

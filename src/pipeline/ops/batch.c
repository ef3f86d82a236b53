/* batch and padded_batch. */
#include "pipeline/ops/batch.h"

#include "pipeline/ops/csv.h"
#include "pipeline/parse/parse.h"
#include "tensor/spec.h"

typedef struct {
    dr_dataset base;
    dr_batching batching;
    bool padded;
    dr_padding padding;
} batch_dataset;

typedef struct {
    dr_stage base;
    DR_LIST(dr_element *) rows;
} batch_stage;

static dr_status read_rows(batch_stage *s, dr_batching batching, dr_error *err) {
    while (s->rows.count < (size_t)batching.size) {
        dr_element **row = DR_PUSH(&s->rows);
        if (!row) return dr_fail_nomem(err);
        dr_status st = dr_stage_next(s->base.input, row, err);
        if (st == DR_OK) continue;
        s->rows.count--;
        return st == DR_END && dr_makes_batch(batching, s->rows.count) ? DR_OK : st;
    }
    return DR_OK;
}

static dr_status batch_next(dr_stage *stage, dr_element **out, dr_error *err) {
    batch_stage *s = (batch_stage *)stage;
    const batch_dataset *d = (const batch_dataset *)stage->dataset;
    dr_status st = read_rows(s, d->batching, err);
    if (st == DR_OK)
        st = dr_stack(s->rows.items, s->rows.count, d->padded ? &d->padding : NULL, stage->scope->pass->pool, out, err);
    dr_elements_free(s->rows.items, s->rows.count);
    s->rows.count = 0;
    return st;
}

static void batch_close(dr_stage *stage) { free(((batch_stage *)stage)->rows.items); }

static dr_status batch_spec(const dr_dataset *dataset, dr_element *const *inputs, dr_element **out, dr_error *err) {
    const batch_dataset *d = (const batch_dataset *)dataset;
    return dr_spec_stacked(inputs[0], dr_batch_rows(d->batching), d->padded ? &d->padding : NULL, out, err);
}

static void batch_destroy(dr_dataset *dataset) {
    dr_element_free(((batch_dataset *)dataset)->padding.shapes);
    dr_element_free(((batch_dataset *)dataset)->padding.values);
}

static const dr_operation batch_operation = {
    .dataset_size = sizeof(batch_dataset),
    .stage_size = sizeof(batch_stage),
    .spec = batch_spec,
    .destroy = batch_destroy,
    .next = batch_next,
    .close = batch_close,
};

const dr_batching *dr_batching_of(const dr_dataset *dataset) {
    const batch_dataset *d = (const batch_dataset *)dataset;
    return dataset->operation == &batch_operation && !d->padded ? &d->batching : NULL;
}

int64_t dr_batch_count(dr_batching batching, int64_t input_cardinality) {
    if (input_cardinality < 0) return input_cardinality;
    return input_cardinality / batching.size + (!batching.drop_remainder && input_cardinality % batching.size);
}

static dr_status add_batch(dr_dataset **dataset, batch_dataset *draft, dr_error *err) {
    if (draft->batching.size < 1)
        return dr_draft_fail(&draft->base, err, "the batch size must be at least 1, not %" PRId64,
                             draft->batching.size);
    if (!draft->padded && dr_parse_can_batch(*dataset)) return dr_parse_in_batches(dataset, draft->batching, err);
    if (!draft->padded && dr_csv_can_batch(*dataset)) return dr_csv_in_batches(dataset, draft->batching, err);
    draft->base.cardinality = dr_batch_count(draft->batching, (*dataset)->cardinality);
    return dr_dataset_extend(dataset, &draft->base, err);
}

dr_status dr_dataset_batch(dr_dataset **dataset, int64_t size, bool drop_remainder, dr_error *err) {
    batch_dataset draft = {.base = {.operation = &batch_operation},
                           .batching = {.size = size, .drop_remainder = drop_remainder}};
    return add_batch(dataset, &draft, err);
}

dr_status dr_dataset_padded_batch(dr_dataset **dataset, int64_t size, dr_element *shapes, dr_element *values,
                                  bool drop_remainder, dr_error *err) {
    batch_dataset draft = {.base = {.operation = &batch_operation},
                           .batching = {.size = size, .drop_remainder = drop_remainder},
                           .padded = true,
                           .padding = {.shapes = dr_element_retain(shapes), .values = dr_element_retain(values)}};
    return add_batch(dataset, &draft, err);
}

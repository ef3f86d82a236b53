/* Packed rows into elements, singly or in batches. */
#include "pipeline/ops/csv.h"

#include "pipeline/records.h"

typedef struct {
    dr_dataset base;
    dr_row_source *source;
    bool batched;
    dr_batching batching;
} unpack_dataset;

typedef struct {
    dr_stage base;
    dr_rows rows;
} unpack_stage;

static dr_status unpack_open(dr_stage *stage, dr_error *err) {
    DR_TRY(dr_rows_init(&((unpack_stage *)stage)->rows, &((unpack_dataset *)stage->dataset)->source->columns, err));
    return dr_stage_open(stage->dataset->inputs[0], stage->scope, true, &stage->input, err);
}

static dr_status add_row(void *rows, const dr_record *row, dr_error *err) {
    return dr_rows_add(rows, row->payload, err);
}

static dr_status unpack_next(dr_stage *stage, dr_element **out, dr_error *err) {
    dr_rows *rows = &((unpack_stage *)stage)->rows;
    const unpack_dataset *d = (const unpack_dataset *)stage->dataset;
    dr_rows_clear(rows);
    DR_TRY(dr_take_records(stage->input, (size_t)d->batching.size, add_row, rows, err));
    if (!dr_makes_batch(d->batching, rows->count)) return DR_END;
    return dr_rows_to_element(rows, d->batched, (int64_t[]){(int64_t)rows->count}, out, err);
}

static void unpack_close(dr_stage *stage) { dr_rows_free(&((unpack_stage *)stage)->rows); }

static dr_status unpack_spec(const dr_dataset *dataset, dr_element *const *inputs, dr_element **out, dr_error *err) {
    (void)inputs;
    const unpack_dataset *d = (const unpack_dataset *)dataset;
    return dr_columns_spec(&d->source->columns, d->batched, (int64_t[]){dr_batch_rows(d->batching)}, out, err);
}

static void unpack_destroy(dr_dataset *dataset) { dr_row_source_free(((unpack_dataset *)dataset)->source); }

static dr_status unpack_reapply(const dr_dataset *unpack, dr_dataset **dataset, dr_error *err) {
    return dr_unpack_rows(dataset, ((const unpack_dataset *)unpack)->source, err);
}

#define UNPACKING                                                                                                      \
    .dataset_size = sizeof(unpack_dataset), .stage_size = sizeof(unpack_stage), .spec = unpack_spec,                   \
    .destroy = unpack_destroy, .open = unpack_open, .next = unpack_next, .close = unpack_close
static const dr_operation rows_operation = {.reapply = unpack_reapply, UNPACKING};
static const dr_operation batches_operation = {UNPACKING};

dr_status dr_unpack_rows(dr_dataset **dataset, dr_row_source *source, dr_error *err) {
    unpack_dataset draft = {.base = {.operation = &rows_operation, .cardinality = (*dataset)->cardinality},
                            .source = dr_row_source_retain(source),
                            .batching = {.size = 1}};
    return dr_dataset_extend(dataset, &draft.base, err);
}

bool dr_csv_can_batch(const dr_dataset *dataset) { return dataset->operation == &rows_operation; }

dr_status dr_csv_in_batches(dr_dataset **dataset, dr_batching batching, dr_error *err) {
    unpack_dataset draft = {
        .base = {.operation = &batches_operation, .cardinality = dr_batch_count(batching, (*dataset)->cardinality)},
        .source = dr_row_source_retain(((unpack_dataset *)*dataset)->source),
        .batched = true,
        .batching = batching};
    return dr_dataset_replace(dataset, &draft.base, (*dataset)->inputs, 1, err);
}

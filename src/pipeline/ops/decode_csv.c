/* decode_csv: parses each byte string of an element as one CSV record. */
#include "pipeline/operation.h"
#include "table/packed_row.h"
#include "table/strict.h"

typedef struct {
    dr_dataset base;
    dr_row_source *source;
} decode_dataset;

typedef struct {
    dr_stage base;
    dr_rows rows;
    dr_csv_record record;
    dr_cell *cells;
    dr_buf packed;
} decode_stage;

static dr_status expect_text(const dr_element *element, dr_error *err) {
    if (element->kind == DR_ELEMENT_ARRAY && element->array.dtype == DR_BYTES) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "decode_csv takes byte strings, not %s", dr_describe(element).text);
}

static dr_status decode_spec(const dr_dataset *dataset, dr_element *const *inputs, dr_element **out, dr_error *err) {
    DR_TRY(expect_text(inputs[0], err));
    const dr_array *lines = &inputs[0]->array;
    return dr_columns_spec(&((const decode_dataset *)dataset)->source->columns, lines->rank, lines->shape, out, err);
}

static dr_status decode_open(dr_stage *stage, dr_error *err) {
    decode_stage *s = (decode_stage *)stage;
    const dr_columns *columns = &((const decode_dataset *)stage->dataset)->source->columns;
    s->cells = calloc(columns->count, sizeof *s->cells);
    if (!s->cells) return dr_fail_nomem(err);
    DR_TRY(dr_rows_init(&s->rows, columns, err));
    return dr_stage_open_input(stage, 0, err);
}

static dr_status decode(decode_stage *s, const dr_element *element, dr_element **out, dr_error *err) {
    const dr_row_source *source = ((const decode_dataset *)s->base.dataset)->source;
    const dr_array *lines = &element->array;
    DR_TRY(expect_text(element, err));
    dr_rows_clear(&s->rows);
    for (size_t i = 0; i < lines->count; i++) {
        DR_TRY(dr_strict_parse(source, ((const dr_bytes *)lines->data)[i], &s->record, s->cells, err));
        dr_buf_clear(&s->packed);
        if (!dr_row_pack(&source->columns, s->cells, &s->packed)) return dr_fail_nomem(err);
        DR_TRY(dr_rows_add(&s->rows, s->packed.data + DR_ROW_WORD, err));
    }
    return dr_rows_to_element(&s->rows, lines->rank, lines->shape, out, err);
}

static dr_status decode_next(dr_stage *stage, dr_element **out, dr_error *err) {
    dr_element *lines;
    DR_TRY(dr_stage_next(stage->input, &lines, err));
    dr_status st = decode((decode_stage *)stage, lines, out, err);
    dr_element_free(lines);
    return st;
}

static void decode_close(dr_stage *stage) {
    decode_stage *s = (decode_stage *)stage;
    dr_rows_free(&s->rows);
    dr_csv_record_free(&s->record);
    free(s->cells);
    dr_buf_free(&s->packed);
}

static void decode_destroy(dr_dataset *dataset) { dr_row_source_free(((decode_dataset *)dataset)->source); }

static const dr_operation decode_operation = {
    .dataset_size = sizeof(decode_dataset),
    .stage_size = sizeof(decode_stage),
    .spec = decode_spec,
    .destroy = decode_destroy,
    .open = decode_open,
    .next = decode_next,
    .close = decode_close,
};

dr_status dr_dataset_decode_csv(dr_dataset **dataset, const dr_element *defaults, const dr_csv_options *options,
                                dr_error *err) {
    decode_dataset draft = {.base = {.operation = &decode_operation, .cardinality = (*dataset)->cardinality}};
    dr_status st = dr_strict_source(NULL, 0, defaults, options, &draft.source, err);
    if (st == DR_OK) return dr_dataset_extend(dataset, &draft.base, err);
    dr_draft_discard(&draft.base);
    return st;
}

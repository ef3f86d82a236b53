/* The rows of CSV files, strict or guessed, singly or in batches. */
#include "pipeline/csv.h"

#include "table/strict.h"
#include "table/table.h"

typedef struct {
    dr_dataset base;
    dr_row_source *source;
    bool batched;
    dr_batching batching;
} csv_dataset;

typedef struct {
    dr_stage base;
    dr_rows rows;
    dr_row_cursor *cursors; /* They take turns as interleave's slots do. One without a path is closed. */
    size_t current, open_cursors, files_opened;
} csv_stage;

static dr_status csv_open(dr_stage *stage, dr_error *err) {
    csv_stage *s = (csv_stage *)stage;
    const dr_row_source *source = ((const csv_dataset *)stage->dataset)->source;
    s->cursors = calloc(source->cycle_length, sizeof *s->cursors);
    return s->cursors ? dr_rows_init(&s->rows, &source->columns, err) : dr_fail_nomem(err);
}

static dr_status add_row(csv_stage *s, const dr_row_source *source, dr_error *err) {
    while (s->open_cursors > 0 || s->files_opened < source->path_count) {
        dr_row_cursor *cursor = &s->cursors[s->current];
        if (!cursor->reader.path && s->files_opened < source->path_count) {
            cursor->file = s->files_opened++;
            dr_status st = source->open(source, cursor, err);
            if (st != DR_OK) dr_csv_close(&cursor->reader);
            DR_TRY(st);
            s->open_cursors++;
        }
        dr_status st = cursor->reader.path ? source->read(source, cursor, s->rows.cells, err) : DR_END;
        if (st > DR_END) return st;
        if (++s->current == source->cycle_length) s->current = 0;
        if (st == DR_OK) return dr_rows_add(&s->rows, err);
        s->open_cursors -= cursor->reader.path != NULL;
        dr_csv_close(&cursor->reader);
    }
    return DR_END;
}

static dr_status csv_next(dr_stage *stage, dr_element **out, dr_error *err) {
    csv_stage *s = (csv_stage *)stage;
    const csv_dataset *d = (const csv_dataset *)stage->dataset;
    dr_status st = DR_OK;
    dr_rows_clear(&s->rows);
    while (st == DR_OK && s->rows.count < (size_t)d->batching.size) {
        st = add_row(s, d->source, err);
        if (st == DR_OK && s->rows.count % 64 == 0) st = dr_scope_tick(stage->scope, err);
    }
    if (st > DR_END || !dr_makes_batch(d->batching, s->rows.count)) return st;
    return dr_rows_to_element(&s->rows, d->batched, (int64_t[]){(int64_t)s->rows.count}, out, err);
}

static void csv_close(dr_stage *stage) {
    csv_stage *s = (csv_stage *)stage;
    for (size_t i = 0; s->cursors && i < ((const csv_dataset *)stage->dataset)->source->cycle_length; i++)
        dr_csv_close(&s->cursors[i].reader);
    free(s->cursors);
    dr_rows_free(&s->rows);
}

static void csv_destroy(dr_dataset *dataset) { dr_row_source_free(((csv_dataset *)dataset)->source); }

static const dr_operation csv_operation = {sizeof(csv_dataset), sizeof(csv_stage), .destroy = csv_destroy,
                                           .open = csv_open,    .next = csv_next,  .close = csv_close};

/* Takes over the source, which `st` says was made or not. Without `batching` it gives single rows. */
static dr_status make(dr_status st, dr_row_source *source, const dr_batching *batching, dr_dataset **out,
                      dr_error *err) {
    csv_dataset draft = {
        {&csv_operation, DR_CARDINALITY_UNKNOWN}, source, batching != NULL, batching ? *batching : (dr_batching){1}};
    *out = NULL;
    if (st == DR_OK)
        st = dr_columns_spec(&source->columns, draft.batched, (int64_t[]){dr_batch_rows(draft.batching)},
                             &draft.base.spec, err);
    if (st == DR_OK) return dr_dataset_make(&draft.base, NULL, 0, out, err);
    dr_draft_discard(&draft.base);
    return st;
}

dr_status dr_dataset_csv(const char *const *paths, size_t count, const dr_element *defaults,
                         const dr_csv_options *options, dr_dataset **out, dr_error *err) {
    dr_row_source *source;
    dr_status st = dr_strict_source(paths, count, defaults, options, &source, err);
    return make(st, source, NULL, out, err);
}

dr_status dr_dataset_table(const char *const *paths, size_t count, const dr_table_options *options, dr_dataset **out,
                           dr_error *err) {
    dr_row_source *source;
    dr_status st = dr_table_source(paths, count, options, &source, err);
    return make(st, source, NULL, out, err);
}

bool dr_csv_can_batch(const dr_dataset *dataset) {
    return dataset->operation == &csv_operation && !((const csv_dataset *)dataset)->batched;
}

dr_status dr_csv_in_batches(dr_dataset **dataset, dr_batching batching, dr_error *err) {
    dr_dataset *fused;
    DR_TRY(make(DR_OK, dr_row_source_retain(((csv_dataset *)*dataset)->source), &batching, &fused, err));
    dr_dataset_free(*dataset);
    *dataset = fused;
    return DR_OK;
}

#include "pipeline/parse/batcher.h"

#include "tensor/spec.h"

enum {
    TASK_BYTES = 512 << 10,      /* Enough work to be worth handing to a thread. */
    READ_AHEAD_BYTES = 64 << 20, /* For all batches under way, though one always is. */
    BYTES_PER_THREAD = 8 << 20,  /* Or this much, so that many threads all find rows. */
    CACHED_BATCH_BYTES =
        2 << 20, /* Up to this size, the few batches that take turns are likely to stay in the cache. */
    SMALL_BATCH_BYTES = 1 << 20,
    SMALL_BATCH_DEPTH = 16,
};

/* Each is written to for every record, so no two may share a cache line. */
struct dr_lone_unpacker {
    dr_unpacker unpacker;
    uint8_t gap[128];
};

typedef struct {
    dr_work_item base;
    dr_block block;
    size_t rows_per_task;
    dr_element **parts; /* One per column, and then the valid flags. */
    size_t part_count;
    DR_LIST(dr_element *) cells; /* For the columns that are not direct: the rows of each, to be stacked. */
} batch_job;

static void drop_leftovers(batch_job *job) {
    dr_elements_free(job->parts, job->part_count);
    dr_elements_free(job->cells.items, job->cells.count);
    job->cells.count = 0;
}

static dr_status allocate_parts(const dr_batcher *batcher, batch_job *job, size_t rows, dr_error *err) {
    const dr_parser *parser = batcher->options.parser;
    if (!job->parts && !(job->parts = calloc(parser->count + 1, sizeof(dr_element *)))) return dr_fail_nomem(err);
    job->part_count = parser->count + 1;
    int64_t shape[DR_MAX_RANK + 1] = {(int64_t)rows};
    for (size_t i = 0; i < parser->count; i++) {
        const dr_column *column = &parser->columns[i];
        memcpy(shape + 1, column->row.shape, sizeof column->row.shape);
        if (column->is_direct)
            DR_TRY(dr_array_alloc(column->row.dtype, column->row.rank + 1, shape, batcher->workers.outer->pass->pool,
                                  &job->parts[i], err));
        for (size_t row = 0; !column->is_direct && row < rows; row++)
            if (!DR_PUSH(&job->cells)) return dr_fail_nomem(err);
    }
    return batcher->options.marks_valid ? dr_array_alloc(DR_BOOL, 1, shape, NULL, &job->parts[parser->count], err)
                                        : DR_OK;
}

static dr_status prepare_batch(void *context, dr_work_item *base, dr_error *err) {
    const dr_batcher *batcher = context;
    batch_job *job = (batch_job *)base;
    drop_leftovers(job);
    DR_TRY(batcher->options.gather(batcher->options.context, &job->block, err));
    size_t rows = job->block.records.count;
    job->rows_per_task = (rows - 1) / (job->block.bytes / TASK_BYTES + 1) + 1;
    base->tasks = (rows - 1) / job->rows_per_task + 1;
    return allocate_parts(batcher, job, rows, err);
}

/* With no unpacker, the row is blanked. */
static inline dr_status fill_row(const dr_parser *parser, batch_job *job, size_t row, dr_unpacker *unpacker,
                                 dr_error *err) {
    for (size_t i = 0, cell = row; i < parser->count; i++) {
        const dr_column *column = &parser->columns[i];
        if (column->is_direct) {
            uint8_t *data = (uint8_t *)job->parts[i]->array.data + row * column->row_bytes;
            if (unpacker)
                DR_TRY(dr_unpack_direct(unpacker, parser, i, data, err));
            else
                memset(data, 0, column->row_bytes);
            continue;
        }
        dr_element **out = &job->cells.items[cell];
        dr_elements_free(out, 1);
        DR_TRY(unpacker ? dr_unpack_column(unpacker, parser, i, out, err) : dr_blank_column(column, out, err));
        cell += job->block.records.count;
    }
    return DR_OK;
}

static dr_status unpack_row(const dr_parser *parser, batch_job *job, size_t row, dr_unpacker *unpacker, dr_error *err) {
    const dr_record *record = &job->block.records.items[row];
    DR_TRY(dr_unpack_start(unpacker, parser, record, err));
    const dr_bytes *stranger = parser->is_guess ? dr_unpack_stranger(unpacker, parser) : NULL;
    dr_status st = stranger ? dr_fail(err, DR_ERR_ARGUMENT,
                                      "feature '%.*s' is not in the first records; name the features with parse",
                                      (int)DR_MIN(stranger->size, 200), (const char *)stranger->data)
                            : fill_row(parser, job, row, unpacker, err);
    return st == DR_OK ? st : dr_record_fail(record, st, err);
}

static dr_status unpack_rows(void *context, dr_work_item *base, size_t task, size_t worker, dr_error *err) {
    const dr_batcher *batcher = context;
    const dr_parser *parser = batcher->options.parser;
    batch_job *job = (batch_job *)base;
    bool *valid = batcher->options.marks_valid ? job->parts[parser->count]->array.data : NULL;
    size_t end = DR_MIN((task + 1) * job->rows_per_task, job->block.records.count);
    for (size_t row = task * job->rows_per_task; row < end; row++) {
        bool is_lost = dr_record_is_lost(&job->block.records.items[row]);
        dr_status st =
            is_lost ? DR_ERR_CORRUPT : unpack_row(parser, job, row, &batcher->unpackers[worker].unpacker, err);
        if (valid) valid[row] = st == DR_OK;
        bool is_blank = is_lost || (batcher->options.skip_damaged && dr_is_damage(st));
        DR_TRY(is_blank ? fill_row(parser, job, row, NULL, err) : st);
    }
    return DR_OK;
}

/* Takes over the parts. */
static dr_status assemble(const dr_batcher_options *options, dr_element **parts, dr_element **out, dr_error *err) {
    const dr_parser *parser = options->parser;
    if (!options->marks_valid) return dr_parser_assemble(parser, parts, out, err);
    dr_status st = dr_element_wrap(DR_ELEMENT_DICT, parser->keys, parts, parser->count + 1, out, err);
    for (size_t i = 0; i <= parser->count; i++) parts[i] = NULL;
    return st;
}

static bool is_padded(const dr_batcher_options *options, const dr_column *column) {
    return options->pads && !(column->flags & DR_PARSE_VAR_LEN) &&
           (column->varying >= 0 || column->flags & DR_PARSE_STEPS);
}

static dr_status finish_batch(void *context, dr_work_item *base, dr_error *err) {
    const dr_batcher *batcher = context;
    const dr_parser *parser = batcher->options.parser;
    batch_job *job = (batch_job *)base;
    size_t rows = job->block.records.count;
    for (size_t i = 0, cell = 0; i < parser->count; i++) {
        const dr_column *column = &parser->columns[i];
        if (column->is_direct) continue;
        dr_padding padding = {NULL, column->default_value};
        dr_status st = dr_stack(job->cells.items + cell, rows, is_padded(&batcher->options, column) ? &padding : NULL,
                                batcher->workers.outer->pass->pool, &job->parts[i], err);
        if (st != DR_OK) return dr_fail_within(err, st, "'%s'", column->field.name);
        cell += rows;
    }
    for (size_t row = 0; batcher->options.marks_valid && row < rows - job->block.fillers; row++)
        base->skipped += !((const bool *)job->parts[parser->count]->array.data)[row];
    dr_status st = assemble(&batcher->options, job->parts, &base->element, err);
    drop_leftovers(job);
    return st;
}

static void destroy_job(dr_work_item *base) {
    batch_job *job = (batch_job *)base;
    drop_leftovers(job);
    dr_block_free(&job->block);
    free(job->parts);
    free(job->cells.items);
}

/* Of a batch's direct columns, which are all that is known in advance. */
static double batch_bytes(const dr_batcher_options *options, bool *is_all) {
    double bytes = 1;
    *is_all = true;
    for (size_t i = 0; i < options->parser->count; i++) {
        const dr_column *column = &options->parser->columns[i];
        *is_all &= column->is_direct;
        if (column->is_direct) bytes += (double)column->row_bytes * (double)options->usual_rows;
    }
    return bytes;
}

dr_status dr_batcher_open(dr_batcher *batcher, dr_batcher_options options, dr_scope *scope, dr_error *err) {
    static const dr_work work = {sizeof(batch_job), prepare_batch, unpack_rows,
                                 finish_batch,      destroy_job,   .shares_cores = true};
    if (scope->pass->is_probe) options.threads = 0;
    batcher->options = options;
    batcher->unpackers = calloc(options.threads + 1, sizeof *batcher->unpackers);
    if (!batcher->unpackers) return dr_fail_nomem(err);
    bool size_is_known;
    double bytes = batch_bytes(&options, &size_is_known);
    dr_cpu_features cpu = dr_cpu_detect();
    for (size_t i = 0; i <= options.threads; i++) {
        batcher->unpackers[i].unpacker.files = options.files;
        batcher->unpackers[i].unpacker.to_float = dr_to_float_select(cpu, bytes > CACHED_BATCH_BYTES);
        batcher->unpackers[i].unpacker.copy = bytes > CACHED_BATCH_BYTES ? dr_copy_out_select(cpu) : memcpy;
    }
    double ahead = (double)DR_MAX(READ_AHEAD_BYTES, options.threads * BYTES_PER_THREAD);
    size_t depth = size_is_known && bytes < SMALL_BATCH_BYTES ? DR_MAX(SMALL_BATCH_DEPTH, 2 * options.threads)
                                                              : DR_MIN((size_t)(ahead / bytes), options.threads);
    dr_workers_init(&batcher->workers, &work, batcher, scope, options.threads, DR_MAX(depth, 1));
    return DR_OK;
}

void dr_batcher_close(dr_batcher *batcher) {
    dr_workers_stop(&batcher->workers);
    for (size_t i = 0; batcher->unpackers && i <= batcher->options.threads; i++)
        dr_unpacker_free(&batcher->unpackers[i].unpacker);
    free(batcher->unpackers);
}

dr_status dr_batcher_spec(dr_batcher_options options, int64_t rows, dr_element **out, dr_error *err) {
    const dr_parser *parser = options.parser;
    dr_element **parts = calloc(parser->count + 1, sizeof(dr_element *));
    if (!parts) return dr_fail_nomem(err);
    dr_status st = options.marks_valid ? dr_element_new_spec(DR_BOOL, 1, &rows, &parts[parser->count], err) : DR_OK;
    for (size_t i = 0; st == DR_OK && i < parser->count; i++) {
        dr_element *row = NULL;
        st = dr_column_spec(&parser->columns[i], &row, err);
        if (st == DR_OK) st = dr_spec_stacked(row, rows, NULL, &parts[i], err);
        dr_element_free(row);
    }
    if (st == DR_OK) st = assemble(&options, parts, out, err);
    dr_elements_free(parts, parser->count + 1);
    free(parts);
    return st;
}

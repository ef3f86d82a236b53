/* Filling batches on threads: a job is one batch, and a task some of its rows. */
#include "pipeline/parse/batcher.h"

#include "tensor/spec.h"

enum {
    TASK_BYTES = 512 << 10,       /* Enough work to be worth handing to a thread. */
    READ_AHEAD_BYTES = 64 << 20,  /* For all batches under way, though one always is. */
    BYTES_PER_THREAD = 8 << 20,   /* Or this much, so that many threads all find rows. */
    CACHED_BATCH_BYTES = 2 << 20, /* Batches up to this size are likely to stay in the CPU cache. */
    SMALL_BATCH_BYTES = 1 << 20,
    SMALL_BATCH_DEPTH = 16,
};

/* Each is written to for every record, so no two may share a cache line. */
struct dr_padded_unpacker {
    dr_unpacker unpacker;
    uint8_t gap[128];
};

typedef struct {
    dr_work_item base;
    dr_block block;
    void (*free_block_context)(void *);
    size_t rows_per_task;
    atomic_uint_fast64_t skipped;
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
    if (!job->parts) job->parts = calloc(parser->count + 1, sizeof(dr_element *));
    if (!job->parts) return dr_fail_nomem(err);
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
    job->skipped = 0;
    job->free_block_context = batcher->options.free_block_context;
    DR_TRY(batcher->options.gather(batcher->options.context, &job->block, err));
    size_t rows = job->block.records.count;
    job->rows_per_task = batcher->options.has_slow_rows ? 1 : (rows - 1) / (job->block.bytes / TASK_BYTES + 1) + 1;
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

static dr_status unpack_row(const dr_batcher_options *options, batch_job *job, size_t index, dr_batch_row *row,
                            dr_error *err) {
    const dr_parser *parser = options->parser;
    if (options->start_row)
        DR_TRY(options->start_row(options->context, row, err));
    else
        DR_TRY(dr_unpack_start(row->unpacker, parser, row->record, err));
    const dr_bytes *unknown = parser->is_guess ? dr_unpack_find_unknown(row->unpacker, parser) : NULL;
    dr_status st = unknown ? dr_fail(err, DR_ERR_ARGUMENT,
                                     "feature '%.*s' is not in the first records; name the features with parse",
                                     (int)DR_MIN(unknown->size, 200), (const char *)unknown->data)
                           : fill_row(parser, job, index, row->unpacker, err);
    return st == DR_OK ? st : dr_record_fail(row->record, st, err);
}

static dr_status unpack_rows(const dr_batcher *batcher, batch_job *job, size_t task, size_t worker, dr_error *err) {
    const dr_batcher_options *options = &batcher->options;
    bool *valid = options->marks_valid ? job->parts[options->parser->count]->array.data : NULL;
    size_t rows = job->block.records.count, end = DR_MIN((task + 1) * job->rows_per_task, rows);
    dr_batch_row row = {.block = &job->block, .worker = worker, .unpacker = &batcher->unpackers[worker].unpacker};
    for (size_t index = task * job->rows_per_task; index < end; index++) {
        row.record = &job->block.records.items[index];
        bool is_lost = dr_record_is_lost(row.record);
        dr_status st = is_lost ? DR_ERR_CORRUPT : unpack_row(options, job, index, &row, err);
        if (valid) valid[index] = st == DR_OK;
        if (st == DR_OK) continue;
        if (!is_lost && !(options->skip_damaged && dr_is_damage(st)))
            return options->marks_valid ? dr_fail_load(st, err) : st;
        if (index < rows - job->block.fillers) job->skipped++;
        DR_TRY(fill_row(options->parser, job, index, NULL, err));
    }
    return DR_OK;
}

static dr_status run_task(void *context, dr_work_item *base, size_t task, size_t worker, dr_error *err) {
    const dr_batcher *batcher = context;
    dr_status st = unpack_rows(batcher, (batch_job *)base, task, worker, err);
    DR_TRY(dr_fetcher_check(&batcher->unpackers[worker].unpacker.fetcher, err));
    return st;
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
        dr_padding padding = {.values = column->default_value};
        dr_status st = dr_stack(job->cells.items + cell, rows, is_padded(&batcher->options, column) ? &padding : NULL,
                                batcher->workers.outer->pass->pool, &job->parts[i], err);
        if (st != DR_OK) return dr_fail_within(err, st, "'%s'", column->field.name);
        cell += rows;
    }
    dr_status st = assemble(&batcher->options, job->parts, &base->element, err);
    drop_leftovers(job);
    return st;
}

static dr_status deliver_batch(void *context, dr_work_item *base, dr_error *err) {
    const dr_batcher *batcher = context;
    const batch_job *job = (const batch_job *)base;
    if (job->skipped) batcher->workers.outer->pass->skipped += job->skipped;
    return batcher->options.deliver ? batcher->options.deliver(batcher->options.context, &job->block, err) : DR_OK;
}

static void destroy_job(dr_work_item *base) {
    batch_job *job = (batch_job *)base;
    if (job->block.context) job->free_block_context(job->block.context);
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

/* How many batches may be under way. */
static size_t choose_depth(const dr_batcher_options *options, double bytes, bool size_is_known) {
    size_t threads = options->threads;
    if (options->has_slow_rows) return dr_depth_for_rows(threads, (size_t)options->usual_rows);
    if (size_is_known && bytes < SMALL_BATCH_BYTES) return DR_MAX(SMALL_BATCH_DEPTH, 2 * threads);
    double ahead = (double)DR_MAX(READ_AHEAD_BYTES, threads * BYTES_PER_THREAD);
    return DR_MAX(DR_MIN((size_t)(ahead / bytes), threads), 1);
}

dr_status dr_batcher_open(dr_batcher *batcher, dr_batcher_options options, dr_stage *stage, dr_error *err) {
    static const dr_work work = {.job_size = sizeof(batch_job),
                                 .prepare = prepare_batch,
                                 .task = run_task,
                                 .finish = finish_batch,
                                 .deliver = deliver_batch,
                                 .destroy_job = destroy_job,
                                 .shares_cores = true};
    if (stage->scope->pass->is_probe) options.threads = 0;
    batcher->options = options;
    batcher->unpackers = calloc(options.threads + 1, sizeof *batcher->unpackers);
    if (!batcher->unpackers) return dr_fail_nomem(err);
    bool size_is_known;
    double bytes = batch_bytes(&options, &size_is_known);
    bool bypasses_cache = bytes > CACHED_BATCH_BYTES || options.has_slow_rows;
    dr_cpu_features cpu = dr_cpu_detect();
    for (size_t i = 0; i <= options.threads; i++) {
        dr_unpacker *unpacker = &batcher->unpackers[i].unpacker;
        unpacker->files = options.files;
        unpacker->fetcher.prefetch = options.prefetch;
        unpacker->fetcher.defers_checks = true;
        unpacker->cpu = cpu;
        unpacker->to_float = dr_to_float_select(cpu, bypasses_cache);
        unpacker->copy = bypasses_cache ? dr_copy_out_select(cpu) : memcpy;
    }
    dr_workers_init(&batcher->workers, &work, batcher, stage, options.threads,
                    choose_depth(&options, bytes, size_is_known));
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

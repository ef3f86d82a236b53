#include "load/frame_batcher.h"

#include "load/frame_maker.h"
#include "store/tensors_layout.h"
#include "tensor/stack.h"

struct dr_frame_bench {
    dr_frame_maker maker;
    dr_unpacker converter;
};

typedef struct {
    dr_work_item base;
    dr_block block;
    dr_element *parts[DR_TENSORS_MOST_FIELDS + 1]; /* One per column, with the ids last, and then the valid flags. */
    DR_LIST(dr_element *) ids;
    pthread_mutex_t lock; /* Guards the counts, and base.skipped. */
    bool has_lock;
    dr_counts counts;
} frame_job;

static void drop_leftovers(frame_job *job) {
    dr_elements_free(job->parts, DR_COUNT(job->parts));
    dr_elements_free(job->ids.items, job->ids.count);
    job->ids.count = 0;
}

static dr_status prepare_batch(void *context, dr_work_item *base, dr_error *err) {
    const dr_frame_batcher *batcher = context;
    const dr_parser *parser = batcher->options.parser;
    frame_job *job = (frame_job *)base;
    if (!job->has_lock) job->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER, job->has_lock = true;
    drop_leftovers(job);
    dr_counts_clear(&job->counts);
    DR_TRY(batcher->options.gather(batcher->options.context, &job->block, err));
    base->tasks = job->block.records.count;
    int64_t shape[DR_MAX_RANK + 1] = {(int64_t)base->tasks};
    for (size_t i = 0; i + 1 < parser->count; i++) {
        const dr_array *row = &parser->columns[i].row;
        memcpy(shape + 1, row->shape, sizeof row->shape);
        DR_TRY(
            dr_array_alloc(row->dtype, row->rank + 1, shape, batcher->workers.outer->pass->pool, &job->parts[i], err));
    }
    while (job->ids.count < base->tasks)
        if (!DR_PUSH(&job->ids)) return dr_fail_nomem(err);
    return dr_array_alloc(DR_BOOL, 1, shape, NULL, &job->parts[parser->count], err);
}

/* With no bench, the row is blanked. */
static dr_status fill_row(const dr_frame_batcher *batcher, frame_job *job, size_t row, struct dr_frame_bench *bench,
                          dr_error *err) {
    const dr_parser *parser = batcher->options.parser;
    dr_bytes values[DR_TENSORS_MOST_FIELDS] = {0};
    int32_t box_count;
    if (bench)
        dr_tensors_values(&bench->maker.frame, parser->count, &box_count, bench->maker.to_source,
                          dr_buf_bytes(&bench->maker.id), values);
    for (size_t i = 0; i + 1 < parser->count; i++) {
        size_t size = parser->columns[i].row_bytes;
        uint8_t *out = (uint8_t *)job->parts[i]->array.data + row * size;
        if (!values[i].data)
            memset(out, 0, size);
        else if (bench && i == 0)
            DR_TRY(dr_convert_values(&bench->converter, parser->columns, values[i].data, values[i].size, out, err));
        else
            memcpy(out, values[i].data, size);
    }
    ((bool *)job->parts[parser->count]->array.data)[row] = bench != NULL;
    return dr_scalar_new(DR_BYTES, &values[parser->count - 1], &job->ids.items[row], err);
}

static dr_status make_row(void *context, dr_work_item *base, size_t row, size_t worker, dr_error *err) {
    const dr_frame_batcher *batcher = context;
    frame_job *job = (frame_job *)base;
    struct dr_frame_bench *bench = &batcher->benches[worker];
    const dr_record *record = &job->block.records.items[row];
    if (row >= job->block.records.count - job->block.fillers) return fill_row(batcher, job, row, NULL, err);
    bool is_lost = dr_record_is_lost(record);
    dr_status st = is_lost ? DR_ERR_CORRUPT : dr_frame_maker_run(&bench->maker, record, job->block.epoch, err);
    if (st != DR_OK && !is_lost && !(batcher->options.skip_damaged && dr_is_damage(st))) return st;
    pthread_mutex_lock(&job->lock);
    if (st == DR_OK) dr_counts_add_frame(&job->counts, &bench->maker.frame, (dr_class_names){0});
    base->skipped += st != DR_OK;
    pthread_mutex_unlock(&job->lock);
    return fill_row(batcher, job, row, st == DR_OK && bench->maker.frame.drop == DR_KEPT ? bench : NULL, err);
}

static dr_status finish_batch(void *context, dr_work_item *base, dr_error *err) {
    const dr_parser *parser = ((const dr_frame_batcher *)context)->options.parser;
    frame_job *job = (frame_job *)base;
    DR_TRY(dr_counts_status(&job->counts, err));
    DR_TRY(dr_stack(job->ids.items, job->ids.count, NULL, NULL, &job->parts[parser->count - 1], err));
    dr_status st = dr_element_wrap(DR_ELEMENT_DICT, parser->keys, job->parts, parser->count + 1, &base->element, err);
    memset((void *)job->parts, 0, sizeof job->parts);
    base->counts = &job->counts;
    return st;
}

static void destroy_job(dr_work_item *base) {
    frame_job *job = (frame_job *)base;
    drop_leftovers(job);
    dr_block_free(&job->block);
    dr_counts_free(&job->counts);
    if (job->has_lock) pthread_mutex_destroy(&job->lock);
    free((void *)job->ids.items);
}

dr_status dr_frame_batcher_open(dr_frame_batcher *batcher, dr_batcher_options options, const dr_frame_plan *plan,
                                uint64_t seed, dr_scope *scope, dr_error *err) {
    static const dr_work work = {sizeof(frame_job), prepare_batch, make_row,
                                 finish_batch,      destroy_job,   .shares_cores = true};
    if (scope->pass->is_probe) options.threads = 0;
    batcher->options = options;
    batcher->benches = calloc(options.threads + 1, sizeof *batcher->benches);
    if (!batcher->benches) return dr_fail_nomem(err);
    /* Decoding the next frame would push this one out of the cache anyway. */
    dr_unpacker converter = {.to_float = dr_to_float_select(dr_cpu_detect(), true), .copy = memcpy};
    for (size_t i = 0; i <= options.threads; i++)
        batcher->benches[i] = (struct dr_frame_bench){dr_frame_maker_make(plan, seed, options.skip_damaged), converter};
    /* Enough rows for every thread, and a batch more, so that none idles at the end of one. */
    size_t depth = options.threads / (size_t)options.usual_rows + 2;
    dr_workers_init(&batcher->workers, &work, batcher, scope, options.threads, options.threads ? depth : 1);
    return DR_OK;
}

void dr_frame_batcher_close(dr_frame_batcher *batcher) {
    dr_workers_stop(&batcher->workers);
    for (size_t i = 0; batcher->benches && i <= batcher->options.threads; i++) {
        dr_frame_maker_free(&batcher->benches[i].maker);
        dr_unpacker_free(&batcher->benches[i].converter);
    }
    free(batcher->benches);
}

#include "pipeline/batch.h"
#include "pipeline/batcher.h"
#include "pipeline/epoch.h"
#include "pipeline/tfrecords.h"

typedef struct {
    dr_dataset base;
    dr_catalog *catalog;
    dr_parser *parser;
    dr_load_options options;
    dr_batching batching;
    dr_batcher_options batcher;
    atomic_uint_fast64_t next_epoch;
} load_dataset;

typedef struct {
    dr_stage base;
    dr_batcher batcher;
    bool started;
    uint64_t first_epoch;
    int64_t epochs_opened;
} load_stage;

static dr_status open_epoch(load_stage *s, const load_dataset *d, dr_error *err) {
    uint64_t epoch = s->first_epoch + (uint64_t)s->epochs_opened++;
    dr_dataset *records;
    dr_stage_close(&s->base.input);
    DR_TRY(d->options.shuffle ? dr_dataset_shuffled_epoch(d->catalog, d->options.seed, epoch, &records, err)
                              : dr_dataset_of_shards(d->catalog, NULL, &records, err));
    dr_status st = dr_stage_open(records, s->batcher.workers.scope, true, &s->base.input, err);
    dr_dataset_free(records);
    return st;
}

static dr_status gather_records(void *context, dr_block *block, dr_error *err) {
    load_stage *s = context;
    const load_dataset *d = (const load_dataset *)s->base.dataset;
    for (bool epoch_is_fresh = false;; epoch_is_fresh = true) {
        DR_TRY(dr_block_fill(block, s->base.input, (size_t)d->batching.size, d->options.skip_damaged, err));
        if (dr_makes_batch(d->batching, block->records.count)) return DR_OK;
        if (epoch_is_fresh || s->epochs_opened == d->options.epochs) return DR_END;
        DR_TRY(open_epoch(s, d, err));
    }
}

static dr_status load_open(dr_stage *stage, dr_error *err) {
    dr_batcher_options options = ((const load_dataset *)stage->dataset)->batcher;
    options.context = stage;
    return dr_batcher_open(&((load_stage *)stage)->batcher, options, stage->scope, err);
}

static dr_status load_next(dr_stage *stage, dr_element **out, dr_error *err) {
    load_stage *s = (load_stage *)stage;
    load_dataset *d = (load_dataset *)stage->dataset;
    /* At the first read, so that a pass that is opened and never read uses up no epochs. */
    if (!s->started)
        s->first_epoch =
            atomic_fetch_add(&d->next_epoch, stage->scope->pass->is_probe ? 0 : (uint64_t)DR_MAX(d->options.epochs, 1));
    s->started = true;
    return dr_workers_next(&s->batcher.workers, out, err);
}

static void load_close(dr_stage *stage) { dr_batcher_close(&((load_stage *)stage)->batcher); }

static void load_destroy(dr_dataset *dataset) {
    dr_catalog_free(((load_dataset *)dataset)->catalog);
    dr_parser_free(((load_dataset *)dataset)->parser);
}

static const dr_operation load_operation = {sizeof(load_dataset), sizeof(load_stage), .destroy = load_destroy,
                                            .open = load_open,    .next = load_next,  .close = load_close};

static dr_status read_options(const dr_load_options *given, dr_load_options *own, dr_error *err) {
    DR_TRY(dr_copy_options(own, sizeof *own, given, err));
    if (own->batch_size < 0)
        return dr_fail(err, DR_ERR_ARGUMENT, "load: the batch size must be at least 1, not %" PRId64, own->batch_size);
    if (own->threads < DR_AUTOTUNE)
        return dr_fail(err, DR_ERR_ARGUMENT, "load: cannot run on %" PRId64 " threads", own->threads);
    if (own->image > DR_IMAGE_UINT8)
        return dr_fail(err, DR_ERR_ARGUMENT, "load: unknown image values %" PRIu32, own->image);
    if (!own->batch_size) own->batch_size = 1;
    if (!own->epochs) own->epochs = 1;
    if (!own->threads) own->threads = DR_AUTOTUNE;
    return DR_OK;
}

static int64_t count_batches(const load_dataset *d) {
    int64_t each = dr_batch_count(d->batching, (int64_t)(d->catalog->length + d->catalog->damaged_shards)), total;
    if (d->options.epochs < 0) return each ? DR_CARDINALITY_INFINITE : 0;
    return __builtin_mul_overflow(each, d->options.epochs, &total) ? DR_CARDINALITY_UNKNOWN : total;
}

dr_status dr_dataset_load(dr_catalog *catalog, const dr_load_options *options, dr_dataset **out, dr_error *err) {
    load_dataset draft = {{&load_operation}};
    *out = NULL;
    DR_TRY(read_options(options, &draft.options, err));
    if (catalog->damage && !draft.options.skip_damaged) return dr_fail(err, DR_ERR_CORRUPT, "%s", catalog->damage);
    if (dr_schema_find(catalog->schema, dr_bytes_of(DR_VALID_KEY)))
        return dr_fail(err, DR_ERR_ARGUMENT,
                       "%s: load needs the key '" DR_VALID_KEY "', which the records use; open them",
                       catalog->store->path);
    DR_TRY(dr_parser_of_schema(catalog->schema, catalog->schema_is_guess, &draft.parser, err));
    dr_parser_convert_image(draft.parser, draft.options.image, draft.options.channels_first);
    draft.parser->keys[draft.parser->count] = DR_VALID_KEY;
    draft.catalog = dr_catalog_retain(catalog);
    draft.batching = (dr_batching){draft.options.batch_size, draft.options.drop_remainder};
    draft.base.cardinality = count_batches(&draft);
    draft.batcher =
        (dr_batcher_options){draft.parser,        .usual_rows = draft.batching.size,          .pads = true,
                             .marks_valid = true, .skip_damaged = draft.options.skip_damaged, .gather = gather_records};
    dr_thread_count(draft.options.threads, &draft.batcher.threads);
    dr_status st = dr_batcher_spec(draft.batcher, dr_batch_rows(draft.batching), &draft.base.spec, err);
    if (st == DR_OK) return dr_dataset_make(&draft.base, NULL, 0, out, err);
    dr_draft_discard(&draft.base);
    return st;
}

dr_status dr_dataset_set_epoch(dr_dataset *dataset, uint64_t epoch, dr_error *err) {
    if (dataset->operation != &load_operation) return dr_fail(err, DR_ERR_ARGUMENT, "only a load counts epochs");
    atomic_store(&((load_dataset *)dataset)->next_epoch, epoch);
    return DR_OK;
}

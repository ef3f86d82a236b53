#include "load/load.h"

#include "load/epoch.h"
#include "load/frame_batcher.h"
#include "pipeline/ops/batch.h"

/* Far beyond any use, and small enough that no position overflows. */
#define MOST_ROWS_IN_A_ROUND ((int64_t)1 << 62)

typedef struct {
    dr_dataset base;
    dr_catalog *catalog;
    dr_frame_plan *frames; /* NULL where records are batched as they are stored. */
    dr_parser *parser;
    dr_load_order order;
    dr_schedule schedule;
    dr_batcher_options batcher;
    _Atomic(dr_epoch_order *) spare_order; /* For dr_load_get(). */
} load_dataset;

typedef struct {
    dr_stage base;
    dr_batcher batcher; /* Only one of these two is opened. */
    dr_frame_batcher frame_batcher;
    dr_workers *workers;
    dr_open_files *files;
    dr_epoch_reader reader;
    dr_cursor cursor; /* Of what was gathered, which is ahead of what was delivered. */
    bool has_cursor;
} load_stage;

static dr_status gather_records(void *context, dr_block *block, dr_error *err) {
    load_stage *s = context;
    const dr_schedule *schedule = &((const load_dataset *)s->base.dataset)->schedule;
    dr_span span;
    if (!dr_schedule_next(schedule, &s->cursor, &span)) return DR_END;
    return dr_epoch_read(&s->reader, schedule, span, s->workers->scope, block, err);
}

static dr_status load_open(dr_stage *stage, dr_error *err) {
    load_stage *s = (load_stage *)stage;
    load_dataset *d = (load_dataset *)stage->dataset;
    bool is_probe = stage->scope->pass->is_probe;
    dr_batcher_options options = d->batcher;
    options.context = stage;
    if (d->order.shuffle && !d->frames && !is_probe)
        options.files = s->files = dr_open_files_new(d->catalog->shard_count);
    s->reader = (dr_epoch_reader){d->catalog, d->order.seed, d->order.shuffle, options.skip_damaged,
                                  is_probe ? &d->spare_order : NULL};
    s->workers = d->frames ? &s->frame_batcher.workers : &s->batcher.workers;
    return d->frames ? dr_frame_batcher_open(&s->frame_batcher, options, d->frames, d->order.seed, stage->scope, err)
                     : dr_batcher_open(&s->batcher, options, stage->scope, err);
}

static dr_status load_next(dr_stage *stage, dr_element **out, dr_error *err) {
    const load_stage *s = (load_stage *)stage;
    /* At the first read, so that a pass that is opened and never read uses up no epochs. */
    if (!s->has_cursor)
        dr_load_seek(stage,
                     stage->scope->pass->is_probe ? dr_load_start(stage->dataset) : dr_load_claim(stage->dataset));
    return dr_workers_next(s->workers, out, err);
}

static void load_close(dr_stage *stage) {
    load_stage *s = (load_stage *)stage;
    dr_batcher_close(&s->batcher);
    dr_frame_batcher_close(&s->frame_batcher);
    dr_epoch_close(&s->reader);
    dr_open_files_free(s->files);
}

static void load_destroy(dr_dataset *dataset) {
    load_dataset *d = (load_dataset *)dataset;
    dr_parser_free(d->parser);
    dr_frame_plan_free(d->frames);
    dr_catalog_free(d->catalog);
    free(atomic_load(&d->spare_order));
}

static const dr_operation load_operation = {sizeof(load_dataset),    sizeof(load_stage), .counts_passes = true,
                                            .destroy = load_destroy, .open = load_open,  .next = load_next,
                                            .close = load_close};

const dr_schedule *dr_load_schedule(const dr_dataset *dataset) {
    return dataset->operation == &load_operation ? &((const load_dataset *)dataset)->schedule : NULL;
}

dr_load_order dr_load_order_of(const dr_dataset *dataset) { return ((const load_dataset *)dataset)->order; }

dr_cursor dr_load_start(const dr_dataset *dataset) {
    uint64_t epoch = atomic_load(&dataset->passes);
    return (dr_cursor){epoch, epoch};
}

dr_cursor dr_load_claim(dr_dataset *dataset) {
    int64_t epochs = ((const load_dataset *)dataset)->schedule.epochs;
    uint64_t epoch = atomic_fetch_add(&dataset->passes, (uint64_t)DR_MAX(epochs, 1));
    return (dr_cursor){epoch, epoch};
}

void dr_load_seek(dr_stage *stage, dr_cursor cursor) {
    ((load_stage *)stage)->cursor = cursor;
    ((load_stage *)stage)->has_cursor = true;
}

static dr_status check_share(const char *name, int64_t index, const char *count_name, int64_t count, dr_error *err) {
    if (index >= 0 && index < count) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "load: %s must be from 0 to below %s, %" PRId64 ", not %" PRId64, name,
                   count_name, count, index);
}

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
    if (!own->world_size) own->world_size = 1;
    if (!own->worker_count) own->worker_count = 1;
    DR_TRY(check_share("rank", own->rank, "world_size", own->world_size, err));
    DR_TRY(check_share("worker", own->worker, "worker_count", own->worker_count, err));
    if (own->batch_size > MOST_ROWS_IN_A_ROUND / own->world_size / own->worker_count)
        return dr_fail(err, DR_ERR_ARGUMENT, "load: the batches of all ranks together are too large");
    return DR_OK;
}

static int64_t count_batches(const dr_schedule *schedule) {
    int64_t each = (int64_t)dr_schedule_steps_per_epoch(schedule), total;
    if (schedule->epochs < 0) return each ? DR_CARDINALITY_INFINITE : 0;
    return __builtin_mul_overflow(each, schedule->epochs, &total) ? DR_CARDINALITY_UNKNOWN : total;
}

static dr_status plan_rows(load_dataset *d, const dr_load_options *options, dr_error *err) {
    const dr_catalog *catalog = d->catalog;
    DR_TRY(dr_frame_plan_new(catalog, options->frames, &d->frames, err));
    dr_schema schema = d->frames ? d->frames->schema : catalog->schema;
    if (dr_schema_find(schema, dr_bytes_of(DR_VALID_KEY)))
        return dr_fail(err, DR_ERR_ARGUMENT,
                       "%s: load needs the key '" DR_VALID_KEY "', which the records use; open them",
                       catalog->store->path);
    DR_TRY(dr_parser_of_schema(schema, !d->frames && catalog->schema_is_guess, &d->parser, err));
    dr_parser_convert_image(d->parser, options->image, options->channels_first);
    d->parser->keys[d->parser->count] = DR_VALID_KEY;
    d->batcher =
        (dr_batcher_options){d->parser,           .usual_rows = options->batch_size,     .pads = true,
                             .marks_valid = true, .skip_damaged = options->skip_damaged, .gather = gather_records};
    dr_thread_count(options->threads, &d->batcher.threads);
    return dr_batcher_spec(d->batcher, dr_batch_rows((dr_batching){options->batch_size, options->drop_remainder}),
                           &d->base.spec, err);
}

dr_status dr_dataset_load(dr_catalog *catalog, const dr_load_options *options, dr_dataset **out, dr_error *err) {
    dr_load_options own;
    *out = NULL;
    DR_TRY(read_options(options, &own, err));
    if (catalog->damage && !own.skip_damaged) return dr_fail(err, DR_ERR_CORRUPT, "%s", catalog->damage);
    load_dataset draft = {{&load_operation}, dr_catalog_retain(catalog), .order = {0, own.seed, own.shuffle}};
    draft.schedule =
        (dr_schedule){dr_epoch_length(catalog), own.batch_size, own.rank,          own.world_size, own.worker,
                      own.worker_count,         own.epochs,     own.drop_remainder};
    draft.base.cardinality = count_batches(&draft.schedule);
    dr_status st = plan_rows(&draft, &own, err);
    if (st == DR_OK) st = dr_catalog_fingerprint(catalog, &draft.order.data, err);
    if (st == DR_OK) return dr_dataset_make(&draft.base, NULL, 0, out, err);
    dr_draft_discard(&draft.base);
    return st;
}

static dr_status expect_load(const dr_dataset *dataset, dr_error *err) {
    return dr_load_schedule(dataset) ? DR_OK : dr_fail(err, DR_ERR_ARGUMENT, "the dataset is not a load");
}

dr_status dr_dataset_set_epoch(dr_dataset *dataset, uint64_t epoch, dr_error *err) {
    DR_TRY(expect_load(dataset, err));
    atomic_store(&dataset->passes, epoch);
    return DR_OK;
}

dr_status dr_load_get(dr_dataset *dataset, uint64_t index, dr_element **out, dr_error *err) {
    *out = NULL;
    DR_TRY(expect_load(dataset, err));
    if (dataset->cardinality >= 0 && index >= (uint64_t)dataset->cardinality)
        return dr_fail(err, DR_ERR_ARGUMENT, "no batch %" PRIu64 " among %" PRId64, index, dataset->cardinality);
    dr_cursor cursor = dr_schedule_seek(&((load_dataset *)dataset)->schedule, dr_load_start(dataset).epoch, index);
    return dr_probe_at(dataset, &cursor, out, err);
}

dr_status dr_load_describe(const dr_dataset *dataset, char **json, dr_error *err) {
    const load_dataset *d = (const load_dataset *)dataset;
    dr_buf text = {0};
    dr_json writer = {&text};
    *json = NULL;
    DR_TRY(expect_load(dataset, err));
    dr_manifest described = d->frames ? dr_frame_plan_describe(d->frames) : d->catalog->store->manifest;
    dr_json_map(&writer, NULL);
    dr_json_count(&writer, "next_epoch", dr_load_start(dataset).epoch);
    dr_manifest_write_frames(&described, &writer);
    dr_json_close(&writer);
    return dr_buf_take_text(&text, json, err);
}

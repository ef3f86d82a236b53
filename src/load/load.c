/* The public calls that make a load, and ask about one. */
#include "load/load.h"

#include "pipeline/ops/batch.h"
#include "pipeline/parse/batcher.h"

/* Far beyond any use, and small enough that no position overflows. */
#define MOST_ROWS_IN_A_ROUND ((int64_t)1 << 62)

void dr_load_free(dr_load *load) {
    if (!load || atomic_fetch_sub(&load->references, 1) != 1) return;
    dr_parser_free(load->parser);
    dr_frame_plan_free(load->frames);
    dr_catalog_free(load->catalog);
    dr_warnings_free(&load->warnings);
    free(load);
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

/* `options` have been read. Only those that share out and schedule the batches count. */
static dr_status make_dataset(dr_load *load, const dr_load_options *options, dr_dataset **out, dr_error *err) {
    dr_load_dataset draft = {.base.operation = &dr_load_operation,
                             .load = load,
                             .schedule = {.length = dr_epoch_length(load->catalog),
                                          .batch_size = (uint64_t)options->batch_size,
                                          .rank = (uint64_t)options->rank,
                                          .world_size = (uint64_t)options->world_size,
                                          .worker = (uint64_t)options->worker,
                                          .worker_count = (uint64_t)options->worker_count,
                                          .epochs = options->epochs,
                                          .drop_remainder = options->drop_remainder}};
    draft.base.cardinality = count_batches(&draft.schedule);
    dr_thread_count(options->threads, &draft.threads);
    dr_batching batching = {.size = options->batch_size, .drop_remainder = options->drop_remainder};
    DR_TRY(dr_batcher_spec((dr_batcher_options){.parser = load->parser, .marks_valid = true}, dr_batch_rows(batching),
                           &draft.base.spec, err));
    load->references++;
    return dr_dataset_make(&draft.base, NULL, 0, out, err);
}

static dr_status plan_rows(dr_load *load, const dr_load_options *options, dr_error *err) {
    const dr_catalog *catalog = load->catalog;
    if (catalog->damage && !load->skip_damaged) return dr_fail(err, DR_ERR_CORRUPT, "%s", catalog->damage);
    DR_TRY(dr_frame_plan_new(catalog, options->frames, &load->frames, err));
    dr_schema schema = load->frames ? load->frames->schema : catalog->schema;
    if (dr_schema_find(schema, dr_bytes_of(DR_VALID_KEY)))
        return dr_fail(err, DR_ERR_ARGUMENT,
                       "%s: load needs the key '" DR_VALID_KEY "', which the records use; open them",
                       catalog->store->path);
    DR_TRY(dr_parser_of_schema(schema, !load->frames && catalog->schema_is_guess, &load->parser, err));
    dr_parser_convert_image(load->parser, options->image, options->channels_first);
    load->parser->keys[load->parser->count] = DR_VALID_KEY;
    return dr_catalog_fingerprint(catalog, &load->fingerprint, err);
}

dr_status dr_dataset_load(dr_catalog *catalog, const dr_load_options *options, dr_dataset **out, dr_error *err) {
    dr_load_options own;
    *out = NULL;
    DR_TRY(read_options(options, &own, err));
    dr_load *load = malloc(sizeof *load);
    if (!load) return dr_fail_nomem(err);
    *load = (dr_load){.references = 1,
                      .catalog = dr_catalog_retain(catalog),
                      .seed = own.seed,
                      .shuffle = own.shuffle,
                      .skip_damaged = own.skip_damaged};
    dr_status st = plan_rows(load, &own, err);
    if (st == DR_OK) st = make_dataset(load, &own, out, err);
    dr_load_free(load);
    return st;
}

static dr_status expect_load(const dr_dataset *dataset, dr_error *err) {
    return dataset->operation == &dr_load_operation ? DR_OK
                                                    : dr_fail(err, DR_ERR_ARGUMENT, "the dataset is not a load");
}

dr_status dr_dataset_set_epoch(dr_dataset *dataset, uint64_t epoch, dr_error *err) {
    DR_TRY(expect_load(dataset, err));
    dataset->passes = epoch;
    return DR_OK;
}

dr_status dr_load_get(dr_dataset *dataset, uint64_t index, dr_element **out, dr_error *err) {
    *out = NULL;
    DR_TRY(expect_load(dataset, err));
    if (dataset->cardinality >= 0 && index >= (uint64_t)dataset->cardinality)
        return dr_fail(err, DR_ERR_ARGUMENT, "no batch %" PRIu64 " among %" PRId64, index, dataset->cardinality);
    return dr_probe(dataset, dr_load_seek, index, out, err);
}

dr_status dr_load_describe(const dr_dataset *dataset, char **json, dr_error *err) {
    dr_buf text = {0};
    dr_json writer = {.out = &text};
    *json = NULL;
    DR_TRY(expect_load(dataset, err));
    const dr_load *load = ((const dr_load_dataset *)dataset)->load;
    dr_manifest described = load->frames ? dr_frame_plan_describe(load->frames) : load->catalog->store->manifest;
    dr_json_map(&writer, NULL);
    dr_json_count(&writer, "next_epoch", dataset->passes);
    dr_manifest_write_frames(&described, &writer);
    dr_json_close(&writer);
    return dr_buf_take_text(&text, json, err);
}

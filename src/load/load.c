/* The public calls that make a load, and ask about one. */
#include "load/load.h"

#include "convert/open.h"
#include "image/budget.h"
#include "io/lookups.h"
#include "load/aspect_order.h"
#include "load/batch_arrays.h"
#include "pipeline/ops/batch.h"
#include "pipeline/parse/batcher.h"

/* Far beyond any use, and small enough that no position overflows. */
#define MOST_ROWS_IN_A_ROUND ((int64_t)1 << 62)

void dr_load_free(dr_load *load) {
    if (!load || atomic_fetch_sub(&load->references, 1) != 1) return;
    dr_parser_free(load->parser);
    dr_picture_cache_close(&load->cache);
    dr_arena_free(&load->frames.arena);
    dr_frameset_free(load->set);
    dr_warnings_free(&load->warnings);
    free(load);
}

const char *dr_load_next_warning(dr_load *load) {
    for (size_t taken = load->set_warnings_taken; taken < load->set->warnings.count;)
        if (atomic_compare_exchange_weak(&load->set_warnings_taken, &taken, taken + 1))
            return load->set->warnings.items[taken];
    return dr_warning_take(&load->warnings);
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
    if (own->image > DR_IMAGE_NONE)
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

static size_t count_threads(const dr_load *load, const dr_load_options *options) {
    size_t threads;
    dr_thread_count(options->threads, &threads);
    for (size_t i = 0; load->frames.has_steps && i < load->set->parts.count; i++)
        threads = dr_part_threads(load->set->parts.items[i], threads);
    return threads;
}

static dr_status choose_augment(dr_load_dataset *dataset, const dr_augment_options *augment, dr_error *err) {
    dr_augment_choice *choice = malloc(sizeof *choice);
    if (!choice) return dr_fail_nomem(err);
    choice->options = *augment;
    choice->earlier = atomic_exchange(&dataset->augment, choice);
    return DR_OK;
}

/* `options` have been read. Only those that share out and schedule the batches count. */
static dr_status make_dataset(dr_load *load, const dr_load_options *options, const dr_augment_options *augment,
                              dr_dataset **out, dr_error *err) {
    dr_load_dataset draft = {.base.operation = &dr_load_operation,
                             .load = load,
                             .schedule = {.length = dr_epoch_length(load->set->catalog, &load->sampling),
                                          .batch_size = (uint64_t)options->batch_size,
                                          .rank = (uint64_t)options->rank,
                                          .world_size = (uint64_t)options->world_size,
                                          .worker = (uint64_t)options->worker,
                                          .worker_count = (uint64_t)options->worker_count,
                                          .epochs = options->epochs,
                                          .drop_remainder = options->drop_remainder}};
    draft.base.cardinality = count_batches(&draft.schedule);
    draft.threads = count_threads(load, options);
    int64_t rows = dr_batch_rows((dr_batching){.size = options->batch_size, .drop_remainder = options->drop_remainder});
    DR_TRY(load->frames.has_steps ? dr_batch_arrays_spec(&load->frames, rows, &draft.base.spec, err)
                                  : dr_batcher_spec((dr_batcher_options){.parser = load->parser, .marks_valid = true},
                                                    rows, &draft.base.spec, err));
    load->references++;
    dr_status st = choose_augment(&draft, augment, err);
    if (st == DR_OK) return dr_dataset_make(&draft.base, NULL, 0, out, err);
    dr_draft_discard(&draft.base);
    return st;
}

/* No build's summary has told the user of what a dataset loses. */
static dr_status check_dataset(dr_load *load, const dr_frameset_part *part, dr_error *err) {
    const dr_record_maker *maker = part->maker;
    const char *name = part->store->files.names[0];
    if (maker->first_fault && !load->skip_damaged) return dr_fail(err, DR_ERR_DATA, "%s", maker->first_fault);
    if (load->set->catalog->any_compressed)
        return dr_fail(err, DR_ERR_ARGUMENT,
                       "%s: a dataset cannot be loaded together with compressed records; build it first", name);
    load->any_unwritten = true;
    uint64_t frames = maker->counts.totals[DR_FRAMES_READ], unmatched = dr_group_total(&maker->counts, DR_UNMATCHED);
    if (frames == 0 && unmatched == 0) return DR_OK;
    dr_path text = dr_path_format("%s: left out are frames that the config drops (%" PRIu64
                                  ") and labels that belong to no frame (%" PRIu64 "); `detrec report` lists them",
                                  name, frames, unmatched);
    return dr_frameset_warn(load->set, text.text, err);
}

static dr_status open_set(dr_load *load, dr_listing paths, const dr_load_options *options, dr_poll poll,
                          dr_error *err) {
    dr_frameset_options opening = {.split = options->split,
                                   .wants_one_split = true,
                                   .reader.skip_payload_crc = options->skip_payload_crc != 0,
                                   .poll = poll};
    dr_thread_count(options->threads, &opening.threads);
    load->frames.image = (dr_image_form){.values = options->image, .channels_first = options->channels_first};
    DR_TRY(dr_frame_plan_start(&load->frames, options->frames, &opening, err));
    if (options->max_record_bytes) opening.limits.record_bytes = (int64_t)DR_MIN(options->max_record_bytes, INT64_MAX);
    opening.reader.max_record_bytes = (uint64_t)opening.limits.record_bytes;
    DR_TRY(dr_frameset_open(paths, &opening, &load->set, err));

    dr_frameset *set = load->set;
    for (size_t i = 0; i < set->parts.count; i++) dr_store_expect_fingerprint(set->parts.items[i]->store);
    DR_TRY(dr_frameset_index(set, err));
    if (set->catalog->damage && !load->skip_damaged)
        return dr_fail_load(dr_fail(err, DR_ERR_CORRUPT, "%s", set->catalog->damage), err);
    for (size_t i = 0; i < set->parts.count; i++)
        if (set->parts.items[i]->maker) DR_TRY(check_dataset(load, set->parts.items[i], err));
    /* Training on the rest would hide that part of the data is missing. */
    for (size_t i = 0; i < set->unfinished.count; i++)
        DR_TRY(dr_frameset_warn(set, dr_path_format("%s: " DR_UNFINISHED_BUILD, set->unfinished.items[i]).text, err));
    return dr_frame_plan_finish(&load->frames, set, err);
}

static dr_status plan_stored_rows(dr_load *load, const dr_load_options *options, dr_error *err) {
    const dr_catalog *catalog = load->set->catalog;
    if (dr_schema_find(catalog->schema, dr_bytes_of(DR_VALID_KEY)))
        return dr_fail(err, DR_ERR_ARGUMENT,
                       "%s: load needs the key '" DR_VALID_KEY "', which the records use; open them", load->set->path);
    DR_TRY(dr_parser_of_schema(catalog->schema, catalog->schema_is_guess, &load->parser, err));
    dr_parser_convert_image(load->parser, options->image, options->channels_first);
    load->parser->keys[load->parser->count] = DR_VALID_KEY;
    return DR_OK;
}

static dr_status plan_rows(dr_load *load, const dr_load_options *options, dr_error *err) {
    const dr_frame_plan *plan = &load->frames;
    if (!plan->has_steps) DR_TRY(plan_stored_rows(load, options, err));
    size_t threads = DR_MAX(count_threads(load, options), 1);
    DR_TRY(dr_sampling_make(&load->frames, load->set, threads, &load->sampling, err));
    if (plan->sizing.rule == DR_SIZE_RECT) DR_TRY(dr_aspect_order(load, threads, &load->aspect_order, err));
    DR_TRY(dr_picture_cache_open(&load->cache, load->set->catalog->length, plan->cache_bytes, err));
    DR_TRY(dr_frameset_class_ids(load->set, &load->class_ids, &load->class_ids_warning, err));
    return dr_frameset_fingerprint(load->set, &load->fingerprint, err);
}

static dr_status open_load(dr_listing paths, const dr_load_options *options, dr_dataset **out, dr_error *err) {
    dr_error unwanted;
    DR_TRY(dr_budget_check(err));
    dr_load *load = malloc(sizeof *load);
    if (!load) return dr_fail_nomem(err);
    *load = (dr_load){
        .references = 1, .seed = options->seed, .shuffle = options->shuffle, .skip_damaged = options->skip_damaged};
    dr_canceller canceller = {.should_cancel = options->should_cancel, .data = options->context};
    if (!err) err = &unwanted;
    dr_lookups lookups;
    dr_lookups_begin(&lookups, dr_poll_of(&canceller));
    dr_status st = open_set(load, paths, options, dr_poll_of(&canceller), err);
    if (st == DR_OK) st = plan_rows(load, options, err);
    st = dr_lookups_end(&lookups, st, err);
    if (st == DR_OK) st = make_dataset(load, options, &load->frames.augment, out, err);
    dr_load_free(load);
    return st;
}

dr_status dr_load_open(const char *const *paths, size_t path_count, const dr_load_options *options, dr_dataset **out,
                       dr_error *err) {
    dr_load_options own;
    *out = NULL;
    DR_TRY(read_options(options, &own, err));
    return open_load((dr_listing){.names = (const char **)paths, .count = path_count}, &own, out, err);
}

static dr_load *load_of(const dr_dataset *dataset) { return ((const dr_load_dataset *)dataset)->load; }

dr_status dr_dataset_load(dr_catalog *catalog, const dr_load_options *options, dr_dataset **out, dr_error *err) {
    dr_load_options own;
    const char *path = catalog->store->path;
    *out = NULL;
    DR_TRY(read_options(options, &own, err));
    own.max_record_bytes = catalog->options.max_record_bytes;
    own.skip_payload_crc = catalog->options.skip_payload_crc;
    DR_TRY(open_load((dr_listing){.names = &path, .count = 1}, &own, out, err));
    const dr_catalog *now = load_of(*out)->set->catalog;
    if (own.split || (now->length == catalog->length && now->shard_count == catalog->shard_count)) return DR_OK;
    dr_dataset_free(*out);
    *out = NULL;
    return dr_fail(err, DR_ERR_CONFLICT, "%s: has changed since its catalog was opened", path);
}

static dr_status expect_load(const dr_dataset *dataset, dr_error *err) {
    return dataset->operation == &dr_load_operation ? DR_OK
                                                    : dr_fail(err, DR_ERR_ARGUMENT, "the dataset is not a load");
}

dr_status dr_load_share(const dr_dataset *dataset, const dr_load_options *options, dr_dataset **out, dr_error *err) {
    dr_load_options own;
    *out = NULL;
    DR_TRY(expect_load(dataset, err));
    DR_TRY(read_options(options, &own, err));
    return make_dataset(load_of(dataset), &own, &((const dr_load_dataset *)dataset)->augment->options, out, err);
}

const dr_field *dr_load_schema(const dr_dataset *dataset, size_t *count) {
    *count = 0;
    return expect_load(dataset, NULL) == DR_OK ? dr_catalog_schema(load_of(dataset)->set->catalog, count) : NULL;
}

const char *dr_load_take_warning(dr_dataset *dataset) {
    return expect_load(dataset, NULL) == DR_OK ? dr_load_next_warning(load_of(dataset)) : NULL;
}

dr_status dr_dataset_set_epoch(dr_dataset *dataset, uint64_t epoch, dr_error *err) {
    DR_TRY(expect_load(dataset, err));
    dataset->passes = epoch;
    return DR_OK;
}

dr_status dr_load_set_augment(dr_dataset *dataset, const char *json, dr_error *err) {
    dr_augment_options augment;
    DR_TRY(expect_load(dataset, err));
    const dr_load *load = load_of(dataset);
    DR_TRY(dr_frame_plan_read_augment(&load->frames, load->set, json, &augment, err ? err : &(dr_error){0}));
    return choose_augment((dr_load_dataset *)dataset, &augment, err);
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
    const dr_load *load = load_of(dataset);
    dr_manifest described = dr_frame_plan_describe(&load->frames, load->set);
    dr_json_map(&writer, NULL);
    dr_json_count(&writer, "next_epoch", dataset->passes);
    dr_manifest_write_frames(&described, &writer);
    if (described.classes) dr_json_ints(&writer, "class_ids", load->class_ids, described.class_count);
    if (load->class_ids_warning) dr_json_text(&writer, "class_ids_warning", load->class_ids_warning);
    if (load->frames.has_steps) dr_image_form_describe(&load->frames.image, &writer);
    dr_json_bool(&writer, "own_sizes", load->frames.sizing.rule == DR_SIZE_BY_SIDES);
    dr_json_bool(&writer, "centres", load->frames.sizing.centres);
    if (load->frames.fields.schema.has[DR_MASKS]) dr_json_int(&writer, "mask_stride", load->frames.fields.mask_stride);
    if (load->frames.lists_boxes) dr_json_text(&writer, "boxes", dr_box_form_name(load->frames.box_form));
    dr_json_close(&writer);
    return dr_buf_take_text(&text, json, err);
}

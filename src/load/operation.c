/* A load as a source of the pipeline: one pass over its batches, and the place that a saved state holds. */
#include "load/frame_batches.h"
#include "load/made_rows.h"
#include "load/read_ahead.h"
#include "pipeline/state.h"

#define STATE_KIND "load"

typedef struct {
    dr_stage base;
    /* Frames go through the first, and records that are batched as they are stored through the other two. */
    dr_frame_batches frames;
    dr_batcher batcher;
    dr_made_rows rows;
    dr_epoch_reader reader;
    dr_read_ahead ahead;
    /* The threads gather ahead of what was delivered. Neither is set until the pass has its epoch. */
    dr_cursor gathered, delivered;
    bool has_epoch;
} load_stage;

static dr_load_dataset *dataset_of(const dr_stage *stage) { return (dr_load_dataset *)stage->dataset; }

static dr_cursor start_of(uint64_t epoch) { return (dr_cursor){.first_epoch = epoch, .epoch = epoch}; }

static uint64_t epochs_in_a_pass(const dr_load_dataset *d) { return (uint64_t)DR_MAX(d->schedule.epochs, 1); }

static void move_to(load_stage *s, dr_cursor cursor) {
    s->gathered = s->delivered = cursor;
    s->has_epoch = true;
}

void dr_load_seek(dr_stage *stage, uint64_t batch) {
    move_to((load_stage *)stage, dr_schedule_seek(&dataset_of(stage)->schedule, stage->dataset->passes, batch));
}

static dr_status gather_step(void *context, dr_block *block, dr_span *span, dr_error *err) {
    load_stage *s = context;
    const dr_schedule *schedule = &dataset_of(&s->base)->schedule;
    dr_cursor before = s->gathered;
    if (!dr_schedule_next(schedule, &s->gathered, span)) return DR_END;
    DR_TRY(dr_read_ahead_plan(&s->ahead, before, err));
    return dr_epoch_read(&s->reader, schedule, *span, s->base.workers->scope, block, err);
}

static dr_status gather_stored(void *context, dr_block *block, dr_error *err) {
    if (((load_stage *)context)->rows.readers) DR_TRY(dr_made_rows_start_batch(block, err));
    return gather_step(context, block, &(dr_span){0}, err);
}

static dr_status start_row(void *context, dr_batch_row *row, dr_error *err) {
    return dr_made_rows_start_row(&((load_stage *)context)->rows, row, err);
}

static dr_status deliver(void *context, const dr_block *block, dr_error *err) {
    return dr_made_rows_deliver(block, ((dr_stage *)context)->scope->pass, err);
}

static dr_status open_stored(load_stage *s, dr_error *err) {
    dr_load_dataset *d = dataset_of(&s->base);
    dr_load *load = d->load;
    bool is_probe = s->base.scope->pass->is_probe;
    DR_TRY(dr_read_ahead_open(&s->ahead, d, &load->frames.augment, &s->reader, is_probe, err));
    dr_batcher_options options = {.parser = load->parser,
                                  .prefetch = s->ahead.prefetch,
                                  .threads = is_probe ? 0 : d->threads,
                                  .usual_rows = (int64_t)d->schedule.batch_size,
                                  .pads = true,
                                  .marks_valid = true,
                                  .skip_damaged = load->skip_damaged,
                                  .context = s,
                                  .gather = gather_stored};
    if (load->any_unwritten) {
        options.has_slow_rows = true;
        options.start_row = start_row;
        options.deliver = deliver;
        options.free_block_context = dr_made_rows_free_batch;
        DR_TRY(dr_made_rows_open(&s->rows, load, options.threads, s->ahead.prefetch, err));
    } else if (load->shuffle && !is_probe) {
        options.files = dr_open_files_new(load->set->catalog->shard_count);
    }
    return dr_batcher_open(&s->batcher, options, &s->base, err);
}

static dr_status open_frames(load_stage *s, dr_error *err) {
    dr_load_dataset *d = dataset_of(&s->base);
    const dr_augment_options *augment = &d->augment->options;
    DR_TRY(dr_read_ahead_open(&s->ahead, d, augment, &s->reader, s->base.scope->pass->is_probe, err));
    s->frames = (dr_frame_batches){.dataset = d,
                                   .augment = augment,
                                   .epoch = &s->reader,
                                   .prefetch = s->ahead.prefetch,
                                   .context = s,
                                   .gather = gather_step};
    return dr_frame_batches_open(&s->frames, &s->base, err);
}

static dr_status load_open(dr_stage *stage, dr_error *err) {
    load_stage *s = (load_stage *)stage;
    dr_load_dataset *d = dataset_of(stage);
    s->reader = (dr_epoch_reader){.catalog = d->load->set->catalog,
                                  .sampling = &d->load->sampling,
                                  .seed = d->load->seed,
                                  .shuffle = d->load->shuffle,
                                  .skip_damaged = d->load->skip_damaged,
                                  .fixed_order = d->load->aspect_order,
                                  .spare = stage->scope->pass->is_probe ? &d->spare_order : NULL};
    return d->load->frames.has_steps ? DR_OK : open_stored(s, err);
}

static dr_status load_next(dr_stage *stage, dr_element **out, dr_error *err) {
    load_stage *s = (load_stage *)stage;
    dr_load_dataset *d = dataset_of(stage);
    dr_pass *pass = stage->scope->pass;
    /* Only now, so that a pass that is opened and never read takes no augmentation and uses up no epochs. */
    if (!stage->workers) DR_TRY(open_frames(s, err));
    if (!s->has_epoch)
        move_to(s, start_of(atomic_fetch_add(&d->base.passes, pass->is_probe ? 0 : epochs_in_a_pass(d))));
    dr_status st = dr_workers_next(stage->workers, out, err);
    if (st != DR_END && st != DR_ERR_CANCELLED) {
        dr_schedule_next(&d->schedule, &s->delivered, &(dr_span){0});
        dr_read_ahead_advance(&s->ahead);
    }
    while (st == DR_OK && !pass->is_probe) {
        const char *warning = dr_load_next_warning(d->load);
        if (!warning) break;
        st = dr_pass_warn(pass, warning, err);
    }
    return st;
}

static void load_save(const dr_stage *stage, dr_json *state) {
    const load_stage *s = (const load_stage *)stage;
    const dr_load *load = dataset_of(stage)->load;
    dr_cursor cursor = s->has_epoch ? s->delivered : start_of(stage->dataset->passes);
    dr_json_text(state, "kind", STATE_KIND);
    dr_state_write_hex(state, "data", load->fingerprint);
    dr_state_write_hex(state, "seed", load->seed);
    dr_json_bool(state, "shuffle", load->shuffle);
    if (load->aspect_order) dr_json_bool(state, "rect", true);
    if (load->sampling.fingerprint) dr_state_write_hex(state, "sampling", load->sampling.fingerprint);
    dr_json_count(state, "first_epoch", cursor.first_epoch);
    dr_json_count(state, "epoch", cursor.epoch);
    dr_json_count(state, "position", cursor.position);
}

/* Fails unless a position means the same record as it did when the state was saved. */
static dr_status check_order(const dr_load *load, const dr_value *state, dr_error *err) {
    uint64_t data, seed, sampling = 0;
    DR_TRY(dr_state_expect_kind(state, STATE_KIND, err));
    DR_TRY(dr_state_read_hex(state, "data", &data, err));
    DR_TRY(dr_state_read_hex(state, "seed", &seed, err));
    if (data != load->fingerprint) return dr_fail(err, DR_ERR_ARGUMENT, "the state is from other data");
    if (seed != load->seed)
        return dr_fail(err, DR_ERR_ARGUMENT, "the state is from seed %" PRId64 ", not %" PRId64, (int64_t)seed,
                       (int64_t)load->seed);
    if (dr_value_get(state, "sampling")) DR_TRY(dr_state_read_hex(state, "sampling", &sampling, err));
    if (sampling != load->sampling.fingerprint)
        return dr_fail(err, DR_ERR_ARGUMENT, "the state is from a load with another `tile`, `balance` or `weights`");
    if (!dr_value_get(state, "rect") != !load->aspect_order)
        return dr_fail(err, DR_ERR_ARGUMENT, "the state is from a load %s rect",
                       load->aspect_order ? "without" : "with");
    if (dr_streq(dr_value_text_of(state, "shuffle"), load->shuffle ? "true" : "false")) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "the state is from a load %s shuffle", load->shuffle ? "without" : "with");
}

static dr_status load_restore(dr_stage *stage, const dr_value *state, dr_error *err) {
    dr_load_dataset *d = dataset_of(stage);
    dr_cursor cursor;
    DR_TRY(check_order(d->load, state, err));
    DR_TRY(dr_value_member_count(state, "first_epoch", &cursor.first_epoch, err));
    DR_TRY(dr_value_member_count(state, "epoch", &cursor.epoch, err));
    DR_TRY(dr_value_member_count(state, "position", &cursor.position, err));
    if (cursor.position > d->schedule.length || cursor.epoch < cursor.first_epoch ||
        (d->schedule.epochs > 0 && cursor.epoch - cursor.first_epoch >= epochs_in_a_pass(d)))
        return dr_fail(err, DR_ERR_ARGUMENT, "the state lies beyond the records or the epochs of this load");
    d->base.passes = cursor.first_epoch + epochs_in_a_pass(d);
    move_to((load_stage *)stage, cursor);
    return DR_OK;
}

static void load_close(dr_stage *stage) {
    load_stage *s = (load_stage *)stage;
    dr_batcher_close(&s->batcher);
    dr_frame_batches_close(&s->frames);
    dr_made_rows_close(&s->rows);
    dr_epoch_close(&s->reader);
    dr_read_ahead_close(&s->ahead);
    dr_open_files_free(s->batcher.options.files);
}

static void load_destroy(dr_dataset *dataset) {
    dr_load_dataset *d = (dr_load_dataset *)dataset;
    dr_load_free(d->load);
    free(d->spare_order);
    for (dr_augment_choice *choice = d->augment, *earlier; choice; choice = earlier) {
        earlier = choice->earlier;
        free(choice);
    }
}

const dr_operation dr_load_operation = {.dataset_size = sizeof(dr_load_dataset),
                                        .stage_size = sizeof(load_stage),
                                        .counts_passes = true,
                                        .destroy = load_destroy,
                                        .open = load_open,
                                        .next = load_next,
                                        .save = load_save,
                                        .restore = load_restore,
                                        .close = load_close};

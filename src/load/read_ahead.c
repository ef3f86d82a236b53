/* A record that is not planned is still read, only without the head start, so this changes no result. */
#include "load/read_ahead.h"

#include "load/partners.h"

/* Rows that the cache has take no room in the plan, so only this ends it. */
enum { MOST_ROWS_AHEAD = 1 << 16 };

dr_status dr_read_ahead_open(dr_read_ahead *ahead, const dr_load_dataset *dataset, const dr_augment_options *augment,
                             const dr_epoch_reader *epoch, bool is_probe, dr_error *err) {
    if (ahead->shared) return DR_OK; /* The stage tries again after a failure to start. */
    if (!epoch->catalog->any_remote || epoch->catalog->any_compressed) return DR_OK;
    *ahead = (dr_read_ahead){.dataset = dataset, .augment = augment, .is_probe = is_probe, .epoch = *epoch};
    ahead->shared = calloc((size_t)augment->recipe.window + 1, sizeof *ahead->shared);
    return ahead->shared ? dr_prefetch_new(&ahead->prefetch, err) : dr_fail_nomem(err);
}

void dr_read_ahead_close(dr_read_ahead *ahead) {
    dr_prefetch_free(ahead->prefetch);
    dr_epoch_close(&ahead->epoch);
    free(ahead->shared);
}

static dr_status plan_record(dr_read_ahead *ahead, uint64_t index, dr_error *err) {
    if (dr_picture_cached(ahead->dataset->load, index, &ahead->augment->recipe)) return DR_OK;
    dr_record record = dr_catalog_record(ahead->epoch.catalog, index);
    return dr_prefetch_add(ahead->prefetch, &record, ahead->planned_steps, err);
}

static dr_status plan_shared_pictures(dr_read_ahead *ahead, uint64_t position, dr_random random, dr_error *err) {
    const dr_recipe *recipe = &ahead->augment->recipe;
    uint64_t world_size = ahead->dataset->schedule.world_size, positions[DR_MOST_TILES];
    size_t count = dr_partners_draw(recipe, &ahead->epoch, position, world_size, &random, &(dr_tiles){0}, positions);
    for (size_t i = 0; i < count; i++) {
        uint64_t *place = &ahead->shared[positions[i] / world_size % (uint64_t)recipe->window];
        if (*place == positions[i] + 1) continue;
        *place = positions[i] + 1;
        DR_TRY(plan_record(ahead, dr_epoch_sample(&ahead->epoch, positions[i]).record, err));
    }
    return DR_OK;
}

static dr_status plan_row(dr_read_ahead *ahead, uint64_t position, dr_error *err) {
    const dr_load *load = ahead->dataset->load;
    dr_sample sample = dr_epoch_sample(&ahead->epoch, position);
    dr_random random = dr_row_random(&ahead->epoch, sample.item);
    if (ahead->augment->recipe.window) return plan_shared_pictures(ahead, position, random, err);
    DR_TRY(plan_record(ahead, sample.record, err));
    if (ahead->augment->mosaic == 0) return DR_OK;
    const int64_t size[] = {(int64_t)load->frames.sizing.size[0], (int64_t)load->frames.sizing.size[1]};
    size_t tiles = dr_augment_draw(ahead->augment, size, &random).tile_count;
    for (size_t i = 1; i < tiles; i++)
        DR_TRY(
            plan_record(ahead, dr_sampling_pick(&load->sampling, ahead->epoch.catalog->length, &random).record, err));
    return DR_OK;
}

static dr_status plan_step(dr_read_ahead *ahead, dr_span span, dr_error *err) {
    const dr_schedule *schedule = &ahead->dataset->schedule;
    uint64_t end = DR_MIN(span.end, dr_epoch_items(ahead->epoch.catalog, ahead->epoch.sampling));
    if (ahead->epoch.epoch != span.epoch)
        memset(ahead->shared, 0, (size_t)ahead->augment->recipe.window * sizeof *ahead->shared);
    DR_TRY(dr_epoch_open(&ahead->epoch, span.epoch, NULL, err));
    for (uint64_t at = span.start + schedule->rank; at < end; at += schedule->world_size)
        DR_TRY(plan_row(ahead, at, err));
    return DR_OK;
}

static bool wants_another_step(const dr_read_ahead *ahead, uint64_t epoch) {
    if (ahead->planned_steps < ahead->gathered_steps) return true;
    /* The cache may have those records by then. */
    if (ahead->dataset->load->cache.count && ahead->cursor.epoch > epoch) return false;
    uint64_t rows_ahead = (ahead->planned_steps - ahead->gathered_steps) * ahead->dataset->schedule.batch_size;
    return !ahead->is_probe && rows_ahead < MOST_ROWS_AHEAD && dr_prefetch_has_room(ahead->prefetch);
}

dr_status dr_read_ahead_plan(dr_read_ahead *ahead, dr_cursor next, dr_error *err) {
    if (!ahead->prefetch) return DR_OK;
    if (ahead->gathered_steps++ == 0) ahead->cursor = next;
    bool has_ended = false;
    while (wants_another_step(ahead, next.epoch)) {
        dr_span span;
        has_ended = !dr_schedule_next(&ahead->dataset->schedule, &ahead->cursor, &span);
        if (has_ended) break;
        dr_status st = plan_step(ahead, span, err);
        ahead->planned_steps++;
        DR_TRY(st);
    }
    /* That leaves the order for the probe's own reader. */
    if (ahead->is_probe) dr_epoch_close(&ahead->epoch);
    dr_prefetch_start(ahead->prefetch, has_ended || ahead->is_probe);
    return DR_OK;
}

void dr_read_ahead_advance(dr_read_ahead *ahead) {
    if (ahead->prefetch) dr_prefetch_expire(ahead->prefetch, ++ahead->delivered_steps);
}

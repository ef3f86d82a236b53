/* Each piece has a rate. It comes that many whole times, and the fractions are drawn systematically, so that all epochs
 * are equally long and each path has its share in every one. */
#include "load/sampling.h"

#include <xxhash.h>

#include "load/label_scan.h"
#include "text/keys.h"

/* ---- Tiles and classes */

typedef struct {
    const dr_frame_plan *plan;
    double *first_pieces;   /* NULL without tiles. */
    dr_names classes;       /* Each with a class_use. */
    DR_LIST(uint32_t) held; /* The classes of each frame in turn. */
    size_t *held_ends;      /* NULL without `balance`. */
} census;

typedef struct {
    size_t frames, last_frame; /* The second counts from 1. */
} class_use;

static dr_status count_windows(const census *c, const dr_stored_frame *frame, size_t *out, dr_error *err) {
    *out = 1;
    if (!frame || !frame->size[0] || !frame->size[1]) return DR_OK;
    dr_status st = dr_tiling_count(&c->plan->frame.tiling, dr_rect_of_size(frame->size), out, err);
    if (st != DR_OK) dr_stored_frame_blame(frame, err);
    return dr_as_bad_argument(st, err);
}

static dr_status note_classes(census *c, size_t index, const dr_stored_frame *frame, dr_error *err) {
    for (size_t i = 0; frame && i < frame->record.boxes.count; i++) {
        const uint32_t *own = &frame->record.boxes.items[i].source_class;
        uint32_t number;
        DR_TRY(dr_names_add_bytes(&c->classes, (dr_bytes){(const uint8_t *)own, sizeof *own}, sizeof(class_use),
                                  &number, err));
        class_use *use = dr_name_value(c->classes.list.items[number]);
        if (use->last_frame == index + 1) continue;
        *use = (class_use){.frames = use->frames + 1, .last_frame = index + 1};
        uint32_t *slot = DR_PUSH(&c->held);
        if (!slot) return dr_fail_nomem(err);
        *slot = number;
    }
    c->held_ends[index] = c->held.count;
    return DR_OK;
}

static dr_status note_frame(void *context, size_t index, const dr_stored_frame *frame, dr_error *err) {
    census *c = context;
    size_t windows;
    if (c->first_pieces) {
        DR_TRY(count_windows(c, frame, &windows, err));
        c->first_pieces[index + 1] = c->first_pieces[index] + (double)windows;
    }
    return c->held_ends ? note_classes(c, index, frame, err) : DR_OK;
}

/* ---- Rates */

static size_t first_piece_of(const dr_sampling *sampling, size_t record) {
    return sampling->first_pieces ? (size_t)sampling->first_pieces[record] : record;
}

/* A picture's repeat factor is that of its rarest class. */
static void set_repeat_factors(const census *c, double threshold, const dr_sampling *sampling, double *rates) {
    for (size_t record = 0, i = 0; record < sampling->record_count; record++) {
        double factor = 1;
        for (; c->held_ends && i < c->held_ends[record]; i++) {
            const class_use *use = dr_name_value(c->classes.list.items[c->held.items[i]]);
            factor = fmax(factor, sqrt(threshold * (double)sampling->record_count / (double)use->frames));
        }
        for (size_t piece = first_piece_of(sampling, record); piece < first_piece_of(sampling, record + 1); piece++)
            rates[piece] = factor;
    }
}

static double sum_of(const double *values, size_t first, size_t end) {
    double sum = 0;
    for (size_t i = first; i < end; i++) sum += values[i];
    return sum;
}

static dr_status apply_weights(const dr_value *list, const dr_sampling *sampling, double *weights, double *rates,
                               dr_error *err) {
    if (list->kind != DR_VALUE_LIST || list->count != sampling->path_count)
        return dr_value_fail(list, err, DR_ERR_DATA, "expected a list with a number for each of the %zu paths",
                             sampling->path_count);
    DR_TRY(dr_value_reals(list, sampling->path_count, 0, 1e30, weights, err));
    double all = sum_of(weights, 0, sampling->path_count), length = sum_of(rates, 0, sampling->piece_count);
    if (all == 0) return dr_value_fail(list, err, DR_ERR_DATA, "they cannot all be 0");
    for (size_t path = 0, first = 0; path < sampling->path_count; first = sampling->path_ends[path++]) {
        double own = sum_of(rates, first, sampling->path_ends[path]);
        if (own == 0 && weights[path] > 0)
            return dr_value_fail(list, err, DR_ERR_DATA, "path %zu has no records, so it can have no share", path + 1);
        for (size_t i = first; i < sampling->path_ends[path]; i++) rates[i] *= weights[path] / all * length / own;
    }
    return DR_OK;
}

static dr_status find_rates(dr_frame_plan *plan, const dr_frameset *set, const census *c, double threshold,
                            dr_sampling *out, dr_error *err) {
    const dr_value *list = dr_value_get(plan->settings, "weights");
    size_t path_count = list ? set->path_ends.count : 1;
    double *rates = dr_arena_alloc(&plan->arena, out->piece_count, sizeof *rates);
    double *sums = dr_arena_alloc(&plan->arena, out->piece_count + 1, sizeof *sums);
    double *weights = dr_arena_alloc(&plan->arena, path_count, sizeof *weights);
    size_t *ends = dr_arena_alloc(&plan->arena, path_count, sizeof *ends);
    if (!rates || !sums || !weights || !ends) return dr_fail_nomem(err);
    for (size_t i = 0; i < path_count; i++) {
        size_t file = list ? set->path_ends.items[i] : SIZE_MAX;
        ends[i] =
            file < set->catalog->shard_count ? first_piece_of(out, set->catalog->shards[file].first) : out->piece_count;
    }
    out->rates = rates;
    out->rate_sums = sums;
    out->path_ends = ends;
    out->path_count = path_count;
    set_repeat_factors(c, threshold, out, rates);
    out->length = (uint64_t)round(sum_of(rates, 0, out->piece_count));
    if (list) DR_TRY(dr_as_bad_argument(apply_weights(list, out, weights, rates, err), err));
    for (size_t i = 0; i < out->piece_count; i++) sums[i + 1] = sums[i] + rates[i];
    out->fingerprint = XXH3_64bits_withSeed(rates, out->piece_count * sizeof *rates, out->fingerprint);
    return DR_OK;
}

static dr_status take_census(dr_frame_plan *plan, const dr_frameset *set, size_t threads, census *c, dr_sampling *out,
                             dr_error *err) {
    const dr_tiling *tiling = &plan->frame.tiling;
    size_t count = set->catalog->length;
    double threshold = 0;
    dr_keys keys = {.map = plan->settings, .err = err};
    dr_key_real(&keys, "balance", 0, 1, &threshold);
    DR_TRY(dr_as_bad_argument(keys.status, err));
    if (tiling->size[0]) c->first_pieces = dr_arena_alloc(&plan->arena, count + 1, sizeof *c->first_pieces);
    if (threshold > 0) c->held_ends = calloc(count + 1, sizeof *c->held_ends);
    if (plan->arena.failed || (threshold > 0 && !c->held_ends)) return dr_fail_nomem(err);
    if (c->first_pieces || c->held_ends) DR_TRY(dr_label_scan(set, threads, note_frame, c, err));
    if (count == 0) return DR_OK;
    *out = (dr_sampling){
        .first_pieces = c->first_pieces, .record_count = count, .fingerprint = XXH3_64bits(tiling, sizeof *tiling)};
    out->length = out->piece_count = first_piece_of(out, count);
    return c->held_ends || dr_frame_plan_has(plan, "weights") ? find_rates(plan, set, c, threshold, out, err) : DR_OK;
}

dr_status dr_sampling_make(dr_frame_plan *plan, const dr_frameset *set, size_t threads, dr_sampling *out,
                           dr_error *err) {
    static const char *const keys[] = {"tile", "balance", "weights"};
    const char *used = NULL;
    for (size_t i = 0; i < DR_COUNT(keys); i++)
        if (dr_frame_plan_has(plan, keys[i])) used = keys[i];
    if (!used) return DR_OK;
    if (set->catalog->any_compressed)
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: `%s` reads records at random, which compressed files do not allow",
                       set->path, used);
    if (plan->sizing.rule == DR_SIZE_RECT)
        return dr_fail(err, DR_ERR_ARGUMENT, "load: `rect` has an order of its own, so it takes no `%s`", used);
    census c = {.plan = plan};
    dr_status st = take_census(plan, set, threads, &c, out, err);
    dr_names_free(&c.classes);
    free(c.held.items);
    free(c.held_ends);
    return st;
}

/* ---- An epoch */

/* Sets `extra` for as many pieces as there are left to place, each with the chance of its rate's fraction. */
static void draw_fractions(const dr_sampling *sampling, size_t *order, dr_random *random, bool *extra) {
    double fractions = 0;
    uint64_t left = sampling->length;
    for (size_t i = 0; i < sampling->piece_count; i++) {
        order[i] = i;
        fractions += sampling->rates[i] - floor(sampling->rates[i]);
        left -= (uint64_t)sampling->rates[i];
    }
    for (size_t path = 0, first = 0; path < sampling->path_count; first = sampling->path_ends[path++])
        dr_random_shuffle(random, order + first, sampling->path_ends[path] - first, sizeof *order);
    double scale = left ? (double)left / fractions : 0, due = dr_random_between(random, 0, 1);
    /* A second round gives what rounding has kept back. */
    for (size_t i = 0; left > 0; i = (i + 1) % sampling->piece_count) {
        double fraction = sampling->rates[order[i]] - floor(sampling->rates[order[i]]);
        due += fraction * scale;
        if (due < 1 || fraction == 0 || extra[order[i]]) continue;
        extra[order[i]] = true;
        due--;
        left--;
    }
}

dr_status dr_sampling_draw(const dr_sampling *sampling, dr_random *random, size_t *items, dr_error *err) {
    size_t *order = calloc(sampling->piece_count, sizeof *order + sizeof(bool));
    if (!order) return dr_fail_nomem(err);
    bool *extra = (bool *)(order + sampling->piece_count);
    draw_fractions(sampling, order, random, extra);
    for (size_t piece = 0; piece < sampling->piece_count; piece++)
        for (size_t repeat = 0; repeat < (size_t)sampling->rates[piece] + extra[piece]; repeat++)
            *items++ = piece + repeat * sampling->piece_count;
    free(order);
    return DR_OK;
}

/* The last of `count` ascending values that is not above `wanted`. The first must be such a one. */
static size_t last_up_to(const double *values, size_t count, double wanted) {
    size_t low = 0, high = count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (values[middle] <= wanted)
            low = middle;
        else
            high = middle;
    }
    return low;
}

dr_sample dr_sampling_pick(const dr_sampling *sampling, uint64_t record_count, dr_random *random) {
    size_t count = sampling->piece_count ? sampling->piece_count : record_count;
    if (!sampling->rates) return dr_sample_of(sampling, dr_random_below(random, count));
    double place = dr_random_between(random, 0, sampling->rate_sums[count]);
    return dr_sample_of(sampling, last_up_to(sampling->rate_sums, count, place));
}

dr_sample dr_sample_of(const dr_sampling *sampling, uint64_t item) {
    size_t piece = sampling->piece_count ? item % sampling->piece_count : item;
    if (!sampling->first_pieces) return (dr_sample){.item = item, .record = piece};
    size_t record = last_up_to(sampling->first_pieces, sampling->record_count, (double)piece);
    return (dr_sample){.item = item, .record = record, .window_number = piece - first_piece_of(sampling, record) + 1};
}

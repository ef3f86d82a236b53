/* shuffle: a shuffle buffer that gives the same order as TensorFlow's for the same seeds. */
#include "base/philox.h"
#include "base/random.h"
#include "pipeline/operation.h"

enum { SEED_MODULUS = INT32_MAX, DEFAULT_GLOBAL_SEED = 87654321, CACHE_LINE = 64, SMALL_ELEMENT_BYTES = 320 };

typedef struct {
    dr_dataset base;
    size_t buffer_size;
    dr_philox seeds;
    bool same_each_pass;
} shuffle_dataset;

typedef struct {
    dr_stage base;
    dr_philox random;
    uint32_t next_draw;
    bool opened;
    DR_LIST(dr_element *) queue;
    size_t front; /* The items before this are gone. */
} shuffle_stage;

static dr_status shuffle_open(dr_stage *stage, dr_error *err) {
    (void)err;
    shuffle_dataset *d = (shuffle_dataset *)stage->dataset;
    dr_philox random = d->seeds;
    if (!d->same_each_pass) {
        random.position = 2 * atomic_fetch_add(&d->base.passes, !stage->scope->pass->is_probe);
        uint32_t key = dr_philox_next(&random), stream = dr_philox_next(&random);
        random = (dr_philox){.key = key, .stream = stream};
    }
    ((shuffle_stage *)stage)->next_draw = dr_philox_next(&random);
    ((shuffle_stage *)stage)->random = random;
    return DR_OK;
}

static dr_status fill_buffer(shuffle_stage *s, size_t wanted, dr_error *err) {
    if (s->front > s->queue.count / 2) {
        s->queue.count -= s->front;
        memmove(s->queue.items, s->queue.items + s->front, s->queue.count * sizeof(dr_element *));
        s->front = 0;
    }
    while (s->base.input && s->queue.count - s->front < wanted) {
        dr_element **item = DR_PUSH(&s->queue);
        if (!item) return dr_fail_nomem(err);
        dr_status st = dr_stage_next(s->base.input, item, err);
        if (st != DR_OK) s->queue.count--;
        if (st == DR_END) dr_stage_close(&s->base.input);
        if (st > DR_END) return st;
    }
    return DR_OK;
}

static dr_status shuffle_next(dr_stage *stage, dr_element **out, dr_error *err) {
    shuffle_stage *s = (shuffle_stage *)stage;
    if (!s->opened) {
        s->opened = true;
        /* Always ask for records: their file positions take less room in the buffer than their payloads. */
        DR_TRY(dr_stage_open(stage->dataset->inputs[0], stage->scope, true, &stage->input, err));
    }
    DR_TRY(
        fill_buffer(s, stage->scope->pass->is_probe ? 1 : ((const shuffle_dataset *)stage->dataset)->buffer_size, err));
    size_t length = s->queue.count - s->front;
    if (length == 0) return DR_END;
    dr_element **chosen = &s->queue.items[s->front + s->next_draw % length];
    *out = *chosen;
    *chosen = s->queue.items[s->front++];
    s->next_draw = dr_philox_next(&s->random);
    /* Prefetch the next element, which is no longer in the CPU cache. Its index is known if the buffer refills. */
    size_t likely = s->front + s->next_draw % length;
    for (size_t at = 0; likely < s->queue.count && at < SMALL_ELEMENT_BYTES; at += CACHE_LINE)
        __builtin_prefetch((const char *)s->queue.items[likely] + at);
    return DR_OK;
}

static void shuffle_close(dr_stage *stage) {
    shuffle_stage *s = (shuffle_stage *)stage;
    for (size_t i = s->front; i < s->queue.count; i++) dr_element_free(s->queue.items[i]);
    free(s->queue.items);
}

static const dr_operation shuffle_operation = {
    .dataset_size = sizeof(shuffle_dataset),
    .stage_size = sizeof(shuffle_stage),
    .passes_records = true,
    .only_orders = true,
    .counts_passes = true,
    .open = shuffle_open,
    .next = shuffle_next,
    .close = shuffle_close,
};

static uint64_t reduced(int64_t seed) { return (uint64_t)((seed % SEED_MODULUS + SEED_MODULUS) % SEED_MODULUS); }

static dr_philox seeds_from(const dr_shuffle_options *options) {
    if (!options->has_seed && !options->has_global_seed)
        return (dr_philox){.key = dr_entropy(), .stream = dr_entropy()};
    dr_philox seeds = {.key = options->has_global_seed ? reduced(options->global_seed) : DEFAULT_GLOBAL_SEED,
                       .stream = options->has_seed ? reduced(options->seed) : 0};
    if (seeds.key == 0 && seeds.stream == 0) seeds.stream = SEED_MODULUS;
    return seeds;
}

dr_status dr_dataset_shuffle(dr_dataset **dataset, int64_t buffer_size, const dr_shuffle_options *options,
                             dr_error *err) {
    dr_shuffle_options own;
    DR_TRY(dr_copy_options(&own, sizeof own, options, err));
    if (buffer_size < 1 && buffer_size != DR_CARDINALITY_UNKNOWN)
        return dr_fail(err, DR_ERR_ARGUMENT, "shuffle: the buffer size must be at least 1, not %" PRId64, buffer_size);
    shuffle_dataset draft = {
        .base = {.operation = &shuffle_operation, .cardinality = (*dataset)->cardinality, .is_shuffle = true},
        .buffer_size = buffer_size > 0 ? (size_t)buffer_size : SIZE_MAX,
        .seeds = seeds_from(&own),
        .same_each_pass = own.same_each_pass};
    return dr_dataset_extend(dataset, &draft.base, err);
}

/* interleave, and flat_map as its simplest case. */
#include "pipeline/operation.h"

enum { MAX_CYCLE = 1 << 20 };

typedef struct {
    dr_dataset base;
    dr_expand_fn expand;
    size_t cycle_length, block_length, threads;
} interleave_dataset;

typedef struct {
    dr_stage base;
    dr_stage **slots;
    size_t current, taken, open_slots;
} interleave_stage;

static dr_status interleave_open(dr_stage *stage, dr_error *err) {
    interleave_stage *s = (interleave_stage *)stage;
    s->slots = calloc(((const interleave_dataset *)stage->dataset)->cycle_length, sizeof(dr_stage *));
    return s->slots ? dr_stage_open_input(stage, 0, err) : dr_fail_nomem(err);
}

static dr_status fill_slot(interleave_stage *s, const interleave_dataset *d, dr_error *err) {
    dr_element *element;
    dr_dataset *inner = NULL;
    dr_status st = dr_stage_next(s->base.input, &element, err);
    if (st == DR_END) dr_stage_close(&s->base.input);
    if (st != DR_OK) return st == DR_END ? DR_OK : st;
    err->message[0] = 0;
    st = d->expand(d->base.closure.data, element, &inner, err);
    dr_element_free(element);
    st = dr_callback_result(st, inner != NULL, err);
    if (st == DR_OK && s->current < d->threads) st = dr_dataset_prefetch(&inner, DR_AUTOTUNE, err);
    if (st == DR_OK) st = dr_stage_open(inner, s->base.scope, s->base.wants_records, &s->slots[s->current], err);
    if (st == DR_OK) s->open_slots++;
    dr_dataset_free(inner);
    return st;
}

static dr_status interleave_next(dr_stage *stage, dr_element **out, dr_error *err) {
    interleave_stage *s = (interleave_stage *)stage;
    const interleave_dataset *d = (const interleave_dataset *)stage->dataset;
    while (stage->input || s->open_slots > 0) {
        dr_stage **slot = &s->slots[s->current];
        if (!*slot && stage->input) DR_TRY(fill_slot(s, d, err));
        dr_status st = dr_stage_next(*slot, out, err);
        if (st > DR_END) return st;
        if (st == DR_OK) s->taken++;
        if (st == DR_END || s->taken == d->block_length) {
            s->current = (s->current + 1) % d->cycle_length;
            s->taken = 0;
        }
        if (st == DR_OK) return st;
        s->open_slots -= *slot != NULL;
        dr_stage_close(slot);
    }
    return DR_END;
}

static void interleave_close(dr_stage *stage) {
    interleave_stage *s = (interleave_stage *)stage;
    for (size_t i = 0; s->slots && i < ((const interleave_dataset *)stage->dataset)->cycle_length; i++)
        dr_stage_close(&s->slots[i]);
    free(s->slots);
}

static const dr_operation interleave_operation = {
    .dataset_size = sizeof(interleave_dataset),
    .stage_size = sizeof(interleave_stage),
    .opaque = true,
    .open = interleave_open,
    .next = interleave_next,
    .close = interleave_close,
};

dr_status dr_dataset_interleave(dr_dataset **dataset, dr_expand_fn expand, dr_closure closure, int64_t cycle_length,
                                int64_t block_length, int64_t threads, dr_error *err) {
    if (cycle_length == DR_AUTOTUNE) cycle_length = (int64_t)dr_cpu_count();
    interleave_dataset draft = {
        .base = {.operation = &interleave_operation, .cardinality = DR_CARDINALITY_UNKNOWN, .closure = closure},
        .expand = expand,
        .cycle_length = (size_t)cycle_length,
        .block_length = (size_t)block_length};
    if (cycle_length < 1 || cycle_length > MAX_CYCLE)
        return dr_draft_fail(&draft.base, err, "interleave: the cycle length must be from 1 to %d, not %" PRId64,
                             MAX_CYCLE, cycle_length);
    if (block_length < 1)
        return dr_draft_fail(&draft.base, err, "interleave: the block length must be at least 1, not %" PRId64,
                             block_length);
    if (!dr_thread_count(threads, &draft.threads))
        return dr_draft_fail(&draft.base, err, "interleave: cannot run on %" PRId64 " threads", threads);
    return dr_dataset_extend(dataset, &draft.base, err);
}

dr_status dr_dataset_flat_map(dr_dataset **dataset, dr_expand_fn expand, dr_closure closure, dr_error *err) {
    return dr_dataset_interleave(dataset, expand, closure, 1, 1, 0, err);
}

/* cache: keeps the elements of the first complete pass in memory, and replays them in later ones. */
#include "pipeline/operation.h"

typedef struct {
    dr_element **items;
    size_t count, capacity;
    dr_passes passes;
} element_list;

typedef struct {
    dr_dataset base;
    _Atomic(element_list *) complete; /* Set once, by the first pass to finish. */
} cache_dataset;

typedef struct {
    dr_stage base;
    const element_list *replaying;
    size_t position;
    element_list *recording; /* NULL once it is published or given up. */
} cache_stage;

static void free_list(element_list *list) {
    if (!list) return;
    dr_elements_free(list->items, list->count);
    free(list->items);
    free(list->passes.items);
    free(list);
}

static dr_status cache_open(dr_stage *stage, dr_error *err) {
    cache_stage *s = (cache_stage *)stage;
    s->replaying = atomic_load(&((cache_dataset *)stage->dataset)->complete);
    if (s->replaying) return DR_OK;
    if (!stage->scope->pass->is_probe) {
        s->recording = calloc(1, sizeof *s->recording);
        if (!s->recording) return dr_fail_nomem(err);
        DR_TRY(dr_passes_get(stage->dataset->inputs[0], &s->recording->passes, err));
    }
    return dr_stage_open_input(stage, 0, err);
}

static void end_recording(cache_stage *s, bool complete) {
    cache_dataset *d = (cache_dataset *)s->base.dataset;
    if (!complete || !atomic_compare_exchange_strong(&d->complete, &(element_list *){NULL}, s->recording))
        free_list(s->recording);
    s->recording = NULL;
}

/* Copies go in and out, because the reader may write to what it gets. */
static dr_status cache_next(dr_stage *stage, dr_element **out, dr_error *err) {
    cache_stage *s = (cache_stage *)stage;
    if (s->replaying) {
        if (s->position == s->replaying->count) return DR_END;
        return dr_element_copy(s->replaying->items[s->position++], out, err);
    }
    dr_status st = dr_stage_next(stage->input, out, err);
    if (!s->recording) return st;
    if (st == DR_OK) {
        dr_element **kept = DR_PUSH(s->recording);
        st = kept ? dr_element_copy(*out, kept, err) : dr_fail_nomem(err);
    }
    /* A pass that failed is not kept, since replaying it would hide the failure. */
    if (st != DR_OK || (int64_t)s->recording->count == stage->dataset->cardinality) end_recording(s, st <= DR_END);
    return st;
}

static void cache_close(dr_stage *stage) { free_list(((cache_stage *)stage)->recording); }

static void cache_destroy(dr_dataset *dataset) { free_list(atomic_load(&((cache_dataset *)dataset)->complete)); }

static const dr_passes *cache_passes(const dr_dataset *dataset) {
    const element_list *complete = atomic_load(&((const cache_dataset *)dataset)->complete);
    return complete ? &complete->passes : NULL;
}

static const dr_operation cache_operation = {
    .dataset_size = sizeof(cache_dataset),
    .stage_size = sizeof(cache_stage),
    .kept_passes = cache_passes,
    .destroy = cache_destroy,
    .open = cache_open,
    .next = cache_next,
    .close = cache_close,
};

dr_status dr_dataset_cache(dr_dataset **dataset, dr_error *err) {
    cache_dataset draft = {.base = {.operation = &cache_operation, .cardinality = (*dataset)->cardinality}};
    return dr_dataset_extend(dataset, &draft.base, err);
}

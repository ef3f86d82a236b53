/* zip: one element from each of several datasets, as a tuple or a dict. */
#include "pipeline/operation.h"

typedef struct {
    dr_dataset base;
    dr_arena arena;
    const char **keys; /* NULL for tuples. */
} zip_dataset;

typedef struct {
    dr_stage base;
    dr_stage **inputs;
    dr_element **parts;
} zip_stage;

static dr_status zip_open(dr_stage *stage, dr_error *err) {
    zip_stage *s = (zip_stage *)stage;
    size_t count = stage->dataset->input_count;
    s->inputs = calloc(count, sizeof(dr_stage *));
    s->parts = calloc(count, sizeof(dr_element *));
    if (!s->inputs || !s->parts) return dr_fail_nomem(err);
    for (size_t i = 0; i < count; i++)
        DR_TRY(dr_stage_open(stage->dataset->inputs[i], stage->scope, false, &s->inputs[i], err));
    return DR_OK;
}

/* Every input is read each time, so that they stay in step after a failure, and caches of equal length all complete. */
static dr_status zip_next(dr_stage *stage, dr_element **out, dr_error *err) {
    zip_stage *s = (zip_stage *)stage;
    const zip_dataset *d = (const zip_dataset *)stage->dataset;
    dr_status st = DR_OK;
    dr_error later;
    for (size_t i = 0; i < d->base.input_count; i++) {
        dr_status own = dr_stage_next(s->inputs[i], &s->parts[i], st == DR_OK ? err : &later);
        if (own == DR_ERR_CANCELLED && st != DR_OK) *err = later;
        if (own == DR_ERR_CANCELLED || st == DR_OK) st = own;
    }
    if (st == DR_OK)
        return dr_element_wrap(d->keys ? DR_ELEMENT_DICT : DR_ELEMENT_TUPLE, d->keys, s->parts, d->base.input_count,
                               out, err);
    dr_elements_free(s->parts, d->base.input_count);
    return st;
}

static void zip_close(dr_stage *stage) {
    zip_stage *s = (zip_stage *)stage;
    for (size_t i = 0; s->inputs && i < stage->dataset->input_count; i++) dr_stage_close(&s->inputs[i]);
    free(s->inputs);
    free(s->parts);
}

static dr_status zip_spec(const dr_dataset *dataset, dr_element *const *inputs, dr_element **out, dr_error *err) {
    const char *const *keys = ((const zip_dataset *)dataset)->keys;
    for (size_t i = 0; i < dataset->input_count; i++) dr_element_retain(inputs[i]);
    return keys ? dr_element_new_dict(keys, inputs, dataset->input_count, out, err)
                : dr_element_new_tuple(inputs, dataset->input_count, out, err);
}

static void zip_destroy(dr_dataset *dataset) { dr_arena_free(&((zip_dataset *)dataset)->arena); }

static const dr_operation zip_operation = {
    .dataset_size = sizeof(zip_dataset),
    .stage_size = sizeof(zip_stage),
    .spec = zip_spec,
    .destroy = zip_destroy,
    .open = zip_open,
    .next = zip_next,
    .close = zip_close,
};

static int64_t shorter(int64_t a, int64_t b) {
    return a == DR_CARDINALITY_INFINITE ? b : b == DR_CARDINALITY_INFINITE ? a : DR_MIN(a, b);
}

dr_status dr_dataset_zip(dr_dataset *const *inputs, const char *const *keys, size_t count, dr_dataset **out,
                         dr_error *err) {
    zip_dataset draft = {.base = {.operation = &zip_operation, .cardinality = DR_CARDINALITY_INFINITE}};
    *out = NULL;
    if (count == 0) return dr_fail(err, DR_ERR_ARGUMENT, "zip: give at least one dataset");
    if (keys) draft.keys = dr_arena_alloc(&draft.arena, count, sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        if (draft.keys) draft.keys[i] = dr_arena_strdup(&draft.arena, keys[i]);
        draft.base.cardinality = shorter(draft.base.cardinality, inputs[i]->cardinality);
    }
    if (!draft.arena.failed) return dr_dataset_make(&draft.base, inputs, count, out, err);
    dr_draft_discard(&draft.base);
    return dr_fail_nomem(err);
}

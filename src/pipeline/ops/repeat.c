/* repeat: pass after pass over the input. */
#include "pipeline/operation.h"
#include "pipeline/state.h"

typedef struct {
    dr_dataset base;
    int64_t count;
    /* TensorFlow opens the input again after the last pass, unless it is a shuffle. That uses up a seed of every
     * shuffle further up, and so shows in the order of the next iteration. */
    bool opens_once_more;
} repeat_dataset;

typedef struct {
    dr_stage base;
    int64_t passes_done;
    bool pass_is_empty;
} repeat_stage;

static dr_status repeat_open(dr_stage *stage, dr_error *err) {
    ((repeat_stage *)stage)->pass_is_empty = true;
    return ((const repeat_dataset *)stage->dataset)->count ? dr_stage_open_input(stage, 0, err) : DR_OK;
}

static dr_status repeat_next(dr_stage *stage, dr_element **out, dr_error *err) {
    repeat_stage *s = (repeat_stage *)stage;
    const repeat_dataset *d = (const repeat_dataset *)stage->dataset;
    while (s->passes_done != d->count) {
        dr_status st = dr_stage_next(stage->input, out, err);
        if (st == DR_OK) s->pass_is_empty = false;
        if (st != DR_END || (d->count < 0 && s->pass_is_empty)) return st;
        s->pass_is_empty = true;
        s->passes_done++;
        if (s->passes_done != d->count || d->opens_once_more) DR_TRY(dr_stage_open_input(stage, 0, err));
    }
    dr_stage_finish_input(stage);
    return DR_END;
}

static void repeat_save(const dr_stage *stage, dr_json *state) {
    dr_save_count(stage, "repeat", ((const repeat_stage *)stage)->passes_done, state);
}

static dr_status repeat_restore(dr_stage *stage, const dr_value *state, dr_error *err) {
    repeat_stage *s = (repeat_stage *)stage;
    int64_t count = ((const repeat_dataset *)stage->dataset)->count;
    s->pass_is_empty = false; /* If it is, the next pass shows that. */
    return dr_restore_count(stage, "repeat", count < 0 ? INT64_MAX / 2 : count, &s->passes_done, state, err);
}

static const dr_operation repeat_operation = {
    .dataset_size = sizeof(repeat_dataset),
    .stage_size = sizeof(repeat_stage),
    .passes_records = true,
    .only_orders = true,
    .open = repeat_open,
    .next = repeat_next,
    .save = repeat_save,
    .restore = repeat_restore,
};

static int64_t repeated(int64_t input, int64_t count) {
    int64_t total;
    if (count == 0 || input == 0) return 0;
    if (count < 0) return DR_CARDINALITY_INFINITE;
    if (input < 0) return input;
    return __builtin_mul_overflow(input, count, &total) ? DR_CARDINALITY_UNKNOWN : total;
}

dr_status dr_dataset_repeat(dr_dataset **dataset, int64_t count, dr_error *err) {
    if (count == 1) return DR_OK;
    repeat_dataset draft = {.base = {.operation = &repeat_operation,
                                     .cardinality = repeated((*dataset)->cardinality, count),
                                     .arguments = {count}},
                            .count = count,
                            .opens_once_more = !(*dataset)->is_shuffle && !(*dataset)->saves_itself};
    return dr_dataset_extend(dataset, &draft.base, err);
}

#include "pipeline/operation.h"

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
        if (++s->passes_done != d->count || d->opens_once_more) DR_TRY(dr_stage_open_input(stage, 0, err));
    }
    dr_stage_close(&stage->input);
    return DR_END;
}

static const dr_operation repeat_operation = {sizeof(repeat_dataset), sizeof(repeat_stage), .passes_records = true,
                                              .only_orders = true,    .open = repeat_open,  .next = repeat_next};

static int64_t repeated(int64_t input, int64_t count) {
    int64_t total;
    if (count == 0 || input == 0) return 0;
    if (count < 0) return DR_CARDINALITY_INFINITE;
    return input < 0 ? input : __builtin_mul_overflow(input, count, &total) ? DR_CARDINALITY_UNKNOWN : total;
}

dr_status dr_dataset_repeat(dr_dataset **dataset, int64_t count, dr_error *err) {
    if (count == 1) return DR_OK;
    repeat_dataset draft = {
        {&repeat_operation, repeated((*dataset)->cardinality, count)}, count, !(*dataset)->is_shuffle};
    return dr_dataset_extend(dataset, &draft.base, err);
}

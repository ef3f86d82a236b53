/* take: the first elements. */
#include "pipeline/operation.h"
#include "pipeline/state.h"

typedef struct {
    dr_dataset base;
    int64_t count;
} take_dataset;

typedef struct {
    dr_stage base;
    int64_t remaining;
} take_stage;

static dr_status take_open(dr_stage *stage, dr_error *err) {
    int64_t count = ((const take_dataset *)stage->dataset)->count;
    ((take_stage *)stage)->remaining = count;
    return count ? dr_stage_open_input(stage, 0, err) : DR_OK;
}

static dr_status take_next(dr_stage *stage, dr_element **out, dr_error *err) {
    take_stage *s = (take_stage *)stage;
    DR_TRY(dr_stage_next(stage->input, out, err));
    s->remaining--;
    /* Closing at once stops threads that would read on for nobody. */
    if (s->remaining == 0) dr_stage_finish_input(stage);
    return DR_OK;
}

static void take_save(const dr_stage *stage, dr_json *state) {
    dr_save_count(stage, "take", ((const take_stage *)stage)->remaining, state);
}

static dr_status take_restore(dr_stage *stage, const dr_value *state, dr_error *err) {
    DR_TRY(dr_restore_count(stage, "take", ((const take_dataset *)stage->dataset)->count,
                            &((take_stage *)stage)->remaining, state, err));
    if (((take_stage *)stage)->remaining == 0) dr_stage_finish_input(stage);
    return DR_OK;
}

static const dr_operation take_operation = {
    .dataset_size = sizeof(take_dataset),
    .stage_size = sizeof(take_stage),
    .passes_records = true,
    .only_orders = true,
    .open = take_open,
    .next = take_next,
    .save = take_save,
    .restore = take_restore,
};

dr_status dr_dataset_take(dr_dataset **dataset, int64_t count, dr_error *err) {
    if (count < 0) return DR_OK;
    int64_t input = (*dataset)->cardinality;
    int64_t cardinality = input == DR_CARDINALITY_INFINITE ? count : DR_MIN(input, count);
    take_dataset draft = {.base = {.operation = &take_operation, .cardinality = cardinality, .arguments = {count}},
                          .count = count};
    return dr_dataset_extend(dataset, &draft.base, err);
}

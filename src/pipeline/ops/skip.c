/* skip: all but the first elements. */
#include "pipeline/operation.h"
#include "pipeline/state.h"

typedef struct {
    dr_dataset base;
    int64_t count;
} skip_dataset;

typedef struct {
    dr_stage base;
    int64_t remaining;
} skip_stage;

static dr_status skip_open(dr_stage *stage, dr_error *err) {
    int64_t count = ((const skip_dataset *)stage->dataset)->count;
    ((skip_stage *)stage)->remaining = DR_MAX(count, 0);
    return count < 0 ? DR_OK : dr_stage_open_input(stage, 0, err);
}

static dr_status skip_next(dr_stage *stage, dr_element **out, dr_error *err) {
    DR_TRY(dr_stage_skip(stage->input, &((skip_stage *)stage)->remaining, err));
    return dr_stage_next(stage->input, out, err);
}

static void skip_save(const dr_stage *stage, dr_json *state) {
    dr_save_count(stage, "skip", ((const skip_stage *)stage)->remaining, state);
}

static dr_status skip_restore(dr_stage *stage, const dr_value *state, dr_error *err) {
    return dr_restore_count(stage, "skip", DR_MAX(((const skip_dataset *)stage->dataset)->count, 0),
                            &((skip_stage *)stage)->remaining, state, err);
}

static const dr_operation skip_operation = {
    .dataset_size = sizeof(skip_dataset),
    .stage_size = sizeof(skip_stage),
    .passes_records = true,
    .only_orders = true,
    .open = skip_open,
    .next = skip_next,
    .save = skip_save,
    .restore = skip_restore,
};

dr_status dr_dataset_skip(dr_dataset **dataset, int64_t count, dr_error *err) {
    if (count == 0) return DR_OK;
    int64_t input = (*dataset)->cardinality;
    int64_t cardinality = input;
    if (input >= 0) cardinality = count < 0 ? 0 : DR_MAX(input - count, 0);
    skip_dataset draft = {.base = {.operation = &skip_operation, .cardinality = cardinality, .arguments = {count}},
                          .count = count};
    return dr_dataset_extend(dataset, &draft.base, err);
}

#include "pipeline/operation.h"

typedef struct {
    dr_dataset base;
    int64_t count;
} take_dataset;

typedef struct {
    dr_stage base;
    int64_t remaining;
} take_stage;

static dr_status take_open(dr_stage *stage, dr_error *err) {
    int64_t count = ((take_stage *)stage)->remaining = ((const take_dataset *)stage->dataset)->count;
    return count ? dr_stage_open_input(stage, 0, err) : DR_OK;
}

static dr_status take_next(dr_stage *stage, dr_element **out, dr_error *err) {
    DR_TRY(dr_stage_next(stage->input, out, err));
    /* Closing at once stops threads that would read on for nobody. */
    if (--((take_stage *)stage)->remaining == 0) dr_stage_close(&stage->input);
    return DR_OK;
}

static const dr_operation take_operation = {sizeof(take_dataset), sizeof(take_stage), .passes_records = true,
                                            .only_orders = true,  .open = take_open,  .next = take_next};

dr_status dr_dataset_take(dr_dataset **dataset, int64_t count, dr_error *err) {
    if (count < 0) return DR_OK;
    int64_t input = (*dataset)->cardinality;
    take_dataset draft = {{&take_operation, input == DR_CARDINALITY_INFINITE ? count : DR_MIN(input, count)}, count};
    return dr_dataset_extend(dataset, &draft.base, err);
}

/* range: int64 scalars from a start to a stop, by a step. */
#include "pipeline/operation.h"

typedef struct {
    dr_dataset base;
    int64_t start, step;
    uint64_t count;
} range_dataset;

typedef struct {
    dr_stage base;
    uint64_t given;
} range_stage;

static dr_status range_next(dr_stage *stage, dr_element **out, dr_error *err) {
    range_stage *s = (range_stage *)stage;
    const range_dataset *range = (const range_dataset *)stage->dataset;
    if (s->given == range->count) return DR_END;
    uint64_t value = (uint64_t)range->start + s->given * (uint64_t)range->step;
    s->given++;
    return dr_scalar_new(DR_INT64, &value, out, err);
}

static const dr_operation range_operation = {
    .dataset_size = sizeof(range_dataset),
    .stage_size = sizeof(range_stage),
    .next = range_next,
};

dr_status dr_dataset_range(int64_t start, int64_t stop, int64_t step, dr_dataset **out, dr_error *err) {
    *out = NULL;
    if (step == 0) return dr_fail(err, DR_ERR_ARGUMENT, "range: the step must not be 0");
    /* Unsigned, since the distance between two int64 values may not fit one. */
    uint64_t distance = step > 0 ? (uint64_t)stop - (uint64_t)start : (uint64_t)start - (uint64_t)stop;
    uint64_t stride = step > 0 ? (uint64_t)step : -(uint64_t)step;
    uint64_t count = (step > 0 ? stop > start : stop < start) ? (distance - 1) / stride + 1 : 0;
    int64_t cardinality = count <= INT64_MAX ? (int64_t)count : DR_CARDINALITY_UNKNOWN;
    range_dataset draft = {.base = {.operation = &range_operation, .cardinality = cardinality},
                           .start = start,
                           .step = step,
                           .count = count};
    DR_TRY(dr_element_new_spec(DR_INT64, 0, NULL, &draft.base.spec, err));
    return dr_dataset_make(&draft.base, NULL, 0, out, err);
}

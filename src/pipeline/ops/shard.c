/* shard: every nth element. */
#include "pipeline/operation.h"
#include "pipeline/state.h"

typedef struct {
    dr_dataset base;
    int64_t shard_count, index;
} shard_dataset;

typedef struct {
    dr_stage base;
    int64_t before_next;
} shard_stage;

static dr_status shard_open(dr_stage *stage, dr_error *err) {
    ((shard_stage *)stage)->before_next = ((const shard_dataset *)stage->dataset)->index;
    return dr_stage_open_input(stage, 0, err);
}

static dr_status shard_next(dr_stage *stage, dr_element **out, dr_error *err) {
    shard_stage *s = (shard_stage *)stage;
    DR_TRY(dr_stage_skip(stage->input, &s->before_next, err));
    DR_TRY(dr_stage_next(stage->input, out, err));
    s->before_next = ((const shard_dataset *)stage->dataset)->shard_count - 1;
    return DR_OK;
}

static void shard_save(const dr_stage *stage, dr_json *state) {
    dr_save_count(stage, "shard", ((const shard_stage *)stage)->before_next, state);
}

static dr_status shard_restore(dr_stage *stage, const dr_value *state, dr_error *err) {
    return dr_restore_count(stage, "shard", ((const shard_dataset *)stage->dataset)->shard_count - 1,
                            &((shard_stage *)stage)->before_next, state, err);
}

static const dr_operation shard_operation = {
    .dataset_size = sizeof(shard_dataset),
    .stage_size = sizeof(shard_stage),
    .passes_records = true,
    .only_orders = true,
    .open = shard_open,
    .next = shard_next,
    .save = shard_save,
    .restore = shard_restore,
};

dr_status dr_dataset_shard(dr_dataset **dataset, int64_t shard_count, int64_t index, dr_error *err) {
    if (index < 0 || index >= shard_count)
        return dr_fail(err, DR_ERR_ARGUMENT, "shard: the index %" PRId64 " is outside [0, %" PRId64 ")", index,
                       shard_count);
    if (shard_count == 1) return DR_OK;
    int64_t input = (*dataset)->cardinality;
    int64_t cardinality = input < 0 ? input : input / shard_count + (index < input % shard_count);
    shard_dataset draft = {
        .base = {.operation = &shard_operation, .cardinality = cardinality, .arguments = {shard_count, index}},
        .shard_count = shard_count,
        .index = index};
    return dr_dataset_extend(dataset, &draft.base, err);
}

/* Parsing fused with a batch. */
#include "pipeline/parse/batcher.h"
#include "pipeline/parse/parse.h"

typedef struct {
    dr_dataset base;
    dr_parser *parser;
    dr_batching batching;
    dr_batcher_options options;
} batches_dataset;

typedef struct {
    dr_stage base;
    dr_batcher batcher;
} batches_stage;

static dr_status gather_input(void *context, dr_block *block, dr_error *err) {
    dr_stage *stage = context;
    dr_batching batching = ((const batches_dataset *)stage->dataset)->batching;
    DR_TRY(dr_block_fill(block, stage->input, (size_t)batching.size, err));
    return dr_makes_batch(batching, block->records.count) ? DR_OK : DR_END;
}

static dr_status batches_open(dr_stage *stage, dr_error *err) {
    dr_batcher *batcher = &((batches_stage *)stage)->batcher;
    dr_batcher_options options = ((const batches_dataset *)stage->dataset)->options;
    options.context = stage;
    DR_TRY(dr_batcher_open(batcher, options, stage, err));
    return dr_stage_open(stage->dataset->inputs[0], batcher->workers.scope, true, &stage->input, err);
}

static dr_status batches_next(dr_stage *stage, dr_element **out, dr_error *err) {
    return dr_workers_next(&((batches_stage *)stage)->batcher.workers, out, err);
}

static void batches_close(dr_stage *stage) { dr_batcher_close(&((batches_stage *)stage)->batcher); }

static void batches_destroy(dr_dataset *dataset) { dr_parser_free(((batches_dataset *)dataset)->parser); }

static const dr_operation batches_operation = {
    .dataset_size = sizeof(batches_dataset),
    .stage_size = sizeof(batches_stage),
    .destroy = batches_destroy,
    .open = batches_open,
    .next = batches_next,
    .close = batches_close,
};

dr_status dr_parse_batches(dr_dataset **dataset, dr_dataset *records, dr_parser *parser, size_t threads,
                           dr_batching batching, bool pads, dr_error *err) {
    batches_dataset draft = {
        .base = {.operation = &batches_operation, .cardinality = dr_batch_count(batching, records->cardinality)},
        .parser = parser,
        .batching = batching,
        .options = {
            .parser = parser, .threads = threads, .usual_rows = batching.size, .pads = pads, .gather = gather_input}};
    DR_TRY(dr_batcher_spec(draft.options, dr_batch_rows(batching), &draft.base.spec, err));
    dr_parser_retain(parser);
    return dr_dataset_replace(dataset, &draft.base, &records, 1, err);
}

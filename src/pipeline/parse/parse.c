/* Parsing element by element, on the reader's thread. */
#include "pipeline/parse/parse.h"

#include "pipeline/parse/batcher.h"

typedef struct {
    dr_dataset base;
    dr_parser *parser;
    size_t threads; /* For the batch that may follow. */
} parse_dataset;

typedef struct {
    dr_stage base;
    dr_unpacker unpacker;
    dr_batcher batcher;      /* For elements that are batches already, */
    const dr_array *strings; /* such as this one. */
} parse_stage;

static dr_status gather_strings(void *context, dr_block *block, dr_error *err) {
    const dr_array *strings = ((const parse_stage *)context)->strings;
    block->records.count = 0;
    for (size_t i = 0; i < strings->count; i++) {
        dr_record *record = DR_PUSH(&block->records);
        if (!record) return dr_fail_nomem(err);
        *record = dr_record_of_bytes(((const dr_bytes *)strings->data)[i]);
    }
    return DR_OK;
}

static dr_status parse_open(dr_stage *stage, dr_error *err) {
    dr_batcher_options options = {.parser = ((const parse_dataset *)stage->dataset)->parser,
                                  .usual_rows = 1,
                                  .pads = true,
                                  .gather = gather_strings,
                                  .context = stage};
    DR_TRY(dr_batcher_open(&((parse_stage *)stage)->batcher, options, stage, err));
    return dr_stage_open(stage->dataset->inputs[0], stage->scope, true, &stage->input, err);
}

static bool is_batch_of_strings(const dr_array *array) { return array && array->dtype == DR_BYTES && array->rank == 1; }

static dr_status parse_next(dr_stage *stage, dr_element **out, dr_error *err) {
    parse_stage *s = (parse_stage *)stage;
    dr_element *input;
    dr_record record;
    DR_TRY(dr_stage_next(stage->input, &input, err));
    s->strings = dr_element_array(input);
    dr_status st;
    if (is_batch_of_strings(s->strings) && s->strings->count > 0) {
        st = dr_workers_next(&s->batcher.workers, out, err);
    } else {
        const dr_parser *parser = ((const parse_dataset *)stage->dataset)->parser;
        st = dr_record_of(input, &record, err);
        if (st == DR_OK) st = dr_unpack_record(&s->unpacker, parser, &record, out, err);
    }
    dr_element_free(input);
    return st;
}

static void parse_close(dr_stage *stage) {
    dr_batcher_close(&((parse_stage *)stage)->batcher);
    dr_unpacker_free(&((parse_stage *)stage)->unpacker);
}

static dr_status parse_spec(const dr_dataset *dataset, dr_element *const *inputs, dr_element **out, dr_error *err) {
    const dr_parser *parser = ((const parse_dataset *)dataset)->parser;
    const dr_array *input = dr_element_array(inputs[0]);
    if (is_batch_of_strings(input))
        return dr_batcher_spec((dr_batcher_options){.parser = parser}, input->shape[0], out, err);
    DR_TRY(dr_expect_string(inputs[0], err));
    dr_element **parts = calloc(parser->count + 1, sizeof(dr_element *));
    if (!parts) return dr_fail_nomem(err);
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < parser->count; i++) st = dr_column_spec(&parser->columns[i], &parts[i], err);
    if (st == DR_OK) st = dr_parser_assemble(parser, parts, out, err);
    dr_elements_free(parts, parser->count);
    free(parts);
    return st;
}

static void parse_destroy(dr_dataset *dataset) { dr_parser_free(((parse_dataset *)dataset)->parser); }

static dr_status parse_reapply(const dr_dataset *parse, dr_dataset **dataset, dr_error *err) {
    const parse_dataset *d = (const parse_dataset *)parse;
    return dr_parse_with(dataset, d->parser, d->threads, err);
}

static const dr_operation parse_operation = {
    .dataset_size = sizeof(parse_dataset),
    .stage_size = sizeof(parse_stage),
    .reapply = parse_reapply,
    .spec = parse_spec,
    .destroy = parse_destroy,
    .open = parse_open,
    .next = parse_next,
    .close = parse_close,
};

static bool may_be_single_strings(const dr_dataset *dataset) {
    return !dataset->spec || dr_expect_string(dataset->spec, NULL) == DR_OK;
}

dr_status dr_parse_with(dr_dataset **dataset, dr_parser *parser, size_t threads, dr_error *err) {
    const dr_batching *batching = dr_batching_of(*dataset);
    if (batching && may_be_single_strings((*dataset)->inputs[0]))
        return dr_parse_batches(dataset, (*dataset)->inputs[0], parser, threads, *batching, true, err);
    parse_dataset draft = {.base = {.operation = &parse_operation, .cardinality = (*dataset)->cardinality},
                           .parser = dr_parser_retain(parser),
                           .threads = threads};
    return dr_dataset_extend(dataset, &draft.base, err);
}

bool dr_parse_can_batch(const dr_dataset *dataset) {
    return dataset->operation == &parse_operation && !((const parse_dataset *)dataset)->parser->is_guess &&
           may_be_single_strings(dataset->inputs[0]);
}

dr_status dr_parse_in_batches(dr_dataset **dataset, dr_batching batching, dr_error *err) {
    const parse_dataset *d = (const parse_dataset *)*dataset;
    return dr_parse_batches(dataset, d->base.inputs[0], d->parser, d->threads, batching, false, err);
}

dr_status dr_dataset_parse(dr_dataset **dataset, const dr_feature_request *requests, size_t count, int64_t threads,
                           dr_error *err) {
    size_t thread_count;
    dr_parser *parser;
    if (count == 0) return dr_fail(err, DR_ERR_ARGUMENT, "parse: ask for at least one feature");
    if (!dr_thread_count(threads, &thread_count))
        return dr_fail(err, DR_ERR_ARGUMENT, "parse: cannot run on %" PRId64 " threads", threads);
    DR_TRY(dr_parser_new(requests, count, &parser, err));
    dr_status st = dr_parse_with(dataset, parser, thread_count, err);
    dr_parser_free(parser);
    return st;
}

/* Parsing has two forms: element by element, and fused with a batch. Other operations use these to fuse it. */
#pragma once

#include "pipeline/ops/batch.h"
#include "pipeline/parse/parser.h"

/* Adds the first form to *dataset, or the second if that ends in a batch. The parser is retained. */
dr_status dr_parse_with(dr_dataset **dataset, dr_parser *parser, size_t threads, dr_error *err);

/* Whether the dataset ends in a first form that a batch can be fused with, and doing so. */
bool dr_parse_can_batch(const dr_dataset *dataset);
dr_status dr_parse_in_batches(dr_dataset **dataset, dr_batching batching, dr_error *err);

/* Replaces *dataset with the second form over `records`. `pads` is for a batch that came before the parse. */
dr_status dr_parse_batches(dr_dataset **dataset, dr_dataset *records, dr_parser *parser, size_t threads,
                           dr_batching batching, bool pads, dr_error *err);

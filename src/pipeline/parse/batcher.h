/* The fast path: threads read, check, parse and convert records straight into the rows of a batch. */
#pragma once

#include "pipeline/parse/unpack.h"
#include "pipeline/records.h"
#include "pipeline/workers.h"

typedef struct dr_batcher_options {
    const dr_parser *parser;
    size_t threads;
    int64_t usual_rows;
    bool pads;         /* Columns whose shapes differ are padded, and not refused. */
    bool marks_valid;  /* The dict also gets DR_VALID_KEY. */
    bool skip_damaged; /* Needs `marks_valid`. */
    /* Gives the records of the next batch, at least one, or DR_END. Its input must be opened in workers.scope. */
    dr_status (*gather)(void *context, dr_block *block, dr_error *err);
    void *context;
    dr_open_files *files; /* Borrowed. May be NULL. */
} dr_batcher_options;

#define DR_VALID_KEY "valid"

/* Start from {0}. Batches come from dr_workers_next(&workers). */
typedef struct dr_batcher {
    dr_batcher_options options;
    dr_workers workers;
    struct dr_lone_unpacker *unpackers;
} dr_batcher;

dr_status dr_batcher_open(dr_batcher *batcher, dr_batcher_options options, dr_scope *scope, dr_error *err);
void dr_batcher_close(dr_batcher *batcher);

/* The spec of what those options give, for batches of `rows` (or -1). */
dr_status dr_batcher_spec(dr_batcher_options options, int64_t rows, dr_element **out, dr_error *err);

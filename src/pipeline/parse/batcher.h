/* The fast path: threads read, check, parse and convert records straight into the rows of a batch. */
#pragma once

#include "pipeline/parse/unpack.h"
#include "pipeline/records.h"
#include "pipeline/workers.h"

/* One row, as a thread is about to fill it. */
typedef struct dr_batch_row {
    const dr_block *block;
    const dr_record *record;
    size_t worker;         /* At most the number of threads. */
    dr_unpacker *unpacker; /* That thread's. */
} dr_batch_row;

typedef struct dr_batcher_options {
    const dr_parser *parser;
    size_t threads;
    int64_t usual_rows;
    bool pads;                    /* Columns whose shapes differ are padded, and not refused. */
    bool marks_valid;             /* The dict also gets DR_VALID_KEY. */
    bool skip_damaged;            /* Needs `marks_valid`. */
    bool has_slow_rows;           /* Each row is a task of its own, and evicts the batch from the CPU cache. */
    dr_open_files *files;         /* Borrowed. May be NULL. */
    struct dr_prefetch *prefetch; /* The same. */

    void *context;
    /* Gives the records of the next batch, at least one, or DR_END. Its input must be opened in workers.scope. Blocks
     * are reused, with whatever `context` it gave them. */
    dr_status (*gather)(void *context, dr_block *block, dr_error *err);
    /* These may be NULL. The first starts the row's unpacker in place of dr_unpack_start(). The second runs on the
     * reader's thread when the block's batch is handed over, and the third ends a block's context. */
    dr_status (*start_row)(void *context, dr_batch_row *row, dr_error *err);
    dr_status (*deliver)(void *context, const dr_block *block, dr_error *err);
    void (*free_block_context)(void *block_context);
} dr_batcher_options;

#define DR_VALID_KEY "valid"

/* Start from {0}. Batches come from dr_workers_next(&workers). */
typedef struct dr_batcher {
    dr_batcher_options options;
    dr_workers workers;
    struct dr_padded_unpacker *unpackers;
} dr_batcher;

dr_status dr_batcher_open(dr_batcher *batcher, dr_batcher_options options, dr_stage *stage, dr_error *err);
void dr_batcher_close(dr_batcher *batcher);

/* The spec of what those options give, for batches of `rows` (or -1). */
dr_status dr_batcher_spec(dr_batcher_options options, int64_t rows, dr_element **out, dr_error *err);

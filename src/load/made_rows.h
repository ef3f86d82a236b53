/* Rows of a dataset that is batched as its build would store it: each record is made, counted, and then unpacked like
 * any other. The batcher calls these. */
#pragma once

#include "load/load.h"
#include "pipeline/parse/batcher.h"

/* Start from {0}. */
typedef struct dr_made_rows {
    const dr_load *load;
    dr_stored_frame *readers; /* One for each thread, and one for the reader's. */
    size_t reader_count;
} dr_made_rows;

dr_status dr_made_rows_open(dr_made_rows *rows, const dr_load *load, size_t threads, struct dr_prefetch *prefetch,
                            dr_error *err);
void dr_made_rows_close(dr_made_rows *rows);

/* Gives the block the context that its rows need, which dr_made_rows_free_batch() ends. */
dr_status dr_made_rows_start_batch(dr_block *block, dr_error *err);
void dr_made_rows_free_batch(void *block_context);
dr_status dr_made_rows_start_row(const dr_made_rows *rows, dr_batch_row *row, dr_error *err);
/* Adds the batch's accounts to those of the pass. */
dr_status dr_made_rows_deliver(const dr_block *block, dr_pass *pass, dr_error *err);

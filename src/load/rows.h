/* The rows of a load that are more than a stored record, and their accounts. The batcher calls these. */
#pragma once

#include "load/load.h"
#include "pipeline/parse/batcher.h"

/* Start from {0}. */
typedef struct dr_frame_rows {
    dr_load *load;
    struct dr_row_worker *workers; /* One for each thread, and one for the reader's. */
    size_t worker_count;
} dr_frame_rows;

dr_status dr_frame_rows_open(dr_frame_rows *rows, dr_load *load, size_t threads, dr_error *err);
void dr_frame_rows_close(dr_frame_rows *rows);

/* Gives the block the context that its rows need, which dr_frame_rows_free_batch() ends. */
dr_status dr_frame_rows_start_batch(dr_block *block, uint64_t epoch, dr_error *err);
void dr_frame_rows_free_batch(void *block_context);
dr_status dr_frame_rows_start_row(const dr_frame_rows *rows, dr_batch_row *row, dr_error *err);
/* Adds the batch's accounts to those of the pass. */
dr_status dr_frame_rows_deliver(const dr_block *block, dr_pass *pass, dr_error *err);

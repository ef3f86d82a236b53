/* Makes a row's record, and counts it once its batch is delivered. */
#include "load/made_rows.h"

#include "load/accounts.h"

typedef struct {
    pthread_mutex_t lock; /* Guards the counts. */
    dr_counts counts;
} batch_context;

dr_status dr_made_rows_open(dr_made_rows *rows, const dr_load *load, size_t threads, struct dr_prefetch *prefetch,
                            dr_error *err) {
    rows->load = load;
    rows->readers = calloc(threads + 1, sizeof *rows->readers);
    if (!rows->readers) return dr_fail_nomem(err);
    rows->reader_count = threads + 1;
    for (size_t i = 0; i < rows->reader_count; i++) {
        rows->readers[i] = dr_stored_frame_make();
        rows->readers[i].fetcher.prefetch = prefetch;
    }
    return DR_OK;
}

void dr_made_rows_close(dr_made_rows *rows) {
    for (size_t i = 0; i < rows->reader_count; i++) dr_stored_frame_free(&rows->readers[i]);
    free(rows->readers);
}

dr_status dr_made_rows_start_batch(dr_block *block, dr_error *err) {
    batch_context *batch = block->context;
    if (!batch) {
        batch = block->context = malloc(sizeof *batch);
        if (!batch) return dr_fail_nomem(err);
        *batch = (batch_context){.lock = PTHREAD_MUTEX_INITIALIZER};
    }
    dr_counts_clear(&batch->counts);
    return DR_OK;
}

void dr_made_rows_free_batch(void *block_context) {
    batch_context *batch = block_context;
    dr_counts_free(&batch->counts);
    pthread_mutex_destroy(&batch->lock);
    free(batch);
}

dr_status dr_made_rows_start_row(const dr_made_rows *rows, dr_batch_row *row, dr_error *err) {
    dr_stored_frame *stored = &rows->readers[row->worker];
    batch_context *batch = row->block->context;
    DR_TRY(dr_stored_frame_fetch(stored, dr_frameset_locate(rows->load->set, row->record, &(uint64_t){0}), row->record,
                                 err));
    pthread_mutex_lock(&batch->lock);
    if (stored->made.counts) dr_counts_merge(&batch->counts, stored->made.counts);
    pthread_mutex_unlock(&batch->lock);
    dr_record fetched = *row->record;
    fetched.payload = stored->payload.data;
    fetched.size = stored->payload.size;
    return dr_unpack_start(row->unpacker, rows->load->parser, &fetched, err);
}

dr_status dr_made_rows_deliver(const dr_block *block, dr_pass *pass, dr_error *err) {
    return dr_accounts_add(pass, &((const batch_context *)block->context)->counts, err);
}

/* Turns a frame into the values of a row, and counts it once its batch is delivered. */
#include "load/rows.h"

#include "frame/counts.h"
#include "load/frame_maker.h"
#include "store/tensors_layout.h"

struct dr_row_worker {
    dr_frame_maker maker;
    dr_tensors_row row;
};

typedef struct {
    uint64_t epoch;
    pthread_mutex_t lock; /* Guards the counts. */
    dr_counts counts;
} batch_context;

typedef struct {
    dr_accounts base;
    dr_counts counts;
} frame_accounts;

dr_status dr_frame_rows_open(dr_frame_rows *rows, dr_load *load, size_t threads, dr_error *err) {
    rows->load = load;
    rows->workers = calloc(threads + 1, sizeof *rows->workers);
    if (!rows->workers) return dr_fail_nomem(err);
    rows->worker_count = threads + 1;
    for (size_t i = 0; i < rows->worker_count; i++) rows->workers[i].maker = dr_frame_maker_make(load);
    return DR_OK;
}

void dr_frame_rows_close(dr_frame_rows *rows) {
    for (size_t i = 0; i < rows->worker_count; i++) dr_frame_maker_free(&rows->workers[i].maker);
    free(rows->workers);
}

dr_status dr_frame_rows_start_batch(dr_block *block, uint64_t epoch, dr_error *err) {
    batch_context *batch = block->context;
    if (!batch) {
        batch = block->context = malloc(sizeof *batch);
        if (!batch) return dr_fail_nomem(err);
        *batch = (batch_context){.lock = PTHREAD_MUTEX_INITIALIZER};
    }
    batch->epoch = epoch;
    dr_counts_clear(&batch->counts);
    return DR_OK;
}

void dr_frame_rows_free_batch(void *block_context) {
    batch_context *batch = block_context;
    dr_counts_free(&batch->counts);
    pthread_mutex_destroy(&batch->lock);
    free(batch);
}

dr_status dr_frame_rows_start_row(const dr_frame_rows *rows, dr_batch_row *row, dr_error *err) {
    struct dr_row_worker *worker = &rows->workers[row->worker];
    dr_frame_maker *maker = &worker->maker;
    batch_context *batch = row->block->context;
    const dr_parser *parser = rows->load->parser;
    bool has_steps = rows->load->frames.has_steps;
    DR_TRY(has_steps ? dr_frame_maker_run(maker, row->record, batch->epoch, err)
                     : dr_frame_maker_fetch(maker, row->record, err));
    pthread_mutex_lock(&batch->lock);
    dr_counts_merge(&batch->counts, &maker->counts);
    pthread_mutex_unlock(&batch->lock);
    if (!has_steps) {
        dr_record fetched = *row->record;
        fetched.payload = maker->stored.payload.data;
        fetched.size = maker->stored.payload.size;
        return dr_unpack_start(row->unpacker, parser, &fetched, err);
    }
    row->is_left_out = maker->frame.drop != DR_KEPT;
    if (row->is_left_out) return DR_OK;
    dr_tensors_row_fill(&worker->row, &maker->frame, parser->count, maker->to_source, dr_buf_bytes(&maker->id));
    return dr_unpack_start_with(row->unpacker, parser, worker->row.values, err);
}

static void write_accounts(const dr_accounts *accounts, dr_json *json) {
    dr_counts_write(&((const frame_accounts *)accounts)->counts, json);
}

static void destroy_accounts(dr_accounts *accounts) {
    dr_counts_free(&((frame_accounts *)accounts)->counts);
    free(accounts);
}

static dr_status add_to_accounts(dr_pass *pass, const dr_counts *counts, dr_error *err) {
    frame_accounts *accounts = (frame_accounts *)pass->accounts;
    if (!accounts) accounts = calloc(1, sizeof *accounts);
    if (!accounts) return dr_fail_nomem(err);
    pass->accounts = &accounts->base;
    accounts->base = (dr_accounts){.write = write_accounts, .destroy = destroy_accounts};
    dr_counts_merge(&accounts->counts, counts);
    return dr_counts_status(&accounts->counts, err);
}

dr_status dr_frame_rows_deliver(const dr_block *block, dr_pass *pass, dr_error *err) {
    const batch_context *batch = block->context;
    if (batch->counts.totals[DR_FRAMES_READ] == 0) return DR_OK;
    pthread_mutex_lock(&pass->lock);
    dr_status st = add_to_accounts(pass, &batch->counts, err);
    pthread_mutex_unlock(&pass->lock);
    return st;
}

/* Records inside a pipeline. Between stages that can take them, a record travels as its place in a file, with its
 * payload only if that is small or cannot be read again. Nobody outside ever sees one. */
#pragma once

#include "pipeline/operation.h"

/* The `next` of a source that has `next_record`. */
dr_status dr_next_from_record(dr_stage *stage, dr_element **out, dr_error *err);
/* Replaces a record with its payload as a byte string, or on failure with NULL. */
dr_status dr_record_to_bytes(dr_fetcher *fetcher, dr_element **element, dr_error *err);
/* Fails unless the element or spec is a single byte string. */
dr_status dr_expect_string(const dr_element *element, dr_error *err);
static inline dr_record dr_record_of_bytes(dr_bytes bytes) {
    return (dr_record){.size = bytes.size, .payload = bytes.size ? bytes.data : (const uint8_t *)""};
}
/* A view of a record or of a single byte string. */
dr_status dr_record_of(const dr_element *element, dr_record *out, dr_error *err);

/* Hands the stage's next `count` records to `take`, or as many as it has left. Each is valid during its call only.
 * Inline, so that `take` is too. */
static inline dr_status dr_take_records(dr_stage *stage, size_t count,
                                        dr_status (*take)(void *context, const dr_record *record, dr_error *err),
                                        void *context, dr_error *err) {
    dr_status st = DR_OK;
    for (; st == DR_OK && count > 0; count--) {
        dr_element *element = NULL;
        dr_record record;
        if (stage && !stage->ended && stage->dataset->operation->next_record) {
            DR_TRY(dr_scope_tick(stage->scope, err));
            st = stage->dataset->operation->next_record(stage, &record, err);
            stage->ended = st == DR_END;
        } else {
            st = dr_stage_next(stage, &element, err);
            if (st == DR_OK) st = dr_record_of(element, &record, err);
        }
        if (st == DR_OK) st = take(context, &record, err);
        if (element) dr_element_free(element);
    }
    return st == DR_END ? DR_OK : st;
}

/* The records of one batch. Start from {0}. */
typedef struct dr_block {
    DR_LIST(dr_record) records;
    dr_buf payloads; /* Of those that came with theirs. */
    size_t bytes;    /* Of all payloads, read or not. */
    size_t fillers;  /* This many at the end stand for no record. They look like lost ones. */
    void *context;   /* For whoever gathers the block; see dr_batcher_options. */
} dr_block;

/* A damaged record's stand-in. */
static inline bool dr_record_is_lost(const dr_record *record) { return !record->file && !record->payload; }
static inline bool dr_is_damage(dr_status status) { return status == DR_ERR_CORRUPT || status == DR_ERR_DATA; }

/* Passes on a failure that ends a load. If it is damage, the message gets the way to go on. */
static inline dr_status dr_fail_load(dr_status status, dr_error *err) {
    if (dr_is_damage(status)) dr_error_advise(err, "load's `on_error=\"skip\"` passes over bad frames");
    return status;
}

/* Refills the block with the stage's next `count` records, or as many as it has left. */
dr_status dr_block_fill(dr_block *block, dr_stage *stage, size_t count, dr_error *err);
/* The same piece by piece. Payloads are copied, and can be used after dr_block_finish(). */
void dr_block_clear(dr_block *block);
dr_status dr_block_add(dr_block *block, const dr_record *record, dr_error *err);
void dr_block_finish(dr_block *block);
void dr_block_free(dr_block *block);

/* Wraps records as elements, and gathers them into blocks for a batch. */
#include "pipeline/records.h"

dr_status dr_next_from_record(dr_stage *stage, dr_element **out, dr_error *err) {
    dr_record record;
    DR_TRY(stage->dataset->operation->next_record(stage, &record, err));
    if (record.payload && !stage->wants_records)
        return dr_scalar_new(DR_BYTES, &(dr_bytes){record.payload, record.size}, out, err);
    *out = dr_element_alloc(DR_ELEMENT_ARRAY, sizeof record + (record.payload ? record.size : 0), NULL);
    if (!*out) return dr_fail_nomem(err);
    dr_record *kept = (*out)->array.data;
    if (record.payload) record.payload = memcpy(kept + 1, record.payload, record.size);
    *kept = record;
    (*out)->is_record = true;
    return DR_OK;
}

dr_status dr_record_to_bytes(dr_fetcher *fetcher, dr_element **element, dr_error *err) {
    dr_element *record = *element;
    dr_bytes payload;
    *element = NULL;
    dr_status st = dr_fetch(fetcher, record->array.data, &payload, err);
    if (st == DR_OK) st = dr_scalar_new(DR_BYTES, &payload, element, err);
    dr_element_free(record);
    return st;
}

dr_status dr_expect_string(const dr_element *element, dr_error *err) {
    if (element->kind == DR_ELEMENT_ARRAY && element->array.dtype == DR_BYTES && element->array.rank == 0) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "parse: expected a serialised Example, not %s", dr_describe(element).text);
}

dr_status dr_record_of(const dr_element *element, dr_record *out, dr_error *err) {
    DR_TRY(dr_expect_string(element, err));
    const void *data = element->array.data;
    *out = element->is_record ? *(const dr_record *)data : dr_record_of_bytes(*(const dr_bytes *)data);
    return DR_OK;
}

static inline dr_status add_record(void *context, const dr_record *record, dr_error *err) {
    dr_block *block = context;
    dr_record *slot = block->records.count < block->records.capacity ? &block->records.items[block->records.count++]
                                                                     : DR_PUSH(&block->records);
    if (!slot) return dr_fail_nomem(err);
    *slot = *record;
    block->bytes += record->size;
    if (record->payload) dr_buf_append(&block->payloads, record->payload, record->size);
    return dr_buf_status(&block->payloads, err);
}

void dr_block_clear(dr_block *block) {
    block->records.count = block->bytes = block->fillers = 0;
    dr_buf_clear(&block->payloads);
}

dr_status dr_block_add(dr_block *block, const dr_record *record, dr_error *err) {
    return add_record(block, record, err);
}

/* The payload buffer may be reallocated while it grows, so the pointers into it are set last. */
void dr_block_finish(dr_block *block) {
    const uint8_t *payload = block->payloads.data ? block->payloads.data : (const uint8_t *)"";
    for (size_t i = 0; i < block->records.count; i++) {
        dr_record *record = &block->records.items[i];
        if (record->payload) {
            record->payload = payload;
            payload += record->size;
        }
    }
}

dr_status dr_block_fill(dr_block *block, dr_stage *stage, size_t count, dr_error *err) {
    dr_block_clear(block);
    DR_TRY(dr_take_records(stage, count, add_record, block, err));
    dr_block_finish(block);
    return DR_OK;
}

void dr_block_free(dr_block *block) {
    free(block->records.items);
    dr_buf_free(&block->payloads);
}

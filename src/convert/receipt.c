/* Saves a finished shard's receipt, and checks a saved one against the plan and the shard's files. */
#include "convert/receipt.h"

#include "base/version.h"
#include "convert/plan/fingerprint.h"
#include "io/output.h"
#include "record/index.h"
#include "text/json_read.h"

dr_path dr_receipt_path(const char *work, const dr_shard_plan *shard) {
    return dr_path_format("%s/" DR_RECEIPT_FOLDER "/%.*s.jsonl", work, (int)dr_path_stem_length(shard->name),
                          shard->name);
}

dr_status dr_receipt_save(const char *work, const dr_shard_plan *shard, const dr_receipt *receipt, dr_error *err) {
    dr_buf text = {.failed = receipt->notes.failed};
    dr_json json = {.out = &text};
    dr_json_map(&json, NULL);
    dr_json_text(&json, "detrec", dr_build_identity());
    dr_json_text(&json, "fingerprint", dr_hex_of(shard->fingerprint).text);
    dr_json_count(&json, "bytes", receipt->bytes);
    dr_counts_write(&receipt->counts, &json);
    dr_json_close(&json);
    dr_buf_puts(&text, "\n");
    dr_buf_append(&text, receipt->notes.data, receipt->notes.size);
    dr_status st = dr_file_save(dr_receipt_path(work, shard).text, &text, err);
    dr_buf_free(&text);
    return st;
}

static dr_status reject(dr_receipt *receipt, const char *problem) {
    receipt->problem = problem;
    return DR_ERR_DATA;
}

/* Reads the first line, and leaves the notes. */
static dr_status read_head(const dr_shard_plan *shard, dr_arena *arena, dr_receipt *receipt, dr_error *err) {
    dr_buf *text = &receipt->notes;
    const uint8_t *end = memchr(text->data, '\n', text->size);
    if (!end) return DR_ERR_DATA;
    size_t length = (size_t)(end + 1 - text->data);
    dr_value *head;
    const char *version;
    DR_TRY(dr_json_parse((dr_bytes){text->data, length}, "receipt", arena, &head, err));
    text->size -= length;
    memmove(text->data, end + 1, text->size);
    DR_TRY(dr_value_member_text(head, "detrec", &version, err));
    if (!dr_streq(version, dr_build_identity())) return reject(receipt, "made by another build of detrec");
    if (!dr_fingerprint_matches(head, shard->fingerprint)) return reject(receipt, "made from other settings or data");
    DR_TRY(dr_value_member_count(head, "bytes", &receipt->bytes, err));
    return dr_counts_read(head, &receipt->counts, err);
}

dr_status dr_receipt_load(const dr_plan *plan, const char *work, const dr_shard_plan *shard, dr_receipt *receipt,
                          dr_error *err) {
    dr_arena arena = {0};
    dr_path path = dr_path_join(work, shard->name);
    uint64_t shard_bytes = 0, index_bytes;
    dr_receipt_clear(receipt);
    dr_status st = dr_file_load(dr_receipt_path(work, shard).text, UINT64_MAX / 8, &receipt->notes, err);
    if (st == DR_OK) st = read_head(shard, &arena, receipt, err);
    if (st == DR_OK && receipt->bytes) st = dr_file_size(path.text, &shard_bytes, err);
    if (st == DR_OK && receipt->bytes) st = dr_file_size(dr_index_path(path.text).text, &index_bytes, err);
    if (st == DR_OK && shard_bytes != receipt->bytes) st = reject(receipt, "changed since it was made");
    if (st == DR_OK && dr_skipped_against_plan(plan, &receipt->counts))
        st = reject(receipt, "made with on_error: skip");
    dr_arena_free(&arena);
    receipt->valid = st == DR_OK;
    return st == DR_ERR_NOT_FOUND || st == DR_ERR_DATA ? DR_OK : st;
}

void dr_receipt_clear(dr_receipt *receipt) {
    receipt->bytes = 0;
    receipt->problem = NULL;
    dr_counts_clear(&receipt->counts);
    dr_buf_clear(&receipt->notes);
}

void dr_receipt_free(dr_receipt *receipt) {
    dr_counts_free(&receipt->counts);
    dr_buf_free(&receipt->notes);
}

/* Saves a finished shard's receipt, and checks a saved one against the plan and the shard's files. */
#include "convert/receipt.h"

#include "base/version.h"
#include "convert/plan/fingerprint.h"
#include "io/output.h"
#include "record/index.h"
#include "text/json_read.h"

dr_path dr_receipt_path(const char *work, const dr_shard_plan *shard) {
    return dr_path_format("%s/" DR_RECEIPT_FOLDER "/%.*s.json", work, (int)dr_path_stem_length(shard->name),
                          shard->name);
}

dr_path dr_receipt_notes_path(const char *work, const dr_shard_plan *shard) {
    return dr_path_format("%s.notes", dr_path_stem(dr_receipt_path(work, shard).text).text);
}

dr_status dr_receipt_save(const char *work, const dr_shard_plan *shard, const dr_receipt *receipt, dr_error *err) {
    dr_buf text = {0};
    dr_json json = {.out = &text};
    dr_json_map(&json, NULL);
    dr_json_text(&json, "detrec", dr_build_identity());
    dr_json_text(&json, "fingerprint", dr_hex_of(shard->fingerprint).text);
    dr_json_count(&json, "bytes", receipt->bytes);
    dr_json_count(&json, "notes_bytes", receipt->notes_bytes);
    dr_counts_write(&receipt->counts, &json);
    dr_json_close(&json);
    dr_buf_puts(&text, "\n");
    dr_path path = dr_receipt_path(work, shard);
    dr_status st = dr_file_save_via(path.text, dr_path_parent(path.text).text, &text, err);
    dr_buf_free(&text);
    return st;
}

static dr_status reject(dr_receipt *receipt, const char *problem) {
    receipt->problem = problem;
    return DR_ERR_DATA;
}

static dr_status read_receipt(const char *path, const dr_shard_plan *shard, dr_arena *arena, dr_receipt *receipt,
                              dr_error *err) {
    dr_value *head;
    const char *version;
    DR_TRY(dr_json_load(path, arena, &head, err));
    DR_TRY(dr_value_member_text(head, "detrec", &version, err));
    if (!dr_streq(version, dr_build_identity())) return reject(receipt, "made by another build of detrec");
    if (!dr_fingerprint_matches(head, shard->fingerprint)) return reject(receipt, "made from other settings or data");
    DR_TRY(dr_value_member_count(head, "bytes", &receipt->bytes, err));
    DR_TRY(dr_value_member_count(head, "notes_bytes", &receipt->notes_bytes, err));
    return dr_counts_read(head, &receipt->counts, err);
}

dr_status dr_receipt_load(const dr_plan *plan, const char *work, const dr_shard_plan *shard, dr_receipt *receipt,
                          dr_error *err) {
    dr_arena arena = {0};
    dr_path path = dr_path_join(work, shard->name);
    uint64_t shard_bytes = 0, notes_bytes = 0, index_bytes;
    dr_receipt_clear(receipt);
    dr_status st = read_receipt(dr_receipt_path(work, shard).text, shard, &arena, receipt, err);
    if (st == DR_OK && receipt->notes_bytes)
        st = dr_file_size(dr_receipt_notes_path(work, shard).text, &notes_bytes, err);
    if (st == DR_OK && receipt->bytes) st = dr_file_size(path.text, &shard_bytes, err);
    if (st == DR_OK && receipt->bytes) st = dr_file_size(dr_index_path(path.text).text, &index_bytes, err);
    if (st == DR_OK && (shard_bytes != receipt->bytes || notes_bytes != receipt->notes_bytes))
        st = reject(receipt, "changed since it was made");
    if (st == DR_OK && dr_skipped_against_plan(plan, &receipt->counts))
        st = reject(receipt, "made with on_error: skip");
    dr_arena_free(&arena);
    receipt->valid = st == DR_OK;
    return st == DR_ERR_NOT_FOUND || st == DR_ERR_DATA ? DR_OK : st;
}

void dr_receipt_clear(dr_receipt *receipt) {
    receipt->bytes = receipt->notes_bytes = 0;
    receipt->problem = NULL;
    dr_counts_clear(&receipt->counts);
}

void dr_receipt_free(dr_receipt *receipt) { dr_counts_free(&receipt->counts); }

/* Merges the receipts of a folder, and writes its sidecars. */
#include "convert/sidecars.h"

#include "convert/notes.h"
#include "convert/plan/fingerprint.h"
#include "convert/receipt.h"
#include "io/output.h"
#include "store/tfr_config.h"

typedef struct {
    const dr_plan *plan;
    const dr_folder_plan *folder;
    const char *work;
    DR_LIST(dr_shard_entry) shards;
    dr_counts counts;
    dr_receipt receipt;
    dr_output notes;
    dr_buf text;
    dr_arena texts;
} merger;

void dr_count_unmatched(const dr_folder_plan *folder, dr_counts *counts) {
    for (size_t i = 0; i < folder->unmatched.count; i++)
        dr_counts_add(counts, DR_UNMATCHED, folder->unmatched.items[i].reason, folder->unmatched.items[i].amount);
}

void dr_note_unmatched(const dr_folder_plan *folder, size_t number, dr_buf *notes) {
    const dr_unmatched *unmatched = &folder->unmatched.items[number];
    dr_note note = {.what = "labels", .action = "unmatched", .reason = unmatched->reason, .where = unmatched->where};
    dr_note_write(folder->dataset->source, &note, notes);
}

const char *dr_layout_sidecar_write(const dr_plan *plan, const dr_folder_plan *folder, uint64_t length, dr_buf *out) {
    if (plan->settings.layout == DR_LAYOUT_TENSORS) {
        dr_tfr_config_write(folder->dataset->schema, length, out);
        return DR_TFR_CONFIG_NAME;
    }
    dr_label_map_write(plan->labels, plan->class_count, out);
    return DR_LABEL_MAP_NAME;
}

void dr_folder_manifest_write(const dr_plan *plan, const dr_folder_plan *folder, const dr_shard_entry *shards,
                              size_t shard_count, const dr_counts *counts, dr_buf *out) {
    const dr_frame_options *frame = &folder->dataset->frame;
    dr_arena arena = {0};
    dr_manifest manifest = {.layout = dr_layout_name(plan->settings.layout),
                            .compression = plan->settings.compression,
                            .schema = dr_planned_schema(plan, folder, &arena),
                            .shards = shards,
                            .shard_count = shard_count,
                            .classes = plan->classes,
                            .class_count = plan->class_count,
                            .size = {frame->size[0], frame->size[1]},
                            .channels = frame->bgr ? "bgr" : "rgb",
                            .targets = frame->targets,
                            .shapes = folder->dataset->shapes};
    dr_json json = {.out = out};
    dr_json_map_block(&json, NULL);
    dr_manifest_write(&manifest, &json);
    if (counts) {
        dr_json_map_block(&json, "counts");
        dr_counts_write(counts, &json);
        dr_json_close(&json);
    }
    dr_fingerprint_write(plan, folder, &json);
    dr_json_close(&json);
    out->failed |= arena.failed;
    dr_arena_free(&arena);
}

static dr_status merge_receipt(merger *m, const dr_shard_plan *shard, dr_error *err) {
    DR_TRY(dr_receipt_load(m->plan, m->work, shard, &m->receipt, err));
    if (!m->receipt.valid)
        return dr_fail(err, DR_ERR_CONFLICT, "%s/%s: the shard is missing, or was changed during the build", m->work,
                       shard->name);
    dr_counts_merge(&m->counts, &m->receipt.counts);
    if (m->receipt.bytes) {
        dr_shard_entry *entry = DR_PUSH(&m->shards);
        if (!entry) return dr_fail_nomem(err);
        *entry = (dr_shard_entry){
            .name = shard->name, .records = m->receipt.counts.totals[DR_FRAMES_WRITTEN], .bytes = m->receipt.bytes};
        /* For an update, which has nothing to reuse in a folder of one shard. */
        if (m->folder->shards.count > 1)
            entry->fingerprint = dr_arena_strdup(&m->texts, dr_hex_of(shard->fingerprint).text);
        DR_TRY(dr_arena_status(&m->texts, err));
    }
    return m->receipt.notes_bytes ? dr_output_copy(&m->notes, dr_receipt_notes_path(m->work, shard).text, err) : DR_OK;
}

static dr_status write_notes(merger *m, dr_error *err) {
    const dr_folder_plan *folder = m->folder;
    DR_TRY(dr_output_open(&m->notes, dr_path_join(m->work, DR_NOTES_NAME).text, err));
    for (size_t i = 0; i < folder->shards.count; i++) DR_TRY(merge_receipt(m, &folder->shards.items[i], err));
    dr_count_unmatched(folder, &m->counts);
    for (size_t i = 0; i < folder->unmatched.count; i++) {
        dr_note_unmatched(folder, i, &m->text);
        DR_TRY(dr_buf_status(&m->text, err));
        DR_TRY(dr_output_write(&m->notes, m->text.data, m->text.size, err));
        dr_buf_clear(&m->text);
    }
    return dr_output_commit(&m->notes, err);
}

static dr_status save_text(merger *m, const char *name, dr_error *err) {
    DR_TRY(dr_file_save(dr_path_join(m->work, name).text, &m->text, err));
    dr_buf_clear(&m->text);
    return dr_folder_sync(m->work, err);
}

static dr_status write_all(merger *m, dr_error *err) {
    const dr_plan *plan = m->plan;
    DR_TRY(write_notes(m, err));
    if (m->shards.count == 0)
        return dr_fail(err, DR_ERR_DATA,
                       "%s is empty: all of its %zu frames were dropped, as %s/" DR_NOTES_NAME " tells",
                       m->folder->name, m->folder->frame_count, m->work);
    DR_TRY(save_text(m, dr_layout_sidecar_write(plan, m->folder, m->counts.totals[DR_FRAMES_WRITTEN], &m->text), err));

    dr_folder_manifest_write(plan, m->folder, m->shards.items, m->shards.count, &m->counts, &m->text);
    return save_text(m, DR_MANIFEST_NAME, err);
}

dr_status dr_sidecars_write(const dr_plan *plan, const dr_folder_plan *folder, const char *work, dr_error *err) {
    merger m = {.plan = plan, .folder = folder, .work = work};
    dr_status st = write_all(&m, err);
    dr_output_discard(&m.notes);
    dr_receipt_free(&m.receipt);
    dr_counts_free(&m.counts);
    dr_buf_free(&m.text);
    dr_arena_free(&m.texts);
    free(m.shards.items);
    return st;
}

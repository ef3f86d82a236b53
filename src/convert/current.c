/* Compares a built folder's manifest and files with the plan, to tell a current folder from a stale one. */
#include "convert/current.h"

#include "convert/notes.h"
#include "convert/plan/fingerprint.h"
#include "convert/receipt.h"
#include "record/index.h"
#include "store/manifest.h"
#include "store/tfr_config.h"

static dr_status require_file(const char *path, dr_error *err) {
    return dr_is_file(path) ? DR_OK : dr_fail(err, DR_ERR_CORRUPT, "%s is missing", path);
}

static dr_status check_files(const dr_plan *plan, const dr_manifest *manifest, const char *path,
                             dr_folder_result *result, dr_error *err) {
    result->shards = manifest->shard_count;
    result->bytes = 0;
    for (const dr_shard_entry *shard = manifest->shards; shard < manifest->shards + manifest->shard_count; shard++) {
        DR_TRY(dr_shard_entry_check(shard, path, err));
        DR_TRY(require_file(dr_index_path(dr_path_join(path, shard->name).text).text, err));
        result->bytes += shard->bytes;
    }
    DR_TRY(require_file(dr_path_join(path, DR_NOTES_NAME).text, err));
    return require_file(
        dr_path_join(path, plan->settings.layout == DR_LAYOUT_TENSORS ? DR_TFR_CONFIG_NAME : DR_LABEL_MAP_NAME).text,
        err);
}

static dr_status compare(const dr_plan *plan, const dr_folder_plan *folder, const dr_manifest *manifest,
                         dr_counts *counts, dr_error *err) {
    const dr_value *stored_counts;
    if (!dr_fingerprint_matches(manifest->document, folder->fingerprint)) {
        dr_buf changes = {0};
        dr_status st = dr_fingerprint_explain(plan, folder, manifest->document, &changes, err);
        if (st == DR_OK) st = dr_fail(err, DR_ERR_CONFLICT, "%s", dr_buf_text(&changes));
        dr_buf_free(&changes);
        return st;
    }
    dr_counts_clear(counts);
    DR_TRY(dr_value_member(manifest->document, "counts", DR_VALUE_MAP, &stored_counts, err));
    DR_TRY(dr_counts_read(stored_counts, counts, err));
    if (dr_skipped_against_plan(plan, counts))
        return dr_fail(err, DR_ERR_CONFLICT, "it skipped bad frames, and on_error is now fail");
    return DR_OK;
}

dr_status dr_check_current(const dr_plan *plan, const dr_folder_plan *folder, const char *path,
                           dr_folder_result *result, dr_error *err) {
    dr_arena arena = {0};
    dr_manifest manifest;
    dr_error cause;
    dr_folder_result unwanted = {0};
    if (!result) result = &unwanted;
    dr_status st = dr_manifest_load(path, &arena, &manifest, &cause);
    if (st == DR_OK) st = compare(plan, folder, &manifest, &result->counts, &cause);
    if (st == DR_OK) st = check_files(plan, &manifest, path, result, &cause);
    dr_arena_free(&arena);
    dr_counts_free(&unwanted.counts);
    if (st == DR_OK) return DR_OK;
    if (st == DR_ERR_IO || st == DR_ERR_NOMEM) return dr_fail(err, st, "%s", cause.message);
    return dr_fail(err, DR_ERR_CONFLICT, "%s is stale: %s. Give --force to build it afresh, or choose another output",
                   path, cause.message);
}

bool dr_work_is_complete(const dr_plan *plan, const dr_folder_plan *folder, const dr_workspace *space) {
    return dr_check_current(plan, folder, space->work.text, NULL, NULL) == DR_OK;
}

dr_status dr_check_final(const dr_plan *plan, const dr_folder_plan *folder, const dr_workspace *space,
                         dr_folder_result *result, bool *needs_build, dr_error *err) {
    const char *final = space->final.text;
    *needs_build = true;
    if (!dr_path_exists(final)) return DR_OK;
    if (!dr_is_file(dr_path_join(final, DR_MANIFEST_NAME).text))
        return dr_fail(err, DR_ERR_CONFLICT,
                       "%s exists and has no " DR_MANIFEST_NAME
                       ", so it is never replaced; move it, or choose another output",
                       final);
    /* The `replacing` marker is removed with the receipts, by which time the work folder is complete. */
    if (dr_plan_starts_afresh(plan) || dr_workspace_is_replacing(space, folder) ||
        dr_work_is_complete(plan, folder, space))
        return DR_OK;
    dr_status st = dr_check_current(plan, folder, final, result, err);
    *needs_build = st != DR_OK;
    return st == DR_ERR_CONFLICT && plan->options.force ? DR_OK : st;
}

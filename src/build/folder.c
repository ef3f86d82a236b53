#include "build/folder.h"

#include "base/output.h"
#include "build/fingerprint.h"
#include "build/notes.h"
#include "build/receipt.h"
#include "build/sidecars.h"
#include "build/workspace.h"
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

/* DR_OK if the folder at `path` is what the plan would write, and DR_ERR_CONFLICT with the reason if it is not. */
static dr_status check_current(const dr_plan *plan, const dr_folder_plan *folder, const char *path,
                               dr_folder_result *result, dr_error *err) {
    dr_arena arena = {0};
    dr_manifest manifest;
    dr_error cause;
    dr_status st = dr_manifest_load(path, &arena, &manifest, &cause);
    if (st == DR_OK) st = compare(plan, folder, &manifest, &result->counts, &cause);
    if (st == DR_OK) st = check_files(plan, &manifest, path, result, &cause);
    dr_arena_free(&arena);
    if (st == DR_OK) return DR_OK;
    if (st == DR_ERR_IO || st == DR_ERR_NOMEM) return dr_fail(err, st, "%s", cause.message);
    return dr_fail(err, DR_ERR_CONFLICT, "%s is stale: %s. Give --force to build it afresh, or choose another output",
                   path, cause.message);
}

/* DR_OK if the final folder is current, and DR_END if one is to be built. */
static dr_status judge_final(const dr_plan *plan, const dr_folder_plan *folder, const dr_workspace *space,
                             dr_folder_result *result, dr_error *err) {
    const char *final = space->final.text;
    if (!dr_path_exists(final)) return DR_END;
    if (!dr_is_file(dr_path_join(final, DR_MANIFEST_NAME).text))
        return dr_fail(err, DR_ERR_CONFLICT,
                       "%s exists and has no " DR_MANIFEST_NAME
                       ", so it is never replaced; move it, or choose another output",
                       final);
    return plan->options.force || dr_workspace_is_replacing(space) ? DR_END
                                                                   : check_current(plan, folder, final, result, err);
}

dr_status dr_folder_check_final(const dr_plan *plan, const dr_folder_plan *folder, dr_error *err) {
    dr_workspace space = dr_workspace_at(plan->settings.output, folder->name);
    dr_folder_result result = {0};
    dr_status st = judge_final(plan, folder, &space, &result, err);
    dr_counts_free(&result.counts);
    return st == DR_END ? DR_OK : st;
}

static dr_status fill_workspace(const dr_plan *plan, const dr_folder_plan *folder, const dr_workspace *space,
                                dr_progress progress, dr_folder_result *result, dr_error *err) {
    bool *finished = calloc(folder->shards.count, sizeof *finished);
    if (!finished) return dr_fail_nomem(err);
    dr_status st = dr_workspace_prepare(space, plan, folder, plan->options.force, finished, err);
    for (size_t i = 0; i < folder->shards.count; i++) result->kept_shards += finished[i];
    if (st == DR_OK) st = dr_shards_write(plan, folder, space->work.text, finished, progress, err);
    free(finished);
    if (st == DR_OK) st = dr_sidecars_write(plan, folder, space->work.text, err);
    return st == DR_OK ? check_current(plan, folder, space->work.text, result, err) : st;
}

static dr_status build_in(const dr_plan *plan, const dr_folder_plan *folder, dr_workspace *space, dr_progress progress,
                          dr_folder_result *result, dr_error *err) {
    dr_status st = judge_final(plan, folder, space, result, err);
    if (st == DR_END) {
        DR_TRY(dr_workspace_claim(space, err));
        st = judge_final(plan, folder, space, result, err); /* Another build may have finished in between. */
    }
    /* A forced build that was killed at its very start leaves an empty work folder, which releasing removes. */
    if (st == DR_OK && space->lock < 0 && dr_is_folder(space->work.text)) dr_workspace_claim(space, NULL);
    result->outcome = st == DR_OK ? DR_OUTCOME_CURRENT : DR_OUTCOME_BUILT;
    if (st != DR_END) return st == DR_OK ? dr_remove(space->replaced.text, err) : st;
    /* A run that was killed while it published has left a whole folder. */
    if (!plan->options.force && check_current(plan, folder, space->work.text, result, NULL) == DR_OK)
        result->kept_shards = result->shards;
    else
        DR_TRY(fill_workspace(plan, folder, space, progress, result, err));
    return dr_workspace_publish(space, err);
}

dr_status dr_folder_build(const dr_plan *plan, const dr_folder_plan *folder, dr_progress progress,
                          dr_folder_result *result, dr_error *err) {
    if (plan->options.dry_run) {
        *result = (dr_folder_result){DR_OUTCOME_DRY_RUN, folder->shards.count};
        dr_count_unmatched(folder, &result->counts);
        return dr_shards_count(plan, folder, progress, &result->counts, err);
    }
    dr_workspace space = dr_workspace_at(plan->settings.output, folder->name);
    dr_status st = build_in(plan, folder, &space, progress, result, err);
    dr_workspace_release(&space);
    return st;
}

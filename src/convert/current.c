/* Compares a built folder's manifest and files with the plan, to tell a current folder from a stale one. */
#include "convert/current.h"

#include "convert/folder_files.h"
#include "convert/plan/fingerprint.h"
#include "convert/receipt.h"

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

/* Two datasets of one format get the same folder name, so the advice to replace one says what is in there. */
static dr_path describe_stored(const dr_manifest *manifest) {
    enum { NAMED_CLASSES = 3 };
    const char *format = dr_value_text_of(dr_value_get(manifest->document, "settings"), "source");
    if (!manifest->shards) return dr_path_format("all that is in it");
    dr_path text = dr_path_format("its %" PRIu64 " %s%s%s", dr_manifest_length(manifest), format, format[0] ? " " : "",
                                  format[0] ? "frames" : "records");
    for (size_t i = 0; manifest->classes && i < DR_MIN(manifest->class_count, NAMED_CLASSES); i++)
        text = dr_path_format("%s%s%.60s", text.text, i ? ", " : " of ", manifest->classes[i]);
    if (manifest->class_count <= NAMED_CLASSES) return text;
    return dr_path_format("%s and %zu more", text.text, manifest->class_count - NAMED_CLASSES);
}

dr_status dr_check_current(const dr_plan *plan, const dr_folder_plan *folder, const char *path,
                           dr_folder_result *result, dr_error *err) {
    dr_arena arena = {0};
    dr_manifest manifest = {0};
    dr_error cause;
    dr_folder_result unwanted = {0};
    if (!result) result = &unwanted;
    dr_status st = dr_manifest_load(path, &arena, &manifest, &cause);
    if (st == DR_OK) st = compare(plan, folder, &manifest, &result->counts, &cause);
    if (st == DR_OK) st = dr_check_folder_files(plan, folder, &manifest, &result->counts, path, &cause);
    if (st == DR_OK) {
        result->shards = manifest.shard_count;
        result->bytes = 0;
        for (size_t i = 0; i < manifest.shard_count; i++) result->bytes += manifest.shards[i].bytes;
    } else if (st == DR_ERR_IO || st == DR_ERR_NOMEM) {
        dr_error_set(err, st, "%s", cause.message);
    } else {
        st = dr_fail(err, DR_ERR_CONFLICT,
                     "%s is stale: %s. Give --force to replace %s with a build of %s, or choose another output. "
                     "--update replaces it too, and reuses the shards that still hold",
                     path, cause.message, describe_stored(&manifest).text,
                     folder->dataset->settings->path ? folder->dataset->source->root : "these frames");
    }
    dr_arena_free(&arena);
    dr_counts_free(&unwanted.counts);
    return st;
}

bool dr_work_is_complete(const dr_plan *plan, const dr_folder_plan *folder, const dr_workspace *space) {
    return dr_check_current(plan, folder, space->work.text, NULL, NULL) == DR_OK;
}

dr_status dr_check_final(const dr_plan *plan, const dr_folder_plan *folder, const dr_workspace *space,
                         dr_folder_result *result, bool *needs_build, dr_error *err) {
    const char *final = space->final.text;
    *needs_build = true;
    if (!dr_path_exists(final)) return DR_OK;
    bool has_manifest = dr_is_file(dr_path_join(final, DR_MANIFEST_NAME).text);
    /* A run that moved the files one by one was killed. */
    if (!has_manifest &&
        (dr_folder_is_marked(final) || (dr_is_folder(space->work.text) && dr_check_vacant(final, NULL) == DR_OK)))
        return DR_OK;
    if (!has_manifest)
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
    return st == DR_ERR_CONFLICT && (plan->options.force || plan->options.update) ? DR_OK : st;
}

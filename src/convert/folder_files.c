/* Checks shards by their sizes, indexes by their sums, notes by their number, and the rest by writing it again. */
#include "convert/folder_files.h"

#include "convert/notes.h"
#include "convert/sidecars.h"
#include "record/index.h"
#include "store/store.h"
#include "text/text.h"

static dr_status fail_damaged(const char *path, dr_error *err) {
    return dr_fail(err, DR_ERR_CORRUPT, "%s is damaged, or was edited", path);
}

static dr_status require_file(const char *path, dr_error *err) {
    return dr_is_file(path) ? DR_OK : dr_fail(err, DR_ERR_CORRUPT, "%s is missing", path);
}

static dr_status load(const char *path, dr_buf *out, dr_error *err) {
    DR_TRY(require_file(path, err));
    return dr_file_load(path, UINT32_MAX, out, err);
}

dr_status dr_check_shard_index(const dr_shard_entry *shard, bool is_plain, const char *folder, dr_buf *text,
                               dr_error *err) {
    dr_path path = dr_index_path(dr_path_join(folder, shard->name).text);
    DR_TRY(load(path.text, text, err));
    const char *rest = dr_buf_text(text);
    uint64_t records = 0, end = 0, offset, size;
    for (dr_status st; (st = dr_index_next(&rest, &offset, &size)) != DR_END; records++) {
        if (st != DR_OK || offset != end) return fail_damaged(path.text, err);
        end += size;
    }
    return records == shard->records && (!is_plain || end == shard->bytes) ? DR_OK : fail_damaged(path.text, err);
}

static dr_status check_notes(const char *path, uint64_t expected, dr_error *err) {
    dr_file *file;
    uint8_t piece[32 << 10];
    uint64_t lines = 0;
    bool is_text = true;
    DR_TRY(require_file(path, err));
    DR_TRY(dr_file_open(path, &file, err));
    dr_status st = DR_OK;
    for (size_t got = sizeof piece; st == DR_OK && got == sizeof piece;) {
        st = dr_file_read(file, piece, sizeof piece, &got, err);
        lines += dr_count_newlines((dr_bytes){.data = piece, .size = got});
        is_text &= !memchr(piece, 0, got);
    }
    dr_file_close(file);
    return st != DR_OK || (is_text && lines == expected) ? st : fail_damaged(path, err);
}

static bool describes_plan(const dr_plan *plan, const dr_manifest *manifest, const dr_counts *counts) {
    bool agrees = manifest->class_count == plan->class_count && manifest->compression == plan->settings.compression &&
                  dr_streq(manifest->layout, dr_layout_name(plan->settings.layout)) &&
                  dr_manifest_length(manifest) == counts->totals[DR_FRAMES_WRITTEN];
    for (size_t i = 0; agrees && i < plan->class_count; i++) agrees = dr_streq(manifest->classes[i], plan->classes[i]);
    return agrees;
}

static dr_status check_all(const dr_plan *plan, const dr_folder_plan *folder, const dr_manifest *manifest,
                           const dr_counts *counts, const char *path, dr_buf texts[2], dr_error *err) {
    if (!describes_plan(plan, manifest, counts)) return fail_damaged(manifest->document->file, err);
    /* As a reader does, which refuses a shard that is missing, cut or stray. */
    dr_store *store;
    DR_TRY(dr_store_open(path, &store, err));
    dr_store_free(store);
    for (size_t i = 0; i < manifest->shard_count; i++)
        DR_TRY(dr_check_shard_index(&manifest->shards[i], manifest->compression == DR_COMPRESSION_NONE, path, &texts[0],
                                    err));

    const char *name = dr_layout_sidecar_write(plan, folder, counts->totals[DR_FRAMES_WRITTEN], &texts[1]);
    dr_path sidecar = dr_path_join(path, name);
    DR_TRY(dr_buf_status(&texts[1], err));
    DR_TRY(load(sidecar.text, &texts[0], err));
    if (!dr_bytes_equal(dr_buf_bytes(&texts[0]), dr_buf_bytes(&texts[1]))) return fail_damaged(sidecar.text, err);
    return check_notes(dr_path_join(path, DR_NOTES_NAME).text, dr_notes_for(counts) + folder->unmatched.count, err);
}

dr_status dr_check_folder_files(const dr_plan *plan, const dr_folder_plan *folder, const dr_manifest *manifest,
                                const dr_counts *counts, const char *path, dr_error *err) {
    dr_buf texts[2] = {{0}};
    dr_status st = check_all(plan, folder, manifest, counts, path, texts, err);
    for (size_t i = 0; i < DR_COUNT(texts); i++) dr_buf_free(&texts[i]);
    return st;
}

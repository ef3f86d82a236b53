/* Writers agree on no one ending: a.tfrecord, a.record-00000-of-00004, data_tfrecord-00000-of-00001.gz. */
#include "store/record_files.h"

#include "base/words.h"
#include "record/framing.h"
#include "record/reader.h"

static bool ends_with_any(const char *name, const char *const *endings) {
    while (*endings && !dr_ends_with_nocase(name, *endings)) endings++;
    return *endings != NULL;
}

static bool marks_records(const char *text) {
    return strcasestr(text, "tfrec") || strcasestr(text, ".record") || strstr(text, "-of-0") ||
           dr_ends_with_nocase(text, ".tfr");
}

bool dr_starts_as_records(const char *path) {
    uint8_t head[DR_RECORD_HEADER];
    size_t size = 0;
    dr_file *file;
    if (!dr_is_file(path) || dr_file_open(path, &file, NULL) != DR_OK) return false;
    dr_file_read(file, head, sizeof head, &size, NULL);
    dr_file_close(file);
    return size == sizeof head &&
           (dr_record_header_valid(head) || dr_detect_compression((dr_bytes){head, size}) != DR_COMPRESSION_NONE);
}

bool dr_is_record_file(const char *path) {
    static const char *const never[] = {".idx", ".index", ".tfindex", ".json", ".txt",  ".pbtxt",
                                        ".csv", ".md",    ".py",      ".png",  ".html", NULL};
    static const char *const compressed[] = {".gz", ".gzip", ".zlib", ".zz", NULL};
    const char *name = dr_path_name(path), *ending = name + dr_path_stem_length(name);
    if (!marks_records(name) || ends_with_any(name, never)) return false;
    /* A file that is named as a shard counts whatever it holds, so that its damage is reported. */
    bool is_numbered = ending[strspn(ending, ".0123456789")] == 0;
    return is_numbered || marks_records(ending) || ends_with_any(name, compressed) || dr_starts_as_records(path);
}

dr_status dr_record_files_list(const char *folder, dr_arena *arena, dr_listing *out, dr_error *err) {
    DR_TRY(dr_folder_list(folder, DR_LIST_FILES, arena, out, err));
    size_t kept = 0;
    for (size_t i = 0; i < out->count; i++) {
        dr_path path = dr_path_join(folder, out->names[i]);
        if (dr_is_record_file(path.text)) out->names[kept++] = dr_arena_strdup(arena, path.text);
    }
    out->count = kept;
    return dr_arena_status(arena, err);
}

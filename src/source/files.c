/* Finding and pairing a source's files. */
#include "source/format.h"

#include "image/codec.h"

const char *dr_source_join(dr_source *source, const char *folder, const char *name) {
    return dr_arena_strdup(&source->arena, dr_path_join(folder, name).text);
}

const char *dr_source_stem(dr_source *source, const char *name) {
    return dr_arena_strndup(&source->arena, name, dr_path_stem_length(name));
}

dr_status dr_source_list(dr_source *source, const char *folder, dr_list_kind kind, dr_listing *out, dr_error *err) {
    dr_status st = dr_folder_list(dr_source_path(source, folder).text, kind, &source->arena, out, err);
    DR_TRY(st == DR_ERR_NOT_FOUND ? DR_OK : st);
    size_t kept = 0;
    for (size_t i = 0; i < out->count; i++)
        if (!dr_streq(out->names[i], "__MACOSX") && !dr_streq(out->names[i], "lost+found"))
            out->names[kept++] = out->names[i];
    out->count = kept;
    return DR_OK;
}

dr_status dr_source_list_files(dr_source *source, const char *folder, const char *ending, dr_listing *out,
                               dr_error *err) {
    DR_TRY(dr_source_list(source, folder, DR_LIST_FILES, out, err));
    size_t kept = 0;
    for (size_t i = 0; i < out->count; i++)
        if (ending ? dr_ends_with_nocase(out->names[i], ending) : dr_is_image_name(out->names[i]))
            out->names[kept++] = out->names[i];
    out->count = kept;
    return DR_OK;
}

const char *dr_source_subfolder(dr_source *source, const char *folder, const char *const *names) {
    dr_listing present;
    dr_status st = dr_source_list(source, folder, DR_LIST_FOLDERS, &present, NULL);
    if (st == DR_ERR_NOMEM) source->arena.failed = true;
    for (; st == DR_OK && *names; names++) {
        ptrdiff_t match = dr_match_word(*names, present.names, present.count);
        if (match >= 0) return dr_source_join(source, folder, present.names[match]);
    }
    return NULL;
}

static dr_path stem_of(const char *path) {
    const char *name = dr_path_name(path);
    return dr_path_format("%.*s", (int)dr_path_stem_length(name), name);
}

dr_status dr_stems_add_folder(dr_stems *stems, dr_source *source, const char *folder, const char *ending,
                              dr_error *err) {
    dr_listing files;
    DR_TRY(dr_source_list_files(source, folder, ending, &files, err));
    for (size_t i = 0; i < files.count; i++) {
        uint32_t number;
        DR_TRY(dr_names_add(&stems->stems, stem_of(files.names[i]).text, &number, err));
        if (number < stems->files.count) {
            stems->files.items[number].shared = true;
            continue;
        }
        struct dr_stem_file *file = DR_PUSH(&stems->files);
        if (!file) return dr_fail_nomem(err);
        file->path = dr_source_join(source, folder, files.names[i]);
    }
    return DR_OK;
}

const struct dr_stem_file *dr_stems_claim(dr_stems *stems, const char *name) {
    uint32_t number;
    if (!dr_names_find(&stems->stems, stem_of(name).text, &number)) return NULL;
    stems->files.items[number].claimed = true;
    return &stems->files.items[number];
}

dr_status dr_stems_report_unclaimed(const dr_stems *stems, dr_source_split *split, const char *reason,
                                    const char *cause, dr_error *err) {
    for (size_t i = 0; i < stems->files.count; i++)
        if (!stems->files.items[i].claimed)
            DR_TRY(dr_split_add_unmatched(split, reason, 1, (dr_fault){stems->files.items[i].path, 0, cause}, err));
    return DR_OK;
}

void dr_stems_free(dr_stems *stems) {
    dr_names_free(&stems->stems);
    free(stems->files.items);
    *stems = (dr_stems){0};
}

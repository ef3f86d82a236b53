/* Finding and pairing a source's files. */
#include "source/format.h"

#include <unistd.h>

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

typedef DR_LIST(const char *) name_list;

static dr_status walk(dr_source *source, const char *top, const char *below, const char *ending, name_list *found,
                      dr_error *err) {
    enum { DEEPEST = 1024 }; /* In characters. Only a link that leads in a circle gets there. */
    const char *folder = dr_source_join(source, top, below);
    dr_listing files, folders;
    if (strlen(below) > DEEPEST)
        return dr_fail(err, DR_ERR_DATA, "%s: folders are nested without end", dr_source_path(source, top).text);
    DR_TRY(dr_source_list_files(source, folder, ending, &files, err));
    for (size_t i = 0; i < files.count; i++) {
        const char **name = DR_PUSH(found);
        if (!name) return dr_fail_nomem(err);
        *name = below[0] ? dr_source_join(source, below, files.names[i]) : files.names[i];
    }
    DR_TRY(dr_source_list(source, folder, DR_LIST_FOLDERS, &folders, err));
    for (size_t i = 0; i < folders.count; i++)
        DR_TRY(walk(source, top, dr_source_join(source, below, folders.names[i]), ending, found, err));
    return dr_arena_status(&source->arena, err);
}

dr_status dr_source_list_tree(dr_source *source, const char *folder, const char *ending, dr_listing *out,
                              dr_error *err) {
    name_list found = {0};
    dr_status st = walk(source, folder, "", ending, &found, err);
    out->names = dr_arena_copy(&source->arena, (const void *)found.items, found.count, sizeof *found.items);
    out->count = found.count;
    free((void *)found.items);
    return st == DR_OK && !out->names ? dr_fail_nomem(err) : st;
}

dr_status dr_source_has_files(const dr_source *source, const char *folder, const char *ending, bool *any,
                              dr_error *err) {
    dr_source temporary = {.root = source->root};
    dr_listing files = {0};
    dr_status st = dr_source_list_files(&temporary, folder, ending, &files, err);
    *any = files.count > 0;
    dr_arena_free(&temporary.arena);
    return st;
}

bool dr_source_file_has(dr_source *source, const char *file, const char *const *marks) {
    char start[32 << 10];
    size_t size = 0, kept = 0;
    int fd;
    dr_path path = dr_source_path(source, file);
    if (dr_file_open(path.text, &fd, NULL, NULL) != DR_OK) return false;
    dr_file_read(fd, path.text, start, sizeof start - 1, &size, NULL);
    close(fd);
    for (size_t i = 0; i < size; i++)
        if ((uint8_t)start[i] > ' ') start[kept++] = start[i];
    start[kept] = 0;
    while (*marks && !strcasestr(start, *marks)) marks++;
    return *marks != NULL;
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

dr_status dr_stems_add(dr_stems *stems, dr_source *source, const char *folder, dr_listing files, dr_error *err) {
    for (size_t i = 0; i < files.count; i++) {
        uint32_t number;
        DR_TRY(dr_names_add(&stems->stems, dr_path_stem(files.names[i]).text, &number, err));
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

dr_status dr_stems_add_folder(dr_stems *stems, dr_source *source, const char *folder, const char *ending,
                              bool whole_tree, dr_error *err) {
    dr_source temporary = {.root = source->root}; /* The listing is not kept for the length of the build. */
    dr_listing files;
    dr_status st = whole_tree ? dr_source_list_tree(&temporary, folder, ending, &files, err)
                              : dr_source_list_files(&temporary, folder, ending, &files, err);
    if (st == DR_OK) st = dr_stems_add(stems, source, folder, files, err);
    dr_arena_free(&temporary.arena);
    return st;
}

const struct dr_stem_file *dr_stems_claim(dr_stems *stems, const char *stem) {
    uint32_t number;
    if (!dr_names_find(&stems->stems, stem, &number)) return NULL;
    stems->files.items[number].claimed = true;
    return &stems->files.items[number];
}

dr_status dr_stems_report_unclaimed(const dr_stems *stems, dr_source_split *split, const char *reason,
                                    const char *cause, dr_error *err) {
    for (size_t i = 0; i < stems->files.count; i++) {
        dr_fault where = {.file = stems->files.items[i].path, .cause = cause};
        if (!stems->files.items[i].claimed) DR_TRY(dr_split_add_unmatched(split, reason, 1, where, err));
    }
    return DR_OK;
}

void dr_stems_free(dr_stems *stems) {
    dr_names_free(&stems->stems);
    free(stems->files.items);
    *stems = (dr_stems){0};
}

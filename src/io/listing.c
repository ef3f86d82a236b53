/* Sorted listings of folders, and the paths that match a pattern. */
#include <fnmatch.h>
#include <glob.h>

#include "base/words.h"
#include "io/file_system.h"
#include "io/lookups.h"
#include "io/zip/archive.h"

typedef DR_LIST(const char *) name_list;

static dr_status add_name(name_list *names, const char *name, dr_arena *arena, dr_error *err) {
    const char **slot = DR_PUSH(names);
    if (!slot) return dr_fail_nomem(err);
    *slot = dr_arena_strdup(arena, name);
    return dr_arena_status(arena, err);
}

static dr_status sort_into(const name_list *names, dr_arena *arena, dr_listing *out, dr_error *err) {
    dr_sort_words(names->items, names->count);
    out->names = dr_arena_copy(arena, names->items, names->count, sizeof(char *));
    out->count = out->names ? names->count : 0;
    return dr_arena_status(arena, err);
}

typedef struct {
    dr_listing *wanted[2]; /* By kind. */
    name_list names[2];
    dr_arena *arena;
} entries;

static dr_status add_entry(void *context, const char *name, dr_list_kind kind, dr_error *err) {
    entries *e = context;
    return name[0] == '.' || !e->wanted[kind] ? DR_OK : add_name(&e->names[kind], name, e->arena, err);
}

dr_status dr_folder_read(const char *path, dr_arena *arena, dr_listing *files, dr_listing *folders, dr_error *err) {
    entries e = {.wanted = {[DR_LIST_FILES] = files, [DR_LIST_FOLDERS] = folders}, .arena = arena};
    dr_path scratch;
    const dr_file_system *system = dr_file_system_of(&path, &scratch);
    dr_status st = system->list(path, add_entry, &e, err);
    for (size_t kind = 0; kind < 2; kind++) {
        if (e.wanted[kind]) *e.wanted[kind] = (dr_listing){0};
        if (e.wanted[kind] && st == DR_OK) st = sort_into(&e.names[kind], arena, e.wanted[kind], err);
        free((void *)e.names[kind].items);
    }
    return st;
}

dr_status dr_folder_list(const char *path, dr_list_kind kind, dr_arena *arena, dr_listing *out, dr_error *err) {
    return dr_folder_read(path, arena, kind == DR_LIST_FILES ? out : NULL, kind == DR_LIST_FOLDERS ? out : NULL, err);
}

dr_status dr_folder_is_empty(const char *path, bool *empty, dr_error *err) {
    dr_arena arena = {0};
    dr_listing files = {0}, folders = {0};
    dr_status st = dr_folder_read(path, &arena, &files, &folders, err);
    dr_arena_free(&arena);
    *empty = files.count + folders.count == 0;
    return st;
}

/* ---- Patterns */

typedef struct {
    bool wants[2]; /* By kind. */
    name_list found;
    dr_arena *arena;
} matches;

static dr_status match_on_disk(matches *m, const char *pattern, int flags, dr_error *err) {
    glob_t paths = {0};
    dr_status st = glob(pattern, GLOB_NOSORT | flags, NULL, &paths) == GLOB_NOSPACE ? dr_fail_nomem(err) : DR_OK;
    bool wants_all = m->wants[DR_LIST_FILES] && m->wants[DR_LIST_FOLDERS];
    for (size_t i = 0; st == DR_OK && i < paths.gl_pathc; i++)
        if (wants_all || m->wants[dr_is_folder(paths.gl_pathv[i]) ? DR_LIST_FOLDERS : DR_LIST_FILES])
            st = add_name(&m->found, paths.gl_pathv[i], m->arena, err);
    globfree(&paths);
    return st;
}

static dr_status match_exactly(matches *m, const char *path, dr_error *err) {
    dr_path_info info;
    dr_status st = dr_path_stat(path, &info, err);
    if (st != DR_OK) return dr_is_not_found(st) ? DR_OK : st;
    bool is_wanted = m->wants[info.kind == DR_PATH_FOLDER ? DR_LIST_FOLDERS : DR_LIST_FILES];
    return is_wanted ? add_name(&m->found, path, m->arena, err) : DR_OK;
}

/* The first `settled` bytes of the pattern are names as they are. */
static dr_status match_by_listing(matches *m, const char *pattern, size_t settled, dr_error *err) {
    const char *name = strpbrk(pattern + settled, "*?[");
    if (!name) return match_exactly(m, pattern, err);
    while (name > pattern && name[-1] != '/') name--;
    const char *rest = name + strcspn(name, "/");
    const char *folder = dr_arena_strndup(m->arena, pattern, (size_t)(name - pattern));
    const char *wanted = dr_arena_strndup(m->arena, name, (size_t)(rest - name));
    dr_listing listed[2];
    dr_status st = dr_folder_read(folder, m->arena, &listed[DR_LIST_FILES], &listed[DR_LIST_FOLDERS], err);
    if (st != DR_OK) return dr_is_not_found(st) ? DR_OK : st;
    for (dr_list_kind kind = rest[0] ? DR_LIST_FOLDERS : DR_LIST_FILES; kind <= DR_LIST_FOLDERS; kind++) {
        for (size_t i = 0; i < listed[kind].count; i++) {
            if (fnmatch(wanted, listed[kind].names[i], 0) != 0) continue;
            const char *path = dr_arena_printf(m->arena, "%s%s%s", folder, listed[kind].names[i], rest);
            DR_TRY(dr_arena_status(m->arena, err));
            if (rest[0]) DR_TRY(match_by_listing(m, path, strlen(path) - strlen(rest), err));
            if (!rest[0] && m->wants[kind]) DR_TRY(add_name(&m->found, path, m->arena, err));
        }
    }
    return DR_OK;
}

static dr_status match(matches m, const char *pattern, int flags, dr_listing *out, dr_error *err) {
    dr_lookups lookups;
    *out = (dr_listing){0};
    pattern = dr_hide_secrets(pattern);
    dr_lookups_begin(&lookups, (dr_poll){0});
    dr_status st;
    if (dr_is_on_disk(pattern))
        st = match_on_disk(&m, pattern, flags, err);
    else if (dr_is_url(pattern))
        st = match_by_listing(&m, pattern, dr_url_root_length(pattern), err);
    else
        st = match_by_listing(&m, pattern, dr_zip_archive_length(pattern), err);
    if (st == DR_OK) st = sort_into(&m.found, m.arena, out, err);
    free((void *)m.found.items);
    return dr_lookups_end(&lookups, st, err);
}

dr_status dr_pattern_match(const char *pattern, int flags, dr_arena *arena, dr_listing *out, dr_error *err) {
    return match((matches){.wants = {true, true}, .arena = arena}, pattern, flags, out, err);
}

dr_status dr_pattern_expand(const char *pattern, dr_list_kind kind, dr_arena *arena, dr_listing *out, dr_error *err) {
    matches m = {.arena = arena};
    m.wants[kind] = true;
    return match(m, pattern, 0, out, err);
}

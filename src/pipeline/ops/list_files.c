/* list_files: the sorted paths that match glob patterns. */
#include <glob.h>

#include "io/lookups.h"
#include "io/remote/secrets.h"
#include "pipeline/operation.h"

static size_t count_dot_names(const char *path) {
    size_t count = 0;
    for (path += strspn(path, "/"); *path; path += strspn(path, "/")) {
        size_t length = strcspn(path, "/");
        count += length <= 2 && strspn(path, ".") == length;
        path += length;
    }
    return count;
}

typedef DR_LIST(const char *) path_list;

static dr_status add_matches(const char *pattern, dr_arena *arena, path_list *paths, dr_error *err) {
    dr_listing matches;
    DR_TRY(dr_pattern_match(pattern, GLOB_PERIOD, arena, &matches, err));
    for (size_t i = 0; i < matches.count; i++) {
        /* GLOB_PERIOD lets a wildcard match hidden files, but "." and ".." as well. */
        if (count_dot_names(matches.names[i]) > count_dot_names(pattern)) continue;
        const char **path = DR_PUSH(paths);
        if (!path) return dr_fail_nomem(err);
        *path = matches.names[i];
    }
    return DR_OK;
}

static dr_status to_dataset(const path_list *paths, dr_arena *arena, dr_dataset **out, dr_error *err) {
    dr_bytes *strings = dr_arena_alloc(arena, paths->count, sizeof *strings);
    if (!strings) return dr_fail_nomem(err);
    qsort((void *)paths->items, paths->count, sizeof *paths->items, dr_compare_paths);
    for (size_t i = 0; i < paths->count; i++) strings[i] = dr_bytes_of(paths->items[i]);
    dr_element *all;
    DR_TRY(dr_element_new_array(DR_BYTES, 1, (int64_t[]){(int64_t)paths->count}, strings, &all, err));
    dr_status st = dr_dataset_from_tensor_slices(all, out, err);
    dr_element_free(all);
    return st;
}

dr_status dr_dataset_list_files(const char *const *patterns, size_t count, dr_dataset **out, dr_error *err) {
    dr_arena arena = {0};
    path_list paths = {0};
    *out = NULL;
    dr_lookups lookups;
    dr_lookups_begin(&lookups, (dr_poll){0});
    for (size_t i = 0; i < count; i++)
        if (!dr_has_wildcards(dr_hide_secrets(patterns[i]))) dr_expect_file(patterns[i], 1);
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < count; i++) st = add_matches(patterns[i], &arena, &paths, err);
    st = dr_lookups_end(&lookups, st, err);
    if (st == DR_OK && paths.count == 0)
        st = dr_fail(err, DR_ERR_ARGUMENT, "list_files: no file matches '%s'%s",
                     count ? dr_hide_secrets(patterns[0]) : "", count > 1 ? " or the other patterns" : "");
    if (st == DR_OK) st = to_dataset(&paths, &arena, out, err);
    free(paths.items);
    dr_arena_free(&arena);
    return st;
}

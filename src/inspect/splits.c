#include "inspect/splits.h"

#include "base/words.h"

static dr_status add_store(dr_split_stores *s, const char *path, const dr_leniency *leniency, dr_error *err) {
    dr_store *store;
    DR_TRY(dr_store_open_leniently(path, leniency, &store, err));
    dr_store **slot = DR_PUSH(&s->stores);
    if (!slot) return dr_store_free(store), dr_fail_nomem(err);
    *slot = store;
    return DR_OK;
}

static dr_status holds_records(dr_split_stores *s, const char *folder, bool *holds, dr_error *err) {
    dr_listing files;
    DR_TRY(dr_folder_list(folder, DR_LIST_FILES, &s->arena, &files, err));
    *holds = false;
    for (size_t i = 0; i < files.count; i++)
        *holds |= dr_looks_like_records(files.names[i]) || dr_streq(files.names[i], DR_MANIFEST_NAME);
    return DR_OK;
}

static dr_status add_subfolder(dr_split_stores *s, const char *folder, const dr_leniency *leniency, dr_error *err) {
    /* __pycache__ ends as an unfinished build does. */
    if (dr_ends_with_nocase(folder, DR_UNFINISHED_SUFFIX) && !dr_starts_with(dr_path_name(folder), "__")) {
        const char **slot = DR_PUSH(&s->unfinished);
        if (!slot) return dr_fail_nomem(err);
        *slot = dr_arena_strdup(&s->arena, folder);
        return dr_arena_status(&s->arena, err);
    }
    bool holds;
    DR_TRY(holds_records(s, folder, &holds, err));
    s->are_subfolders |= holds;
    return holds ? add_store(s, folder, leniency, err) : DR_OK;
}

static dr_status add_subfolders(dr_split_stores *s, const dr_leniency *leniency, dr_error *err) {
    dr_listing folders;
    DR_TRY(dr_folder_list(s->path, DR_LIST_FOLDERS, &s->arena, &folders, err));
    for (size_t i = 0; i < folders.count; i++) {
        dr_error cause;
        dr_path folder = dr_path_join(s->path, folders.names[i]);
        dr_status st = add_subfolder(s, folder.text, leniency, &cause);
        if (st == DR_OK) continue;
        if (!leniency || st == DR_ERR_NOMEM) return dr_fail(err, st, "%s", cause.message);
        leniency->tell(leniency->context, folder.text, cause.message);
    }
    if (s->are_subfolders || !s->unfinished.count) return DR_OK;
    return dr_fail(err, DR_ERR_DATA, "%s: " DR_UNFINISHED_BUILD, s->unfinished.items[0]);
}

dr_status dr_split_stores_open(dr_split_stores *s, const char *path, const dr_leniency *leniency, dr_watch *watch,
                               dr_error *err) {
    bool is_one_store = true;
    s->path = path;
    if (dr_is_folder(path)) DR_TRY(holds_records(s, path, &is_one_store, err));
    if (!is_one_store) DR_TRY(add_subfolders(s, leniency, err));
    if (!s->are_subfolders) DR_TRY(add_store(s, path, leniency, err));
    for (size_t i = 0; i < s->stores.count; i++) dr_watch_plan(watch, s->stores.items[i]->files);
    return DR_OK;
}

void dr_split_stores_free(dr_split_stores *s) {
    for (size_t i = 0; i < s->stores.count; i++) dr_store_free(s->stores.items[i]);
    free((void *)s->stores.items);
    free((void *)s->unfinished.items);
    dr_arena_free(&s->arena);
}

dr_status dr_split_classes_load(const char *path, const dr_store *store, const char *label_map, dr_classes *out,
                                dr_error *err) {
    DR_TRY(dr_classes_load(store, label_map, &DR_DEFAULT_LIMITS, out, err));
    if (out->names.list.count || dr_streq(store->path, path)) return DR_OK;
    const char *beside = store->path;
    return dr_classes_load(&(dr_store){.files = {&beside, 1}}, NULL, &DR_DEFAULT_LIMITS, out, err);
}

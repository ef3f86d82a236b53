/* Finds the record files at a path, folder by folder, and adds those of the wanted split to a set. */
#include "base/words.h"
#include "frameset/splits.h"
#include "store/record_files.h"
#include "store/tfr_config.h"

/* Files of one folder, which become one part. */
typedef struct {
    const char *path;   /* The folder if the group is all of it; else the caller's file or pattern. */
    const char *parent; /* The folder of splits that it lies in, or NULL. */
    dr_listing files;
    bool has_sidecar;          /* It is then one split, and the sidecar may know other files. */
    dr_frameset_split *splits; /* One for each file, and at least one. */
} file_group;

typedef struct {
    dr_frameset *set;
    const char *path;
    dr_listing named_files; /* If any, these are searched for, and `path` is the first. */
    DR_LIST(file_group) groups;
    dr_names split_names;
    DR_LIST(dr_frameset_split) splits; /* Numbered as their names are. */
    bool *chosen;
    dr_arena arena;
} search;

static bool has_file(const char *folder, const char *name) { return dr_is_file(dr_path_join(folder, name).text); }

/* __pycache__ ends as an unfinished build does. */
static bool is_unfinished(const char *name) {
    return dr_ends_with_nocase(name, DR_UNFINISHED_SUFFIX) && !dr_starts_with(name, "__");
}

static dr_status list_records(const char *folder, dr_arena *arena, dr_listing *files, bool *holds, dr_error *err) {
    DR_TRY(dr_store_list_folder(folder, arena, files, err));
    *holds = files->count > 0 || dr_has_manifest(folder) || dr_folder_is_marked(folder);
    return DR_OK;
}

static dr_status look_for_records(const char *folder, bool looks_below, dr_arena *arena, bool *out, dr_error *err) {
    dr_listing files, folders;
    DR_TRY(list_records(folder, arena, &files, out, err));
    *out |= is_unfinished(dr_path_name(folder));
    if (*out || !looks_below) return DR_OK;
    DR_TRY(dr_folder_list(folder, DR_LIST_FOLDERS, arena, &folders, err));
    for (size_t i = 0; !*out && i < folders.count; i++) {
        dr_path subfolder = dr_path_join(folder, folders.names[i]);
        if (list_records(subfolder.text, arena, &files, out, NULL) == DR_ERR_NOMEM) return dr_fail_nomem(err);
        *out |= is_unfinished(folders.names[i]);
    }
    return DR_OK;
}

dr_status dr_folder_has_records(const char *folder, bool looks_below, bool *out, dr_error *err) {
    dr_arena arena = {0};
    dr_status st = look_for_records(folder, looks_below, &arena, out, err);
    dr_arena_free(&arena);
    return st;
}

static const char *last_name(search *s, const char *path) {
    return dr_arena_strdup(&s->arena, dr_path_own_name(path).text);
}

static dr_status name_splits(search *s, file_group *group, const char *folder, dr_error *err) {
    dr_frameset_split *splits = group->splits;
    const char *whole = s->set->is_one_store ? last_name(s, s->path) : NULL;
    const char *subfolder = group->parent ? dr_path_name(folder) : NULL;
    if (group->has_sidecar || group->files.count == 0) {
        if (subfolder)
            splits[0] = (dr_frameset_split){.name = subfolder, .stem = subfolder};
        else
            splits[0] = (dr_frameset_split){.name = whole ? whole : last_name(s, folder), .stem = ""};
        return DR_OK;
    }
    DR_TRY(dr_splits_of_files(group->files, subfolder ? subfolder : whole, &s->arena, splits, err));
    for (size_t i = 0; subfolder && i < group->files.count; i++) {
        if (splits[i].name != subfolder)
            splits[i].name = dr_arena_printf(&s->arena, "%s_%s", subfolder, splits[i].name);
        splits[i].stem = splits[i].name;
        /* A folder called train is that, whatever its files are called. */
        if (dr_split_meaning((dr_frameset_split){.name = "", .stem = splits[i].stem})[0]) splits[i].word = NULL;
    }
    return DR_OK;
}

static size_t split_count(const file_group *group) { return group->has_sidecar ? 1 : DR_MAX(group->files.count, 1); }

static dr_status add_group(search *s, file_group group, const char *folder, dr_error *err) {
    group.has_sidecar = dr_has_manifest(folder) || has_file(folder, DR_TFR_CONFIG_NAME);
    group.splits = dr_arena_alloc(&s->arena, split_count(&group), sizeof *group.splits);
    file_group *slot = group.splits ? DR_PUSH(&s->groups) : NULL;
    if (!slot) return dr_fail_nomem(err);
    *slot = group;
    DR_TRY(name_splits(s, slot, folder, err));
    for (size_t i = 0; i < split_count(&group); i++) {
        uint32_t number;
        DR_TRY(dr_names_add(&s->split_names, group.splits[i].name, &number, err));
        if (number == s->splits.count && !DR_PUSH(&s->splits)) return dr_fail_nomem(err);
        s->splits.items[number] = group.splits[i];
    }
    return dr_arena_status(&s->arena, err);
}

/* Turns the failure of one among several folders into DR_OK where the caller wants to go on. */
static dr_status forgive(const search *s, const char *folder, dr_status st, const dr_error *cause, dr_error *err) {
    const dr_leniency *leniency = s->set->options.leniency;
    if (st == DR_OK) return DR_OK;
    if (!leniency || st == DR_ERR_NOMEM || st == DR_ERR_REFUSED || s->set->is_one_store)
        return dr_fail(err, st, "%s", cause->message);
    leniency->tell(leniency->context, folder, cause->message);
    return DR_OK;
}

static dr_status add_subfolder(search *s, const char *folder, const char *parent, dr_error *err) {
    file_group group = {.path = folder, .parent = parent};
    bool holds;
    if (dr_streq(dr_path_name(folder), "lost+found")) return DR_OK;
    if (!is_unfinished(dr_path_name(folder))) {
        DR_TRY(list_records(folder, &s->arena, &group.files, &holds, err));
        return holds ? add_group(s, group, folder, err) : DR_OK;
    }
    const char **slot = DR_PUSH(&s->set->unfinished);
    if (!slot) return dr_fail_nomem(err);
    *slot = dr_arena_strdup(&s->set->arena, folder);
    return dr_arena_status(&s->set->arena, err);
}

static dr_status add_subfolders(search *s, dr_listing folders, dr_error *err) {
    size_t unfinished_before = s->set->unfinished.count;
    bool was_one_store = s->set->is_one_store;
    s->set->is_one_store = false;
    for (size_t i = 0; i < folders.count; i++) {
        dr_error cause;
        const char *folder = folders.names[i], *parent = dr_arena_strdup(&s->arena, dr_path_parent(folder).text);
        DR_TRY(forgive(s, folder, add_subfolder(s, folder, parent, &cause), &cause, err));
    }
    if (s->groups.count) return DR_OK;
    if (s->set->unfinished.count > unfinished_before)
        return dr_fail(err, DR_ERR_DATA, "%s: " DR_UNFINISHED_BUILD, s->set->unfinished.items[unfinished_before]);
    /* The store then says what is missing. */
    s->set->is_one_store = was_one_store;
    return add_group(s, (file_group){.path = s->path}, s->path, err);
}

static dr_status search_folder(search *s, dr_error *err) {
    file_group group = {.path = s->path};
    dr_listing folders;
    bool holds;
    DR_TRY(list_records(s->path, &s->arena, &group.files, &holds, err));
    if (holds) return add_group(s, group, s->path, err);
    DR_TRY(dr_folder_list(s->path, DR_LIST_FOLDERS, &s->arena, &folders, err));
    for (size_t i = 0; i < folders.count; i++)
        folders.names[i] = dr_arena_strdup(&s->arena, dr_path_join(s->path, folders.names[i]).text);
    return add_subfolders(s, folders, err);
}

static dr_status search_files(search *s, dr_error *err) {
    dr_listing files = s->named_files.count ? s->named_files : (dr_listing){.names = &s->path, .count = 1};
    if (!dr_path_exists(s->path)) DR_TRY(dr_pattern_expand(s->path, DR_LIST_FILES, &s->arena, &files, err));
    if (files.count == 0) {
        DR_TRY(dr_pattern_expand(s->path, DR_LIST_FOLDERS, &s->arena, &files, err));
        return add_subfolders(s, files, err);
    }
    for (size_t first = 0, end = 0; first < files.count; first = end) {
        dr_path folder = dr_path_parent(files.names[first]);
        while (end < files.count && dr_streq(folder.text, dr_path_parent(files.names[end]).text)) end++;
        s->set->is_one_store &= end - first == files.count;
        file_group group = {.path = s->named_files.count ? files.names[first] : s->path,
                            .files = {.names = files.names + first, .count = end - first}};
        DR_TRY(add_group(s, group, folder.text, err));
    }
    return DR_OK;
}

static bool is_chosen(const search *s, dr_frameset_split split) {
    uint32_t number;
    return dr_names_find(&s->split_names, split.name, &number) && s->chosen[number];
}

static dr_status add_part(search *s, file_group *group, dr_error *err) {
    size_t count = split_count(group), kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_chosen(s, group->splits[i])) continue;
        if (kept < i) group->files.names[kept] = group->files.names[i];
        group->splits[kept++] = group->splits[i];
    }
    if (kept == 0) return DR_OK;
    if (kept < count) group->files.count = kept;

    dr_store *store;
    dr_error cause;
    bool is_whole_folder = kept == count && dr_is_folder(group->path);
    dr_status st = dr_store_open_files(group->path, is_whole_folder ? (dr_listing){0} : group->files,
                                       s->set->options.leniency, &store, &cause);
    if (st != DR_OK)
        return group->parent ? forgive(s, group->path, st, &cause, err) : dr_fail(err, st, "%s", cause.message);
    /* The folders that a pattern matches may share the label map of the first. */
    dr_path first_folder = dr_path_parent(s->groups.items[0].files.count ? s->groups.items[0].files.names[0] : ".");
    bool is_pattern = !group->parent && !dr_path_exists(s->path);
    DR_TRY(dr_frameset_add_part(s->set, is_pattern ? first_folder.text : group->parent, store, NULL, err));
    for (size_t i = 0; i < store->files.count; i++)
        DR_TRY(dr_frameset_add_file(s->set, group->splits[DR_MIN(i, kept - 1)], err));
    return DR_OK;
}

/* Files that the caller has named together are read together, though that is seldom what training wants. */
static dr_status warn_of_merging(search *s, dr_error *err) {
    const dr_frameset_split *first = NULL;
    for (const dr_frameset_split *split = s->splits.items; split < s->splits.items + s->splits.count; split++) {
        if (!dr_split_meaning(*split)[0]) continue;
        if (!first) first = split;
        if (dr_streq(dr_split_meaning(*first), dr_split_meaning(*split))) continue;
        dr_path text = dr_path_format("%s: the splits %s and %s are read as one; `split` chooses", s->path, first->name,
                                      split->name);
        return dr_frameset_warn(s->set, text.text, err);
    }
    return DR_OK;
}

static dr_status add_records(search *s, dr_error *err) {
    const dr_frameset_options *options = &s->set->options;
    bool is_folder = dr_is_folder(s->path);
    DR_TRY(is_folder ? search_folder(s, err) : search_files(s, err));
    s->chosen = dr_arena_alloc(&s->arena, s->splits.count, sizeof *s->chosen);
    if (!s->chosen) return dr_fail_nomem(err);
    bool needs_choice = options->wants_one_split && is_folder && s->groups.items[0].parent;
    DR_TRY(dr_splits_choose(s->splits.items, s->splits.count, options->split, needs_choice, s->path, s->chosen, err));
    if (options->wants_one_split && !options->split && !s->named_files.count) DR_TRY(warn_of_merging(s, err));
    for (size_t i = 0; i < s->groups.count; i++) DR_TRY(add_part(s, &s->groups.items[i], err));
    return DR_OK;
}

dr_status dr_frameset_add_records(dr_frameset *set, dr_listing paths, dr_error *err) {
    search s = {.set = set, .path = paths.names[0]};
    if (paths.count > 1) {
        s.named_files = paths;
        s.named_files.names = dr_arena_copy(&s.arena, (const void *)paths.names, paths.count, sizeof *paths.names);
    }
    dr_status st = dr_arena_status(&s.arena, err);
    if (st == DR_OK) st = add_records(&s, err);
    free(s.groups.items);
    free(s.splits.items);
    dr_names_free(&s.split_names);
    dr_arena_free(&s.arena);
    return st;
}

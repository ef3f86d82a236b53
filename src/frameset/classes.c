/* Finds a store's label map, and looks classes up in it. */
#include "frameset/classes.h"

#include <stdlib.h>

#include "base/words.h"
#include "text/text.h"

/* For an alias that two classes share. */
#define AMBIGUOUS UINT32_MAX

/* Leaves *out NULL if the folder has none. */
static dr_status find_label_map(const char *folder, dr_classes *classes, const char **out, dr_error *err) {
    dr_arena *arena = &classes->arena;
    dr_listing files;
    dr_path usual = dr_path_join(folder, DR_LABEL_MAP_NAME);
    if (dr_is_file(usual.text)) {
        *out = dr_arena_strdup(arena, usual.text);
        return dr_arena_status(arena, err);
    }
    if (dr_is_url(folder) && dr_has_manifest(folder)) return DR_OK;
    dr_error cause;
    dr_status st = dr_folder_list(folder, DR_LIST_FILES, arena, &files, &cause);
    bool is_unlisted = st == DR_ERR_REFUSED || st == DR_ERR_MISSING_OBJECT;
    classes->is_unlisted |= is_unlisted;
    if (st != DR_OK && !is_unlisted) return dr_fail(err, st, "%s", cause.message);
    for (size_t i = 0; i < files.count; i++) {
        if (!dr_ends_with_nocase(files.names[i], ".pbtxt")) continue;
        if (*out)
            return dr_fail(err, DR_ERR_ARGUMENT, "%s and %s could both be the label map; name one with `label_map`",
                           *out, files.names[i]);
        *out = dr_arena_strdup(arena, dr_path_join(folder, files.names[i]).text);
    }
    return dr_arena_status(arena, err);
}

static dr_status load_labels_in(const char *folder, const dr_encoded_keys *keys, const dr_limits *limits,
                                dr_classes *out, dr_error *err) {
    const char *path = NULL;
    DR_TRY(find_label_map(folder, out, &path, err));
    if (path) return dr_label_map_load(path, limits, &out->arena, &out->labels, &out->label_count, err);
    if (!keys || !keys->class_file) return DR_OK;
    dr_path list = dr_path_join(folder, keys->class_file);
    if (!dr_is_file(list.text)) return DR_OK;
    return dr_class_file_load(list.text, keys != &dr_tfds_keys, limits, &out->arena, &out->labels, &out->label_count,
                              err);
}

static dr_status load_labels(dr_class_sources sources, const dr_limits *limits, dr_classes *out, dr_error *err) {
    const dr_store *store = sources.store;
    if (sources.label_map)
        return dr_label_map_load(sources.label_map, limits, &out->arena, &out->labels, &out->label_count, err);
    if (store->is_unwritten || store->files.count == 0) return DR_OK;
    /* A build of pictures without classes leaves an empty label map. */
    if (store->manifest.layout && dr_streq(store->manifest.layout, "encoded") && !store->manifest.class_count)
        return DR_OK;
    DR_TRY(load_labels_in(dr_path_parent(store->files.names[0]).text, sources.keys, limits, out, err));
    if (out->label_count || store->manifest.class_count || !sources.parent) return DR_OK;
    return load_labels_in(sources.parent, sources.keys, limits, out, err);
}

static char *fold(char *text) {
    for (char *c = text; *c; c++) *c = (char)dr_lower(*c);
    return dr_tidy_spaces(text);
}

static dr_status add_alias(dr_classes *classes, const char *name, uint32_t class_number, dr_error *err) {
    uint32_t alias;
    char *copy = dr_arena_copy(&classes->arena, name, strlen(name) + 1, 1);
    if (!copy) return dr_fail_nomem(err);
    DR_TRY(dr_names_add(&classes->aliases, fold(copy), &alias, err));
    if (alias < classes->alias_classes.count) {
        if (classes->alias_classes.items[alias] != class_number) classes->alias_classes.items[alias] = AMBIGUOUS;
        return DR_OK;
    }
    uint32_t *slot = DR_PUSH(&classes->alias_classes);
    if (!slot) return dr_fail_nomem(err);
    *slot = class_number;
    return DR_OK;
}

static dr_status add_class(dr_classes *classes, dr_label label, dr_error *err) {
    uint32_t number;
    DR_TRY(dr_names_add(&classes->names, label.name, &number, err));
    DR_TRY(add_alias(classes, label.name, number, err));
    return label.code ? add_alias(classes, label.code, number, err) : DR_OK;
}

dr_status dr_classes_load(dr_class_sources sources, const dr_limits *limits, dr_classes *out, dr_error *err) {
    const dr_manifest *manifest = &sources.store->manifest;
    for (size_t i = 0; !sources.label_map && i < manifest->class_count; i++)
        DR_TRY(add_class(out, (dr_label){.name = manifest->classes[i]}, err));
    DR_TRY(load_labels(sources, limits, out, err));
    for (const dr_label *label = out->labels; label && label < out->labels + out->label_count; label++)
        if (label->id != 0 || !dr_streq(label->name, "background") || sources.keys == &dr_tfds_keys)
            DR_TRY(add_class(out, *label, err));
    return DR_OK;
}

bool dr_class_of_text(const dr_classes *classes, char *text, uint32_t *out) {
    uint32_t alias;
    if (dr_names_find(&classes->names, text, out)) return true;
    if (!dr_names_find(&classes->aliases, fold(text), &alias)) return false;
    *out = classes->alias_classes.items[alias];
    return *out != AMBIGUOUS;
}

static int compare_ids(const void *first, const void *second) {
    const dr_label *a = first, *b = second;
    return DR_COMPARE(a->id, b->id);
}

bool dr_class_of_label(const dr_classes *classes, int64_t label, int64_t first_label, uint32_t *out) {
    if (classes->label_count) {
        dr_label wanted = {.id = label};
        const dr_label *found = bsearch(&wanted, classes->labels, classes->label_count, sizeof wanted, compare_ids);
        return found && dr_names_find(&classes->names, found->name, out);
    }
    size_t count = classes->names.list.count ? classes->names.list.count : DR_MOST_CLASSES;
    if (label < first_label || (uint64_t)(label - first_label) >= count) return false;
    *out = (uint32_t)(label - first_label);
    return true;
}

void dr_classes_free(dr_classes *classes) {
    dr_names_free(&classes->names);
    dr_names_free(&classes->aliases);
    free(classes->alias_classes.items);
    dr_arena_free(&classes->arena);
}

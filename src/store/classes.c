#include "store/classes.h"

#include "base/words.h"

/* Batches hold a class as a float, which counts exactly up to here. */
enum { MOST_CLASSES = 1 << 24 };

static dr_status find_label_map(const char *folder, dr_arena *arena, const char **out, dr_error *err) {
    dr_listing files;
    dr_path usual = dr_path_join(folder, DR_LABEL_MAP_NAME);
    if (dr_is_file(usual.text)) {
        *out = dr_arena_strdup(arena, usual.text);
        return dr_arena_status(arena, err);
    }
    DR_TRY(dr_folder_list(folder, DR_LIST_FILES, arena, &files, err));
    for (size_t i = 0; i < files.count; i++) {
        if (!dr_ends_with_nocase(files.names[i], ".pbtxt")) continue;
        if (*out)
            return dr_fail(err, DR_ERR_ARGUMENT, "%s and %s could both be the label map; name one with `label_map`",
                           *out, files.names[i]);
        *out = dr_arena_strdup(arena, dr_path_join(folder, files.names[i]).text);
    }
    return dr_arena_status(arena, err);
}

dr_status dr_classes_load(const dr_store *store, const char *label_map, const dr_limits *limits, dr_classes *out,
                          dr_error *err) {
    uint32_t number;
    for (size_t i = 0; !label_map && i < store->manifest.class_count; i++)
        DR_TRY(dr_names_add(&out->names, store->manifest.classes[i], &number, err));
    if (!label_map && store->files.count)
        DR_TRY(find_label_map(dr_path_parent(store->files.names[0]).text, &out->arena, &label_map, err));
    if (label_map) DR_TRY(dr_label_map_load(label_map, limits, &out->arena, &out->labels, &out->label_count, err));
    for (size_t i = 0; i < out->label_count; i++)
        if (out->labels[i].id != 0 || !dr_streq(out->labels[i].name, "background"))
            DR_TRY(dr_names_add(&out->names, out->labels[i].name, &number, err));
    return DR_OK;
}

static int compare_ids(const void *first, const void *second) {
    const dr_label *a = first, *b = second;
    return (a->id > b->id) - (a->id < b->id);
}

static bool find_text(const dr_classes *classes, dr_bytes text, uint32_t *out) {
    char name[256];
    if (text.size == 0 || text.size >= sizeof name) return false;
    memcpy(name, text.data, text.size);
    name[text.size] = 0;
    return dr_names_find(&classes->names, name, out);
}

dr_status dr_class_of(const dr_classes *classes, const dr_encoded_view *view, size_t box, uint32_t *out,
                      dr_error *err) {
    if (view->texts && find_text(classes, view->texts[box], out)) return DR_OK;
    if (!view->labels)
        return dr_fail(err, DR_ERR_DATA, "it has no label, and no class text that a label map knows; see `label_map`");
    dr_label wanted = {view->labels[box]};
    if (classes->label_count) {
        const dr_label *found = bsearch(&wanted, classes->labels, classes->label_count, sizeof wanted, compare_ids);
        if (found && dr_names_find(&classes->names, found->name, out)) return DR_OK;
        return dr_fail(err, DR_ERR_DATA, "its label %" PRId64 " is no class of the label map", wanted.id);
    }
    int64_t most = classes->names.list.count ? (int64_t)classes->names.list.count : MOST_CLASSES;
    if (wanted.id < 1 || wanted.id > most)
        return dr_fail(err, DR_ERR_DATA,
                       "its label %" PRId64 " is outside 1..%" PRId64 "; other ids need a `label_map`", wanted.id,
                       most);
    *out = (uint32_t)wanted.id - 1;
    return DR_OK;
}

void dr_classes_free(dr_classes *classes) {
    dr_names_free(&classes->names);
    dr_arena_free(&classes->arena);
}

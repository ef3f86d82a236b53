#include "inspect/collection.h"

#include <strings.h>

#include "base/words.h"

const char *dr_split_word(const char *name) {
    static const char *const words[] = {"train",   "training", "trainval", "val",     "valid", "validation",
                                        "minival", "dev",      "eval",     "testdev", "test",  "testing"};
    const char *found = "";
    while (*name) {
        size_t length = 0;
        while (dr_lower(name[length]) >= 'a' && dr_lower(name[length]) <= 'z') length++;
        for (size_t i = 0; i < DR_COUNT(words); i++)
            if (strlen(words[i]) == length && strncasecmp(name, words[i], length) == 0) found = words[i];
        name += DR_MAX(length, 1);
    }
    return found;
}

static dr_status load_classes(const dr_collection *c, dr_subset *split, dr_error *err) {
    return dr_split_classes_load(c->path, &split->store, c->watch.options.label_map, &split->classes, err);
}

static dr_status plan_tensors(const dr_collection *c, dr_subset *split, dr_error *err) {
    const dr_store *store = &split->store;
    split->catalog.store = &split->store, split->catalog.schema = store->schema;
    dr_status st = dr_frame_plan_new(&split->catalog, "{\"targets\": false}", &split->plan, err);
    if (st == DR_ERR_ARGUMENT)
        return dr_fail(err, DR_ERR_DATA,
                       "%s: these are not detection records, which have `image/encoded`, or the arrays `image` uint8 "
                       "[H, W, 3] and `bboxes` float32 [N, 5]",
                       store->path);
    return st == DR_OK && (c->watch.options.label_map || store->manifest.class_count) ? load_classes(c, split, err)
                                                                                      : st;
}

static dr_status add_split(dr_collection *c, const dr_store *store, const char *name, dr_listing files, dr_error *err) {
    dr_subset *split = dr_arena_alloc(&c->arena, 1, sizeof *split), **slot = split ? DR_PUSH(&c->splits) : NULL;
    if (!slot) return dr_fail_nomem(err);
    *slot = split;
    split->name = name, split->number = c->splits.count - 1;
    split->store = *store, split->store.files = files;
    for (size_t i = 0; i < files.count; i++) {
        dr_subset_file *file = DR_PUSH(&c->files);
        if (!file) return dr_fail_nomem(err);
        *file = (dr_subset_file){files.names[i], split};
    }
    bool is_encoded = !store->sidecar || dr_schema_find(store->schema, dr_bytes_of("image/encoded"));
    DR_TRY(is_encoded ? load_classes(c, split, err) : plan_tensors(c, split, err));
    uint32_t number;
    for (size_t i = 0; i < split->classes.names.list.count; i++)
        DR_TRY(dr_names_add(&c->classes, split->classes.names.list.items[i], &number, err));
    return DR_OK;
}

static const char *split_of_file(const char *path) {
    const char *word = dr_split_word(dr_path_name(path));
    if (!word[0]) word = dr_split_word(dr_path_name(dr_path_parent(path).text));
    return word[0] ? word : "other";
}

/* Files without a sidecar are splits where their names say so, as train.record and val.record do. */
static dr_status add_files(dr_collection *c, const dr_store *store, dr_error *err) {
    dr_listing all = store->files;
    if (store->sidecar) return add_split(c, store, c->name, all, err);
    for (size_t first = 0; first < all.count; first++) {
        const char *word = split_of_file(all.names[first]);
        bool is_new = true;
        for (size_t i = 0; i < c->splits.count; i++) is_new &= !dr_streq(c->splits.items[i]->name, word);
        if (!is_new) continue;
        dr_listing own = {dr_arena_alloc(&c->arena, all.count, sizeof *all.names)};
        if (!own.names) return dr_fail_nomem(err);
        for (size_t i = first; i < all.count; i++)
            if (dr_streq(split_of_file(all.names[i]), word)) own.names[own.count++] = all.names[i];
        if (own.count == all.count) return add_split(c, store, c->name, all, err);
        DR_TRY(add_split(c, store, word, own, err));
    }
    return DR_OK;
}

/* The same for `out`, `out/` and `.` within it, so that outputs do not depend on how the path was spelled. */
static const char *last_name(dr_collection *c) {
    char real[sizeof(dr_path)];
    const char *name = dr_path_name(dr_is_folder(c->path) && realpath(c->path, real) ? real : c->path);
    return dr_arena_strdup(&c->arena, name);
}

dr_status dr_collection_open(dr_collection *c, const char *path, const dr_records_options *options, dr_error *err) {
    c->path = path, c->name = last_name(c);
    DR_TRY(dr_watch_start(&c->watch, options, err));
    DR_TRY(dr_split_stores_open(&c->found, path, NULL, &c->watch, err));
    bool is_length_known = true;
    for (size_t i = 0; i < c->found.stores.count; i++) {
        const dr_store *store = c->found.stores.items[i];
        DR_TRY(c->found.are_subfolders ? add_split(c, store, dr_path_name(store->path), store->files, err)
                                       : add_files(c, store, err));
        is_length_known &= store->length >= 0;
        c->length = is_length_known ? c->length + (uint64_t)store->length : 0;
    }
    c->declared_classes = c->classes.list.count;
    return dr_arena_status(&c->arena, err);
}

dr_status dr_collection_open_output(dr_collection *c, const char *path, const char *ending, dr_output *output,
                                    dr_error *err) {
    /* This also keeps every sidecar safe. */
    if (!dr_ends_with_nocase(path, ending))
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: the output's name must end in %s", path, ending);
    dr_listing inputs = {dr_arena_alloc(&c->arena, c->files.count + 1, sizeof *inputs.names)};
    if (!inputs.names) return dr_fail_nomem(err);
    for (size_t i = 0; i < c->files.count; i++) inputs.names[inputs.count++] = c->files.items[i].path;
    if (c->watch.options.label_map) inputs.names[inputs.count++] = c->watch.options.label_map;
    return dr_result_open(output, path, inputs, true, err);
}

dr_status dr_collection_poll(dr_collection *c, dr_error *err) { return dr_poll_check(dr_watch_poll(&c->watch), err); }

void dr_collection_free(dr_collection *c) {
    for (size_t i = 0; i < c->splits.count; i++) {
        dr_frame_plan_free(c->splits.items[i]->plan);
        dr_classes_free(&c->splits.items[i]->classes);
    }
    dr_split_stores_free(&c->found);
    free((void *)c->splits.items);
    free(c->files.items);
    dr_names_free(&c->classes);
    dr_arena_free(&c->arena);
}

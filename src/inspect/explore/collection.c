#include "inspect/explore/collection.h"

#include <strings.h>
#include <sys/stat.h>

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

/* A label map may also lie beside the splits' folders. */
static dr_status load_classes(const dr_collection *c, dr_subset *split, dr_error *err) {
    DR_TRY(dr_classes_load(&split->store, c->label_map, &split->classes, err));
    if (split->classes.names.list.count || dr_streq(split->store.path, c->path)) return DR_OK;
    const char *beside = split->store.path;
    return dr_classes_load(&(dr_store){.files = {&beside, 1}}, NULL, &split->classes, err);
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
    return st == DR_OK && (c->label_map || store->manifest.class_count) ? load_classes(c, split, err) : st;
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

static dr_status open_store(dr_collection *c, const char *path, const dr_store **out, dr_error *err) {
    dr_store **slot = DR_PUSH(&c->stores);
    if (!slot) return dr_fail_nomem(err);
    DR_TRY(dr_store_open(path, slot, err));
    *out = *slot;
    return DR_OK;
}

static const char *split_of_file(const char *path) {
    const char *word = dr_split_word(dr_path_name(path));
    if (!word[0]) word = dr_split_word(dr_path_name(dr_path_parent(path).text));
    return word[0] ? word : "other";
}

/* Files without a sidecar are splits where their names say so, as train.record and val.record do. */
static dr_status add_files(dr_collection *c, dr_error *err) {
    const dr_store *store;
    DR_TRY(open_store(c, c->path, &store, err));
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

static dr_status holds_records(dr_collection *c, const char *folder, bool *holds, dr_error *err) {
    dr_listing files;
    DR_TRY(dr_folder_list(folder, DR_LIST_FILES, &c->arena, &files, err));
    *holds = false;
    for (size_t i = 0; i < files.count; i++)
        *holds |= dr_looks_like_records(files.names[i]) || dr_streq(files.names[i], DR_MANIFEST_NAME);
    return DR_OK;
}

static dr_status add_subfolders(dr_collection *c, dr_error *err) {
    dr_listing folders;
    DR_TRY(dr_folder_list(c->path, DR_LIST_FOLDERS, &c->arena, &folders, err));
    for (size_t i = 0; i < folders.count; i++) {
        if (dr_ends_with_nocase(folders.names[i], DR_UNFINISHED_SUFFIX)) {
            const char **slot = DR_PUSH(&c->unfinished);
            if (!slot) return dr_fail_nomem(err);
            *slot = folders.names[i];
            continue;
        }
        dr_path folder = dr_path_join(c->path, folders.names[i]);
        const dr_store *store;
        bool holds;
        DR_TRY(holds_records(c, folder.text, &holds, err));
        if (!holds) continue;
        DR_TRY(open_store(c, folder.text, &store, err));
        DR_TRY(add_split(c, store, folders.names[i], store->files, err));
    }
    return DR_OK;
}

/* The same for `out`, `out/` and `.` within it, so that outputs do not depend on how the path was spelled. */
static const char *last_name(dr_collection *c) {
    char real[sizeof(dr_path)];
    const char *name = dr_path_name(dr_is_folder(c->path) && realpath(c->path, real) ? real : c->path);
    return dr_arena_strdup(&c->arena, name);
}

dr_status dr_collection_open(dr_collection *c, dr_error *err) {
    bool is_one_store = true;
    c->name = last_name(c);
    if (dr_is_folder(c->path)) DR_TRY(holds_records(c, c->path, &is_one_store, err));
    if (!is_one_store) DR_TRY(add_subfolders(c, err));
    if (c->splits.count == 0) DR_TRY(add_files(c, err));
    c->declared_classes = c->classes.list.count;
    bool is_length_known = true;
    for (size_t i = 0; i < c->stores.count; i++) is_length_known &= c->stores.items[i]->length >= 0;
    for (size_t i = 0; is_length_known && i < c->stores.count; i++) c->length += (uint64_t)c->stores.items[i]->length;
    return dr_arena_status(&c->arena, err);
}

static bool is_same_file(const struct stat *file, const char *path) {
    struct stat other;
    return path && stat(path, &other) == 0 && file->st_dev == other.st_dev && file->st_ino == other.st_ino;
}

dr_status dr_collection_open_output(const dr_collection *c, const char *path, const char *ending, dr_output *output,
                                    dr_error *err) {
    struct stat existing;
    if (stat(path, &existing) == 0) {
        bool is_input = is_same_file(&existing, c->label_map);
        for (size_t i = 0; i < c->files.count; i++) is_input |= is_same_file(&existing, c->files.items[i].path);
        if (is_input) return dr_fail(err, DR_ERR_ARGUMENT, "%s: is an input, so it cannot be the output", path);
        if (!S_ISREG(existing.st_mode)) return dr_fail(err, DR_ERR_ARGUMENT, "%s: is not a plain file", path);
    }
    /* This also keeps every sidecar safe. */
    if (!dr_ends_with_nocase(path, ending))
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: the output's name must end in %s", path, ending);
    return dr_output_open(output, path, err);
}

dr_status dr_collection_poll(const dr_collection *c, dr_error *err) {
    return c->should_cancel && c->should_cancel(c->context) ? dr_fail(err, DR_ERR_CANCELLED, "interrupted") : DR_OK;
}

void dr_collection_free(dr_collection *c) {
    for (size_t i = 0; i < c->splits.count; i++) {
        dr_frame_plan_free(c->splits.items[i]->plan);
        dr_classes_free(&c->splits.items[i]->classes);
    }
    for (size_t i = 0; i < c->stores.count; i++) dr_store_free(c->stores.items[i]);
    free((void *)c->splits.items);
    free(c->files.items);
    free((void *)c->unfinished.items);
    free((void *)c->stores.items);
    dr_names_free(&c->classes);
    dr_arena_free(&c->arena);
}

dr_status dr_hand_over(dr_status status, dr_buf *text, char **report, dr_error *err) {
    if (report) *report = NULL;
    if (report && status == DR_OK) status = dr_buf_take_text(text, report, err);
    dr_buf_free(text);
    return status;
}

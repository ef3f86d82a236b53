/* Finds a path's files and their sidecar, and checks the one against the other. */
#include "store/store.h"

#include "base/names.h"
#include "base/words.h"
#include "io/lookups.h"
#include "record/index.h"
#include "store/label_map.h"
#include "store/record_files.h"
#include "store/tfr_config.h"

/* Turns a failure that is about `file` into DR_OK where the caller wants to go on. */
static dr_status forgive(const dr_store *store, const char *file, dr_status st, const dr_error *err) {
    if (st == DR_OK || st == DR_ERR_NOMEM || st == DR_ERR_REFUSED || !store->leniency) return st;
    store->leniency->tell(store->leniency->context, file, err->message);
    return DR_OK;
}

static dr_status fail_stray(const char *file, dr_error *err) {
    return dr_fail(err, DR_ERR_CORRUPT, "%s: is in the folder, but not listed in " DR_MANIFEST_NAME, file);
}

bool dr_has_manifest(const char *path) {
    static const char *const sidecars[] = {DR_MANIFEST_NAME, DR_TFR_CONFIG_NAME, DR_LABEL_MAP_NAME};
    for (size_t i = 0; dr_is_url(path) && i < DR_COUNT(sidecars); i++)
        dr_expect_file(dr_path_join(path, sidecars[i]).text, DR_EXPECTED_SIDECAR_BYTES);
    return dr_is_file(dr_path_join(path, DR_MANIFEST_NAME).text);
}

dr_status dr_store_list_folder(const char *folder, dr_arena *arena, dr_listing *out, dr_error *err) {
    *out = (dr_listing){0};
    return dr_is_url(folder) && dr_has_manifest(folder) ? DR_OK : dr_record_files_list(folder, arena, out, err);
}

void dr_store_expect_indexes(const dr_store *store) {
    for (size_t i = 0; i < store->files.count; i++)
        if (store->pins[i].remote.site)
            dr_expect_file(dr_index_path(store->pins[i].name).text, DR_EXPECTED_SIDECAR_BYTES);
}

/* The folder that holds all the files, or "" if they lie in several. */
static dr_path common_folder(dr_listing files) {
    dr_path folder = dr_path_parent(files.names[0]);
    for (size_t i = 1; i < files.count; i++)
        if (!dr_streq(folder.text, dr_path_parent(files.names[i]).text)) return dr_path_format("%s", "");
    return folder;
}

/* Finds the manifest's entry for each file, in the files' order. In a whole folder each must have one. */
static dr_status match_shards(dr_store *store, dr_shard_entry *matched, bool *any_unlisted, dr_error *err) {
    dr_names listed = {0};
    dr_status st = DR_OK;
    uint32_t number = 0;
    for (size_t i = 0; st == DR_OK && i < store->manifest.shard_count; i++) {
        st = dr_names_add(&listed, store->manifest.shards[i].name, &number, err);
        if (st == DR_OK && number != i)
            st = dr_value_fail(store->manifest.document, err, DR_ERR_DATA, "the shard %s is listed twice",
                               store->manifest.shards[i].name);
    }
    for (size_t i = 0; st == DR_OK && i < store->files.count; i++) {
        const char *file = store->files.names[i];
        if (dr_names_find(&listed, dr_path_name(file), &number))
            matched[i] = store->manifest.shards[number];
        else if (store->is_folder)
            st = forgive(store, file, fail_stray(file, err), err);
        else
            *any_unlisted = true;
    }
    dr_names_free(&listed);
    return st;
}

static dr_status take_listed_files(dr_store *store, const char *folder, dr_error *err) {
    const dr_manifest *manifest = &store->manifest;
    const char **files = dr_arena_alloc(&store->arena, manifest->shard_count, sizeof *files);
    for (size_t i = 0; files && i < manifest->shard_count; i++)
        files[i] = dr_arena_strdup(&store->arena, dr_path_join(folder, manifest->shards[i].name).text);
    store->files = (dr_listing){.names = files, .count = manifest->shard_count};
    return dr_arena_status(&store->arena, err);
}

static dr_status use_manifest(dr_store *store, const char *folder, dr_error *err) {
    dr_manifest *manifest = &store->manifest;
    bool unlisted = false;
    DR_TRY(dr_manifest_load(folder, &store->arena, manifest, err));
    dr_shard_entry *matched = dr_arena_alloc(&store->arena, store->files.count, sizeof *matched);
    if (!matched) return dr_fail_nomem(err);
    DR_TRY(match_shards(store, matched, &unlisted, err));
    if (unlisted) {
        *manifest = (dr_manifest){0}; /* It describes other files than the chosen ones. */
        return DR_OK;
    }
    if (store->is_folder) {
        DR_TRY(take_listed_files(store, folder, err));
    } else {
        manifest->shards = matched;
        manifest->shard_count = store->files.count;
    }
    for (size_t i = 0; i < store->files.count; i++) dr_expect_file(store->files.names[i], DR_EXPECTED_HEAD_BYTES);
    for (size_t i = 0; !store->leniency && i < manifest->shard_count; i++)
        DR_TRY(dr_shard_entry_check(&manifest->shards[i], folder, err));
    store->sidecar = manifest->document->file;
    store->schema = manifest->schema;
    store->length = (int64_t)dr_manifest_length(manifest);
    return DR_OK;
}

static dr_status use_tfr_config(dr_store *store, const char *folder, const char *path, dr_error *err) {
    dr_schema schema;
    int64_t length;
    DR_TRY(dr_tfr_config_load(folder, &store->arena, &schema, &length, err));
    store->sidecar = dr_arena_strdup(&store->arena, path);
    store->schema = schema;
    if (store->is_folder) store->length = length;
    return DR_OK;
}

static dr_status read_sidecar(dr_store *store, const char *folder, dr_error *err) {
    dr_path path = dr_path_join(folder, DR_MANIFEST_NAME);
    if (dr_is_file(path.text)) {
        dr_status st = use_manifest(store, folder, err);
        if (st == DR_OK) return st;
        store->manifest = (dr_manifest){0};
        DR_TRY(forgive(store, path.text, st, err));
    }
    path = dr_path_join(folder, DR_TFR_CONFIG_NAME);
    return dr_is_file(path.text) ? forgive(store, path.text, use_tfr_config(store, folder, path.text, err), err)
                                 : DR_OK;
}

/* The files are pinned while the sidecars stay as they were read, so that all are of one build. */
static dr_status use_sidecar(dr_store *store, const char *folder, dr_error *err) {
    dr_path manifest = dr_path_join(folder, DR_MANIFEST_NAME), tfr_config = dr_path_join(folder, DR_TFR_CONFIG_NAME);
    const char *paths[] = {manifest.text, tfr_config.text};
    dr_pin *sidecars;
    size_t count = dr_has_manifest(folder) && dr_is_url(folder) ? 1 : DR_COUNT(paths);
    DR_TRY(dr_pins_make(paths, count, &store->arena, &sidecars, err));
    DR_TRY(read_sidecar(store, folder, err));
    DR_TRY(dr_store_pin_files(store, err));
    for (size_t i = 0; i < count; i++) DR_TRY(dr_pin_check_path(&sidecars[i], err));
    return DR_OK;
}

static dr_status check_finished(const char *folder, dr_error *err) {
    if (dr_ends_with_nocase(folder, DR_UNFINISHED_SUFFIX) || dr_ends_with_nocase(folder, DR_UNFINISHED_SUFFIX "/") ||
        dr_folder_is_marked(folder))
        return dr_fail(err, DR_ERR_DATA, "%s: " DR_UNFINISHED_BUILD, folder);
    return DR_OK;
}

static dr_status open_folder(dr_store *store, dr_error *err) {
    const char *folder = store->path;
    DR_TRY(dr_store_list_folder(folder, &store->arena, &store->files, err));
    DR_TRY(use_sidecar(store, folder, err));
    if (store->manifest.document) return DR_OK;
    dr_status st = check_finished(folder, err);
    DR_TRY(store->files.count ? forgive(store, folder, st, err) : st);
    if (store->files.count > 0) return DR_OK;
    return dr_fail(err, DR_ERR_NOT_FOUND, "%s: no TFRecord file (*.tfrecord, *.record) is directly in this folder",
                   folder);
}

static dr_status find_files(dr_store *store, dr_listing chosen, dr_error *err) {
    if (!chosen.count && dr_path_exists(store->path)) chosen = (dr_listing){.names = &store->path, .count = 1};
    if (!chosen.count) return dr_pattern_expand(store->path, DR_LIST_FILES, &store->arena, &store->files, err);
    const char **copies = dr_arena_alloc(&store->arena, chosen.count, sizeof *copies);
    if (!copies) return dr_fail_nomem(err);
    for (size_t i = 0; i < chosen.count; i++) copies[i] = dr_arena_strdup(&store->arena, chosen.names[i]);
    store->files = (dr_listing){.names = copies, .count = chosen.count};
    return dr_arena_status(&store->arena, err);
}

/* With the server's own answer. */
static dr_status fail_no_object(const char *url, dr_error *err) {
    if (dr_file_stat(dr_path_join(url, DR_MANIFEST_NAME).text, &(dr_path_info){0}, err) == DR_ERR_REFUSED)
        return DR_ERR_REFUSED;
    return dr_fail(err, DR_ERR_MISSING_OBJECT, "%s: there is no such object, and no folder with a " DR_MANIFEST_NAME,
                   url);
}

static dr_status open_files(dr_store *store, dr_listing chosen, dr_error *err) {
    DR_TRY(find_files(store, chosen, err));
    if (store->files.count == 0 && dr_is_url(store->path) && !dr_has_wildcards(store->path))
        return fail_no_object(store->path, err);
    if (store->files.count == 0)
        return dr_fail(err, DR_ERR_NOT_FOUND, "%s: no such file or folder, and no file matches it as a pattern",
                       store->path);
    dr_path folder = common_folder(store->files);
    return folder.text[0] ? use_sidecar(store, folder.text, err) : dr_store_pin_files(store, err);
}

dr_status dr_store_open(const char *path, dr_store **out, dr_error *err) {
    return dr_store_open_files(path, (dr_listing){0}, NULL, out, err);
}

dr_status dr_store_open_files(const char *path, dr_listing files, const dr_leniency *leniency, dr_store **out,
                              dr_error *err) {
    dr_error unwanted;
    if (!err) err = &unwanted;
    *out = NULL;
    dr_store *store = calloc(1, sizeof *store);
    if (!store) return dr_fail_nomem(err);
    dr_lookups lookups;
    dr_lookups_begin(&lookups, (dr_poll){0});
    store->path = dr_arena_strdup(&store->arena, dr_hide_secrets(path));
    store->length = -1;
    store->is_folder = files.count == 0 && (dr_has_manifest(store->path) || dr_is_folder(store->path));
    store->leniency = leniency;
    dr_status st = dr_arena_status(&store->arena, err);
    if (st == DR_OK) st = store->is_folder ? open_folder(store, err) : open_files(store, files, err);
    if (st == DR_OK) st = dr_arena_status(&store->arena, err);
    st = dr_lookups_end(&lookups, st, err);
    if (st != DR_OK) {
        dr_store_free(store);
        return st;
    }
    store->leniency = NULL;
    *out = store;
    return DR_OK;
}

const dr_value *dr_store_accounts(const dr_store *store) {
    const dr_value *document = store->manifest.document;
    return document && dr_value_get(document, "shards")->count == store->files.count ? dr_value_get(document, "counts")
                                                                                     : NULL;
}

const char *const *dr_store_files(const dr_store *store, size_t *count) {
    *count = store->files.count;
    return store->files.names;
}

int64_t dr_store_length(const dr_store *store) { return store->length; }

const dr_field *dr_store_schema(const dr_store *store, size_t *count) {
    *count = store->schema.count;
    return store->schema.fields;
}

const char *const *dr_store_classes(const dr_store *store, size_t *count) {
    *count = store->manifest.class_count;
    return store->manifest.classes;
}

dr_status dr_store_check_length(const dr_store *store, uint64_t records, dr_error *err) {
    if (store->length < 0 || (uint64_t)store->length == records) return DR_OK;
    return dr_fail(err, DR_ERR_CORRUPT, "%s: says %" PRId64 " records, but the files hold %" PRIu64, store->sidecar,
                   store->length, records);
}

void dr_store_free(dr_store *store) {
    if (!store) return;
    dr_arena_free(&store->arena);
    free(store);
}

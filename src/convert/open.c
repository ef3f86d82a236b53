/* Tells records from datasets, and plans a dataset's folders in place of building them. */
#include "convert/open.h"

#include "base/threads.h"
#include "base/words.h"
#include "convert/formats.h"
#include "convert/unwritten.h"
#include "frameset/splits.h"
#include "io/lookups.h"
#include "store/record_files.h"

bool dr_is_dataset_file(const char *path) {
    static const char *const endings[] = {".yaml", ".yml", ".json", ".data", ".xml", ".csv"};
    bool has_ending = false;
    for (size_t i = 0; i < DR_COUNT(endings); i++) has_ending |= dr_ends_with_nocase(path, endings[i]);
    return has_ending && dr_is_file(path) && !dr_starts_as_records(path);
}

static bool is_plain_record_file(const char *path) { return dr_is_file(path) && !dr_is_dataset_file(path); }

static dr_status is_dataset(const char *path, bool *out, dr_error *err) {
    if (dr_is_url(path)) {
        *out = dr_ends_with_nocase(path, ".zip") || (!dr_has_manifest(path) && dr_is_dataset_file(path));
        return DR_OK;
    }
    bool has_records = !dr_is_dataset_file(path);
    if (dr_is_folder(path)) DR_TRY(dr_folder_has_records(path, true, &has_records, err));
    *out = !has_records;
    return DR_OK;
}

static bool ask_caller(void *context) {
    const dr_shared_plan *shared = context;
    return dr_poll_check(shared->set->options.poll, NULL) == DR_OK;
}

static bool keep_warning(void *context, dr_build_event event) {
    dr_shared_plan *shared = context;
    if (event.kind == DR_BUILD_WARNING)
        shared->plan.arena.failed |= dr_frameset_warn(shared->set, event.text, NULL) != DR_OK;
    return true;
}

static dr_status open_config(dr_config *config, const char *path, dr_error *err) {
    dr_error cause;
    dr_status st = dr_config_open(config, path, &cause);
    const char *formats_tried = st == DR_ERR_DATA ? strstr(cause.message, DR_NO_ANNOTATIONS) : NULL;
    if (formats_tried)
        return dr_fail(err, DR_ERR_NOT_FOUND, "%s: no TFRecord file (*.tfrecord, *.record) is in this folder, and %s",
                       path, formats_tried);
    if (st != DR_OK) return dr_fail(err, st, "%s", cause.message);
    /* A config must have one, though nothing goes there. */
    return dr_config_set_output(config, ".", err);
}

static void override_limit(int64_t *limit, int64_t given, int64_t usual) {
    if (given != usual) *limit = given;
}

/* What the caller has set wins over the config. */
static void override_settings(dr_settings *settings, const dr_frameset_options *options) {
    const dr_limits usual = DR_DEFAULT_LIMITS;
    override_limit(&settings->limits.record_bytes, options->limits.record_bytes, usual.record_bytes);
    override_limit(&settings->limits.image_pixels, options->limits.image_pixels, usual.image_pixels);
    override_limit(&settings->limits.mask_pixels, options->limits.mask_pixels, usual.mask_pixels);
    override_limit(&settings->limits.boxes, options->limits.boxes, usual.boxes);
    override_limit(&settings->limits.line_bytes, options->limits.line_bytes, usual.line_bytes);
    override_limit(&settings->limits.depth, options->limits.depth, usual.depth);
    for (size_t i = 0; i < settings->dataset_count; i++) settings->datasets[i].ignore_exif |= options->ignore_exif;
    settings->compression = DR_COMPRESSION_NONE;
}

static dr_status keep_wanted_shapes(dr_plan *plan, const dr_shape_schema *wanted, const char *path, dr_error *err) {
    dr_shape_schema *keep = &plan->settings.keep;
    bool is_encoded = plan->settings.layout == DR_LAYOUT_ENCODED;
    if (wanted->is_survey) {
        if (is_encoded && dr_shape_schema_is_empty(keep)) *keep = *wanted;
        return DR_OK;
    }
    const char *names[DR_MOST_SCHEMA_NAMES];
    size_t count = dr_shape_schema_names(wanted, names);
    if (count && !is_encoded)
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: the tensors layout holds only boxes, and no '%s'", path, names[0]);
    for (size_t i = 0; i < count; i++)
        DR_TRY(dr_as_bad_argument(dr_shape_schema_want(keep, dr_arena_strdup(&plan->arena, names[i]), err), err));
    return dr_arena_status(&plan->arena, err);
}

static dr_status keep_chosen_folders(dr_plan *plan, const dr_frameset_options *options, const char *path,
                                     dr_error *err) {
    dr_folder_plan *folders = plan->folders.items;
    size_t count = plan->folders.count;
    dr_frameset_split *splits = dr_arena_alloc(&plan->arena, count, sizeof *splits);
    bool *chosen = dr_arena_alloc(&plan->arena, count, sizeof *chosen);
    if (!splits || !chosen) return dr_fail_nomem(err);
    for (size_t i = 0; i < count; i++)
        splits[i] = (dr_frameset_split){.name = folders[i].name, .stem = folders[i].settings.name};
    DR_TRY(dr_splits_choose(splits, count, options->split, options->wants_one_split, path, chosen, err));
    plan->folders.count = 0;
    for (size_t i = 0; i < count; i++)
        if (chosen[i]) folders[plan->folders.count++] = folders[i];
    return DR_OK;
}

static dr_status plan_dataset(dr_shared_plan *shared, const char *path, dr_error *err) {
    const dr_frameset_options *options = &shared->set->options;
    dr_plan *plan = &shared->plan;
    *plan = (dr_plan){.options.threads = options->threads ? options->threads : dr_default_threads(),
                      .poll = {.ask = ask_caller, .context = shared},
                      .tell = keep_warning,
                      .is_unwritten = true,
                      .wants_all_splits = options->split != NULL};
    DR_TRY(dr_config_new(&shared->config, err));
    DR_TRY(open_config(shared->config, path, err));
    if (options->label_map)
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: is a dataset, which has its own classes, so a label map has no use",
                       path);
    DR_TRY(dr_settings_read(shared->config, false, &plan->arena, &plan->settings, err));
    override_settings(&plan->settings, options);
    if (options->shapes) DR_TRY(keep_wanted_shapes(plan, options->shapes, path, err));
    DR_TRY(dr_plan_list_folders(plan, err));
    DR_TRY(keep_chosen_folders(plan, options, path, err));
    return dr_plan_fill_folders(plan, err);
}

static dr_status add_dataset(dr_frameset *set, const char *path, dr_error *err) {
    dr_shared_plan *shared = malloc(sizeof *shared);
    if (!shared) return dr_fail_nomem(err);
    *shared = (dr_shared_plan){.references = 1, .set = set};
    dr_status st = plan_dataset(shared, path, err);
    if (st == DR_OK) st = dr_add_unwritten_parts(shared, path, err);
    dr_shared_plan_release(shared);
    return st;
}

/* A build of such a folder reads the labels, and the records may be older than those. */
static dr_status warn_of_labels_beside(dr_frameset *set, const char *path, dr_error *err) {
    const char *format =
        !dr_is_url(path) && dr_is_folder(path) && !dr_has_manifest(path) ? dr_label_format_of(path) : NULL;
    if (!format) return DR_OK;
    dr_path text = dr_path_format(
        "%s: its records are read, and not the %s dataset beside them; a config can name that", path, format);
    return dr_frameset_warn(set, text.text, err);
}

/* Leaves *out empty unless the path is a pattern of folders that are not all folders of records. */
static dr_status find_mixed_folders(dr_frameset *set, const char *path, dr_listing *out, dr_error *err) {
    dr_listing files, folders;
    bool all_hold_records = true;
    *out = (dr_listing){0};
    if (dr_is_url(path) || dr_path_exists(path)) return DR_OK;
    DR_TRY(dr_pattern_expand(path, DR_LIST_FILES, &set->arena, &files, err));
    if (files.count) return DR_OK;
    DR_TRY(dr_pattern_expand(path, DR_LIST_FOLDERS, &set->arena, &folders, err));
    for (size_t i = 0; all_hold_records && i < folders.count; i++)
        DR_TRY(dr_folder_has_records(folders.names[i], false, &all_hold_records, err));
    if (!all_hold_records) *out = folders;
    return DR_OK;
}

static dr_status add_paths(dr_frameset *set, dr_listing paths, dr_error *err) {
    set->is_one_store &= paths.count == 1;
    for (size_t first = 0, end = 1; first < paths.count; first = end++) {
        const char *path = paths.names[first];
        dr_listing folders;
        bool needs_plan;
        DR_TRY(is_dataset(path, &needs_plan, err));
        DR_TRY(find_mixed_folders(set, path, &folders, err));
        if (needs_plan) {
            DR_TRY(add_dataset(set, path, err));
        } else if (folders.count) {
            DR_TRY(add_paths(set, folders, err));
        } else {
            /* Shards that are listed one by one share their folder's sidecar. */
            while (is_plain_record_file(path) && end < paths.count && is_plain_record_file(paths.names[end])) end++;
            DR_TRY(dr_frameset_add_records(set, (dr_listing){.names = paths.names + first, .count = end - first}, err));
            DR_TRY(warn_of_labels_beside(set, path, err));
        }
    }
    return DR_OK;
}

static dr_status add_paths_apart(dr_frameset *set, dr_listing paths, dr_error *err) {
    set->is_one_store &= paths.count == 1;
    for (size_t i = 0; i < paths.count; i++) {
        DR_TRY(add_paths(set, (dr_listing){.names = paths.names + i, .count = 1}, err));
        size_t *end = DR_PUSH(&set->path_ends);
        if (!end) return dr_fail_nomem(err);
        *end = set->files.count;
    }
    return DR_OK;
}

static dr_status refuse_repeats(const dr_frameset *set, dr_error *err) {
    dr_names paths = {0};
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < set->files.count; i++) {
        uint32_t number;
        st = dr_names_add(&paths, set->files.items[i].path, &number, err);
        if (st == DR_OK && number != i)
            st = dr_fail(err, DR_ERR_ARGUMENT, "%s: is given twice", set->files.items[i].path);
    }
    dr_names_free(&paths);
    return st;
}

static dr_status fill_set(dr_frameset *set, dr_listing given, dr_error *err) {
    dr_listing paths = {.names = dr_arena_alloc(&set->arena, given.count, sizeof *given.names), .count = given.count};
    if (!paths.names) return dr_fail_nomem(err);
    for (size_t i = 0; i < paths.count; i++) {
        paths.names[i] = dr_hide_secrets(given.names[i]);
        if (paths.count > 1) dr_expect_file(paths.names[i], DR_EXPECTED_HEAD_BYTES);
    }
    DR_TRY(set->options.keeps_paths_apart ? add_paths_apart(set, paths, err) : add_paths(set, paths, err));
    return refuse_repeats(set, err);
}

dr_status dr_frameset_open(dr_listing paths, const dr_frameset_options *options, dr_frameset **out, dr_error *err) {
    *out = NULL;
    if (paths.count == 0) return dr_fail(err, DR_ERR_ARGUMENT, "the list of paths is empty");
    dr_frameset *set;
    dr_lookups lookups;
    dr_lookups_begin(&lookups, options->poll);
    dr_status st = dr_frameset_new(paths.names[0], options, &set, err);
    if (st == DR_OK) st = fill_set(set, paths, err);
    st = dr_lookups_end(&lookups, st, err);
    if (st == DR_OK)
        *out = set;
    else
        dr_frameset_free(set);
    return st;
}

/* Tells records from datasets, and plans a dataset's folders in place of building them. */
#include "convert/open.h"

#include "base/threads.h"
#include "base/words.h"
#include "convert/formats.h"
#include "convert/unwritten.h"
#include "frameset/splits.h"
#include "store/record_files.h"

static dr_status is_dataset(const char *path, bool *out, dr_error *err) {
    static const char *const endings[] = {".yaml", ".yml", ".json", ".data"};
    bool has_records;
    *out = false;
    if (dr_is_folder(path)) {
        DR_TRY(dr_folder_has_records(path, &has_records, err));
        *out = !has_records;
        return DR_OK;
    }
    for (size_t i = 0; i < DR_COUNT(endings); i++) *out |= dr_ends_with_nocase(path, endings[i]);
    *out = *out && dr_is_file(path) && !dr_starts_as_records(path);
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
    override_limit(&settings->limits.boxes, options->limits.boxes, usual.boxes);
    override_limit(&settings->limits.line_bytes, options->limits.line_bytes, usual.line_bytes);
    override_limit(&settings->limits.depth, options->limits.depth, usual.depth);
    for (size_t i = 0; i < settings->dataset_count; i++) settings->datasets[i].ignore_exif |= options->ignore_exif;
    settings->compression = DR_COMPRESSION_NONE;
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
    *plan = (dr_plan){.options.threads = options->threads ? options->threads : dr_cpu_count(),
                      .poll = {.ask = ask_caller, .context = shared},
                      .tell = keep_warning,
                      .is_unwritten = true,
                      .wants_all_splits = options->split != NULL,
                      .wants_pixels_only = options->wants_pixels_only};
    DR_TRY(dr_config_new(&shared->config, err));
    DR_TRY(open_config(shared->config, path, err));
    DR_TRY(dr_settings_read(shared->config, false, &plan->arena, &plan->settings, err));
    override_settings(&plan->settings, options);
    DR_TRY(dr_plan_list_folders(plan, err));
    DR_TRY(keep_chosen_folders(plan, options, path, err));
    return dr_plan_fill_folders(plan, err);
}

static dr_status add_path(dr_frameset *set, const char *path, dr_error *err) {
    bool needs_plan;
    DR_TRY(is_dataset(path, &needs_plan, err));
    if (!needs_plan) return dr_frameset_add_records(set, path, err);
    dr_shared_plan *shared = malloc(sizeof *shared);
    if (!shared) return dr_fail_nomem(err);
    *shared = (dr_shared_plan){.references = 1, .set = set};
    dr_status st = plan_dataset(shared, path, err);
    if (st == DR_OK) st = dr_add_unwritten_parts(shared, path, err);
    dr_shared_plan_release(shared);
    return st;
}

dr_status dr_frameset_open(dr_listing paths, const dr_frameset_options *options, dr_frameset **out, dr_error *err) {
    *out = NULL;
    if (paths.count == 0) return dr_fail(err, DR_ERR_ARGUMENT, "the list of paths is empty");
    dr_frameset *set;
    dr_status st = dr_frameset_new(paths.names[0], options, &set, err);
    if (st == DR_OK) set->is_one_store = paths.count == 1;
    for (size_t i = 0; st == DR_OK && i < paths.count; i++) st = add_path(set, paths.names[i], err);
    if (st == DR_OK)
        *out = set;
    else
        dr_frameset_free(set);
    return st;
}

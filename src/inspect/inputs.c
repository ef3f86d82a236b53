/* Turns the options of a public call into those of a frame set. */
#include "inspect/inputs.h"

#include "convert/open.h"
#include "inspect/figures.h"
#include "inspect/scan.h"

static dr_frameset_options set_options(dr_watch *watch) {
    const dr_records_options *given = &watch->options;
    dr_frameset_options options = {
        .reader = {.struct_size = sizeof options.reader, .max_record_bytes = given->max_record_bytes},
        .limits = DR_DEFAULT_LIMITS,
        .threads = given->threads,
        .poll = dr_watch_poll(watch),
    };
    options.limits.record_bytes = (int64_t)DR_MIN(given->max_record_bytes, INT64_MAX);
    options.limits.image_pixels = (int64_t)given->max_image_pixels;
    /* Opening a dataset polls before any size is known, and a caller may divide by the total. */
    watch->planned = 1;
    return options;
}

static void plan_pass(const dr_frameset *set, dr_watch *watch) {
    watch->planned = 0;
    for (size_t i = 0; i < set->parts.count; i++) dr_store_plan(set->parts.items[i]->store, watch);
}

static void tell_warnings(const dr_frameset *set, const dr_watch *watch, size_t first) {
    const dr_records_options *options = &watch->options;
    for (size_t i = first; options->on_warning && i < set->warnings.count; i++)
        options->on_warning(options->context, set->warnings.items[i]);
}

dr_status dr_inputs_open(const char *path, dr_watch *watch, const dr_leniency *leniency, bool surveys_shapes,
                         dr_frameset **out, dr_error *err) {
    static const dr_shape_schema survey = {.has = {[DR_MASKS] = true, [DR_KEYPOINTS] = true, [DR_ORIENTED] = true},
                                           .is_survey = true};
    const dr_records_options *given = &watch->options;
    if (given->more_path_count && !given->more_paths)
        return dr_fail(err, DR_ERR_ARGUMENT, "more_path_count is %" PRIu64 ", but more_paths is NULL",
                       given->more_path_count);
    for (uint64_t i = 0; i < given->more_path_count; i++)
        if (!given->more_paths[i]) return dr_fail(err, DR_ERR_ARGUMENT, "more_paths[%" PRIu64 "] is NULL", i);

    dr_frameset_options options = set_options(watch);
    options.split = given->split;
    options.label_map = given->label_map;
    options.ignore_exif = given->ignore_exif != 0;
    options.leniency = leniency;
    options.shapes = surveys_shapes ? &survey : NULL;

    dr_listing paths = {.count = given->more_path_count + 1};
    paths.names = calloc(paths.count, sizeof *paths.names);
    if (!paths.names) return dr_fail_nomem(err);
    paths.names[0] = path;
    for (size_t i = 1; i < paths.count; i++) paths.names[i] = given->more_paths[i - 1];
    dr_status st = dr_frameset_open(paths, &options, out, err);
    free((void *)paths.names);
    DR_TRY(st);
    plan_pass(*out, watch);
    tell_warnings(*out, watch, 0);
    return DR_OK;
}

dr_status dr_inputs_open_records(const char *path, dr_watch *watch, dr_frameset **out, dr_error *err) {
    dr_frameset_options options = set_options(watch);
    DR_TRY(dr_check_writable(path, err));
    DR_TRY(dr_frameset_new(path, &options, out, err));
    DR_TRY(dr_frameset_add_records(*out, (dr_listing){.names = &path, .count = 1}, err));
    plan_pass(*out, watch);
    return DR_OK;
}

const char *dr_part_name(const dr_frameset_part *part) {
    const dr_frameset *set = part->set;
    size_t count = part->store->files.count;
    if (count == 0) return dr_path_name(part->store->path);
    const dr_frameset_file *files = &set->files.items[part->first_file];
    for (size_t i = 1; i < count; i++)
        if (files[i].split != files[0].split) return dr_path_name(part->store->path);
    return set->splits.items[files[0].split].name;
}

dr_path dr_part_place(const dr_frameset_part *part) {
    const dr_store *store = part->store;
    if (store->is_unwritten) return dr_path_format("%s", store->files.names[0]);
    bool is_pattern = store->files.count > 0 && !store->is_folder &&
                      (dr_is_url(store->path) ? dr_has_wildcards(store->path) : !dr_path_exists(store->path));
    return is_pattern && !part->set->is_one_store ? dr_path_parent(store->files.names[0])
                                                  : dr_path_format("%s", store->path);
}

dr_status dr_inputs_warn_of_exif(dr_frameset *set, const dr_watch *watch, uint64_t images, dr_error *err) {
    if (images == 0) return DR_OK;
    dr_path text =
        dr_path_format("%s: %s an EXIF orientation, which detrec applies and TensorFlow ignores; if the boxes are "
                       "of the pictures as they are stored, set `exif` to ignore",
                       set->path, dr_figure_of(images, "image has", "images have").text);
    DR_TRY(dr_frameset_warn(set, text.text, err));
    tell_warnings(set, watch, set->warnings.count - 1);
    return DR_OK;
}

void dr_warnings_write(const dr_frameset *set, dr_json *json) {
    if (set->warnings.count) dr_json_texts(json, "warnings", set->warnings.items, set->warnings.count);
}

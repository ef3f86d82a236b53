/* Opens the datasets, lists the folders, and runs the stages of planning. */
#include "convert/plan/plan.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/words.h"
#include "convert/formats.h"
#include "source/supplied.h"
#include "store/encoded_layout.h"
#include "store/manifest.h"
#include "store/tensors_layout.h"

void dr_plan_warn(const dr_plan *plan, const char *format, ...) {
    dr_error raw, printable;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw.message, sizeof raw.message, format, arguments);
    va_end(arguments);
    dr_printable(raw.message, printable.message, sizeof printable.message);
    plan->tell(plan->poll.context, (dr_build_event){.kind = DR_BUILD_WARNING, .text = printable.message});
}

dr_status dr_plan_dataset(dr_plan *plan, dr_dataset_plan *dataset, dr_error *err) {
    int64_t limit = plan->settings.limits.record_bytes;
    dataset->frame = dataset->settings->frame;

    if (plan->settings.layout != DR_LAYOUT_TENSORS) return DR_OK;
    DR_TRY(dr_tensors_schema(&dataset->frame, &plan->arena, &dataset->schema, err));
    if (dr_tensors_bytes(dataset->schema) <= (uint64_t)limit) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT,
                   "%s: a record would have %" PRIu64 " bytes, over the limit of %" PRId64 " (limits.record_bytes)",
                   dataset->settings->name, dr_tensors_bytes(dataset->schema), limit);
}

dr_schema dr_planned_schema(const dr_plan *plan, const dr_folder_plan *folder, dr_arena *arena) {
    if (plan->settings.layout == DR_LAYOUT_TENSORS) return folder->dataset->schema;
    bool states_ids = false;
    for (size_t i = 0; !states_ids && i < folder->frame_count; i++) {
        const dr_source_frame *frame = dr_planned_frame(folder, i);
        states_ids =
            !frame->fault && dr_encoded_states_id(dr_path_name(frame->image), dr_original_id(frame), frame->id);
    }
    return dr_encoded_schema(states_ids, &folder->dataset->shape_layout, arena);
}

/* Gives the setting as a path from the dataset's root. */
static dr_status find_images(dr_plan *plan, const dr_dataset_settings *dataset, dr_images_setting images,
                             const char **out, dr_error *err) {
    if (!images.written || !dataset->path) return DR_OK;
    dr_path root = dr_is_file(dataset->path) ? dr_path_parent(dataset->path) : dr_path_format("%s", dataset->path);
    dr_path folder = dr_path_join(root.text, images.written);
    if (dr_is_url(images.from_config))
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: " DR_NO_DATASET_AT_URL, images.from_config);
    if (!dr_is_folder(folder.text)) folder = dr_path_format("%s", images.from_config);
    if (!dr_is_on_disk(folder.text) && dr_path_stat(folder.text, &(dr_path_info){0}, err) == DR_ERR_IO)
        return DR_ERR_IO;
    if (!dr_is_folder(folder.text))
        return dr_fail(err, DR_ERR_ARGUMENT, "datasets.%s: `images` names no folder; tried %s and %s", dataset->name,
                       dr_path_join(root.text, images.written).text, folder.text);
    dr_path from_root = dr_path_from(root.text, dr_folder_path(folder.text).text);
    *out = dr_same_file(root.text, folder.text) ? "" : dr_arena_strdup(&plan->arena, from_root.text);
    return DR_OK;
}

static dr_status open_dataset(dr_plan *plan, dr_dataset_plan *dataset, dr_error *err) {
    const dr_dataset_settings *settings = dataset->settings;
    dr_source_options options = {.limits = plan->settings.limits,
                                 .origin = settings->origin,
                                 .threads = plan->options.threads,
                                 .poll = plan->poll,
                                 .ignore_exif = settings->ignore_exif,
                                 .counts_surplus = plan->settings.skip_bad_frames};
    if (!dr_shape_schema_is_empty(&plan->settings.keep)) options.keep = &plan->settings.keep;
    options.is_cut_by_config = settings->split_count > 0;
    DR_EACH_OF(split, settings->splits, settings->split_count) {
        options.is_cut_by_config &= (split->list || split->frames) && split->from_count <= 1;
    }
    DR_TRY(dr_plan_dataset(plan, dataset, err));
    DR_TRY(find_images(plan, settings, settings->images, &options.images, err));
    if (!settings->path) return dr_source_from_callback(&plan->options, &options, &dataset->source, err);
    return dr_source_open(settings->path, settings->format, &options, &dataset->source, err);
}

static bool asked_for(const dr_plan *plan, const char *split) {
    for (size_t i = 0; i < plan->options.split_count; i++)
        if (dr_streq(plan->options.splits[i], split)) return true;
    return false;
}

/* Without `from`, a split is cut from the source's split of the same name, or else from its only labelled one. */
static dr_status find_origin(dr_plan *plan, const dr_folder_plan *folder, const char *from, dr_source_split **out,
                             dr_error *err) {
    dr_source *source = folder->dataset->source;
    const char *wanted = from ? from : folder->settings.name;
    const char **names = dr_arena_alloc(&plan->arena, source->splits.count, sizeof *names);
    if (!names) return dr_fail_nomem(err);
    size_t labelled_count = 0;
    for (size_t i = 0; i < source->splits.count; i++) {
        names[i] = source->splits.items[i].name;
        if (!source->splits.items[i].labelled) continue;
        labelled_count++;
        *out = &source->splits.items[i];
    }
    ptrdiff_t match = dr_match_word(wanted, names, source->splits.count);
    if (match >= 0) *out = &source->splits.items[match];
    if (match >= 0 || (!from && labelled_count == 1)) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "datasets.%s.splits.%s.from: %s has no split '%s'; %s",
                   folder->dataset->settings->name, folder->settings.name, source->root, wanted,
                   dr_hint_for(wanted, names, source->splits.count).text);
}

static dr_status take_images_setting(dr_plan *plan, const dr_folder_plan *folder, dr_source_split *origin,
                                     dr_error *err) {
    const dr_dataset_settings *dataset = folder->dataset->settings;
    const dr_source_format *format = folder->dataset->source->format;
    if ((folder->settings.images.written || dataset->images.written) && format->has_fixed_pictures)
        return dr_fail(err, DR_ERR_ARGUMENT, "datasets.%s: the format %s takes no `images`", dataset->name,
                       format->name);
    const char *before = origin->images;
    DR_TRY(find_images(plan, dataset, folder->settings.images, &origin->images, err));
    if (!before || dr_streq(before, origin->images)) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "datasets.%s.splits.%s.images: another split from '%s' names another folder",
                   dataset->name, folder->settings.name, origin->name);
}

static dr_status find_origins(dr_plan *plan, dr_folder_plan *folder, dr_error *err) {
    const dr_split_settings *settings = &folder->settings;
    folder->origin_count = DR_MAX(settings->from_count, 1);
    folder->origins = dr_arena_alloc(&plan->arena, folder->origin_count, sizeof(dr_source_split *));
    if (!folder->origins) return dr_fail_nomem(err);
    for (size_t i = 0; i < folder->origin_count; i++) {
        DR_TRY(find_origin(plan, folder, settings->from_count ? settings->from[i] : NULL, &folder->origins[i], err));
        DR_TRY(take_images_setting(plan, folder, folder->origins[i], err));
    }
    return DR_OK;
}

static dr_status add_folder(dr_plan *plan, dr_dataset_plan *dataset, dr_split_settings settings, dr_error *err) {
    const char *name = dr_arena_printf(&plan->arena, "%s_%s", dataset->settings->name, settings.name);
    DR_TRY(dr_arena_status(&plan->arena, err));
    if (name[0] == '.' || strchr(name, '/') || dr_ends_with_nocase(name, DR_UNFINISHED_SUFFIX))
        return dr_fail(err, DR_ERR_ARGUMENT,
                       "'%s' cannot name a folder: it may not start with a dot, hold a slash or end in __", name);
    for (size_t i = 0; i < plan->folders.count; i++)
        if (dr_streq(plan->folders.items[i].name, name))
            return dr_fail(err, DR_ERR_ARGUMENT, "two splits would both go to the folder '%s'", name);
    dr_folder_plan *folder = DR_PUSH(&plan->folders);
    if (!folder) return dr_fail_nomem(err);
    *folder = (dr_folder_plan){.name = name, .dataset = dataset, .settings = settings};
    return find_origins(plan, folder, err);
}

/* Adds the dataset's folders that are wanted, and the names of all its splits to `known`. */
static dr_status add_folders(dr_plan *plan, dr_dataset_plan *dataset, dr_names *known, dr_error *err) {
    const dr_dataset_settings *settings = dataset->settings;
    bool has_own_splits = settings->split_count == 0;
    size_t count = has_own_splits ? dataset->source->splits.count : settings->split_count;
    for (size_t i = 0; i < count; i++) {
        const dr_source_split *own = has_own_splits ? &dataset->source->splits.items[i] : NULL;
        dr_split_settings split = has_own_splits ? (dr_split_settings){.name = own->name} : settings->splits[i];
        uint32_t number;
        DR_TRY(dr_names_add(known, split.name, &number, err));
        if (plan->options.split_count) {
            if (asked_for(plan, split.name)) DR_TRY(add_folder(plan, dataset, split, err));
        } else if (!own || own->labelled || (plan->wants_all_splits && !own->is_alias)) {
            DR_TRY(add_folder(plan, dataset, split, err));
        } else if (!own->is_alias) {
            dr_plan_warn(plan, "%s: the split '%s' has no labels, so it is %s only with --split %s", settings->name,
                         split.name, plan->is_unwritten ? "read" : "built", split.name);
        }
    }
    return DR_OK;
}

static dr_status list_folders(dr_plan *plan, dr_names *known, dr_error *err) {
    plan->datasets = dr_arena_alloc(&plan->arena, plan->settings.dataset_count, sizeof *plan->datasets);
    if (!plan->datasets) return dr_fail_nomem(err);
    for (size_t i = 0; i < plan->settings.dataset_count; i++) {
        plan->datasets[i].settings = &plan->settings.datasets[i];
        DR_TRY(open_dataset(plan, &plan->datasets[i], err));
        DR_TRY(add_folders(plan, &plan->datasets[i], known, err));
    }
    for (size_t i = 0; i < plan->options.split_count; i++) {
        const char *split = plan->options.splits[i];
        uint32_t number;
        if (!dr_names_find(known, split, &number))
            return dr_fail(err, DR_ERR_ARGUMENT, "unknown split '%s'; %s", split,
                           dr_hint_for(split, known->list.items, known->list.count).text);
    }
    if (plan->folders.count) return DR_OK;
    return dr_fail(err, DR_ERR_DATA, "%s: " DR_NO_ANNOTATIONS " in any split", plan->datasets[0].source->root);
}

dr_status dr_plan_list_folders(dr_plan *plan, dr_error *err) {
    dr_names known_splits = {0};
    dr_status st = list_folders(plan, &known_splits, err);
    dr_names_free(&known_splits);
    return st;
}

dr_status dr_planned_image_read(const dr_plan *plan, const dr_dataset_plan *dataset, const dr_source_frame *frame,
                                dr_image_version version, size_t most, dr_buf *file, dr_image_header *header,
                                dr_error *err) {
    DR_TRY(dr_source_read_image(dataset->source, frame, version, most, file, err));
    dr_status st = dr_image_read_header(dr_buf_bytes(file), plan->settings.limits.image_pixels, header, err);
    if (st != DR_ERR_DATA || file->size != most) return st;
    return dr_planned_image_read(plan, dataset, frame, version, SIZE_MAX, file, header, err);
}

dr_status dr_refuse_bad_labels(const dr_folder_plan *folder, dr_error *err) {
    const dr_fault *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < folder->frame_count; i++) {
        const dr_fault *fault = dr_planned_frame(folder, i)->fault;
        if (!first) first = fault;
        count += fault != NULL;
    }
    if (!first) return DR_OK;
    dr_error cause;
    dr_source_fail(folder->dataset->source, first, &cause);
    return dr_fail(err, DR_ERR_DATA, "%s (%zu bad %s in %s; " DR_SKIP_ADVICE ")", cause.message, count,
                   count == 1 ? "frame" : "frames", folder->name);
}

dr_status dr_plan_fill_folders(dr_plan *plan, dr_error *err) {
    /* To find the classes and shapes every split is read, wanted or not, so that folders built in separate runs agree
     * on them. */
    const dr_shape_schema *keep = &plan->settings.keep;
    bool reads_all = !plan->settings.classes || (!dr_shape_schema_is_empty(keep) && !keep->is_survey);
    for (size_t i = 0; reads_all && i < plan->settings.dataset_count; i++)
        DR_TRY(dr_source_load_labelled(plan->datasets[i].source, err));
    for (dr_folder_plan *folder = plan->folders.items; folder < plan->folders.items + plan->folders.count; folder++) {
        DR_TRY(dr_plan_pool_splits(plan, folder, err));
        DR_TRY(dr_plan_select_frames(plan, folder, err));
        /* A bad label is found now, rather than hours into the build. */
        if (!plan->settings.skip_bad_frames && !plan->is_unwritten) DR_TRY(dr_refuse_bad_labels(folder, err));
    }
    DR_TRY(dr_plan_classes(plan, err));
    DR_TRY(dr_plan_warn_of_overlap(plan, err));
    dr_plan_warn_of_unlisted(plan);
    for (size_t i = 0; i < plan->settings.dataset_count; i++) {
        dr_source *source = plan->datasets[i].source;
        DR_TRY(dr_source_finish(source, plan->datasets[i].settings->split_count == 0, err));
        for (size_t k = 0; k < source->warnings.count; k++)
            dr_plan_warn(plan, "%s: %s", plan->datasets[i].settings->name, source->warnings.items[k]);
    }
    DR_TRY(dr_plan_shapes(plan, err));
    for (size_t i = 0; i < plan->folders.count; i++) {
        DR_TRY(dr_plan_tiles(plan, &plan->folders.items[i], err));
        DR_TRY(dr_plan_source_ids(&plan->folders.items[i], err));
        DR_TRY(dr_plan_shards(plan, &plan->folders.items[i], err));
    }
    dr_plan_deal_parts(plan);
    return dr_arena_status(&plan->arena, err);
}

dr_status dr_plan_make(dr_plan *plan, const dr_config *config, dr_error *err) {
    DR_TRY(dr_settings_read(config, plan->options.next_frame != NULL, &plan->arena, &plan->settings, err));
    DR_TRY(dr_plan_list_folders(plan, err));
    return dr_plan_fill_folders(plan, err);
}

void dr_plan_free(dr_plan *plan) {
    for (size_t i = 0; plan->datasets && i < plan->settings.dataset_count; i++)
        dr_source_free(plan->datasets[i].source);
    for (size_t i = 0; i < plan->folders.count; i++) {
        dr_own_split_free(plan->folders.items[i].own_split);
        free(plan->folders.items[i].unmatched.items);
        free(plan->folders.items[i].shards.items);
    }
    free(plan->folders.items);
    dr_arena_free(&plan->arena);
}

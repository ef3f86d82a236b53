/* dr_split(): plans a dataset as one folder, and places the frames that are new. */
#include "convert/split/split.h"

#include <xxhash.h>

#include "base/disjoint_sets.h"
#include "base/words.h"
#include "convert/open.h"
#include "convert/split/placement.h"
#include "source/split_words.h"
#include "table/layout.h"
#include "table/split.h"

size_t dr_split_that_means(const dr_split_job *job, const char *meaning) {
    for (size_t i = 0; i < job->options.split_count; i++)
        if (dr_streq(dr_word_meaning(dr_label_split_word(job->options.names[i])), meaning)) return i;
    return SIZE_MAX;
}

/* ---- The pool */

static void pass_event(void *context, const dr_build_event *event) {
    const dr_split_options *options = context;
    if (event->kind == DR_BUILD_WARNING && options->on_warning) options->on_warning(options->context, event->text);
    if (event->kind != DR_BUILD_WARNING && options->on_progress)
        options->on_progress(options->context, event->done, event->total);
}

static bool ask_to_cancel(void *context) {
    const dr_split_options *options = context;
    return options->should_cancel && options->should_cancel(options->context);
}

/* Makes the first folder one of all the source's splits that any folder draws on, in the source's order. */
static dr_status pool_folders(dr_plan *plan, dr_error *err) {
    const dr_source *source = plan->datasets->source;
    dr_source_split **origins = dr_arena_alloc(&plan->arena, source->splits.count, sizeof(dr_source_split *));
    size_t count = 0;
    if (!origins) return dr_fail_nomem(err);
    DR_EACH_OF(folder, plan->folders.items, plan->folders.count) {
        if (folder->settings.images.written)
            return dr_fail(err, DR_ERR_ARGUMENT, "split: splits that have their own `images` cannot be pooled");
        const char *list = folder->settings.list;
        if (folder->settings.frames || (list && !dr_same_file(dr_path_parent(list).text, plan->settings.output)))
            dr_plan_warn(plan, "%s: its `%s` is passed over, so all frames of the source's split are dealt out",
                         folder->name, list ? "list" : "frames");
        for (size_t i = 0; i < folder->origin_count; i++)
            origins[folder->origins[i] - source->splits.items] = folder->origins[i];
    }
    for (size_t i = 0; i < source->splits.count; i++)
        if (origins[i]) origins[count++] = origins[i];
    plan->folders.count = 1;
    *plan->folders.items = (dr_folder_plan){.name = plan->datasets->settings->name,
                                            .dataset = plan->datasets,
                                            .settings = {.name = "all", .is_pooled = true},
                                            .origins = origins,
                                            .origin_count = count};
    return DR_OK;
}

static dr_status plan_pool(dr_split_job *job, const char *path, dr_error *err) {
    dr_plan *plan = &job->run.plan;
    dr_build_options means = {.struct_size = sizeof means,
                              .threads = job->options.threads,
                              .context = &job->options,
                              .on_event = pass_event,
                              .should_cancel = ask_to_cancel};
    DR_TRY(dr_run_take_options(&job->run, &means, err));
    DR_TRY(dr_config_new(&job->config, err));
    DR_TRY(dr_config_open(job->config, path, err));
    DR_TRY(dr_config_set_output(job->config, job->folder, err));
    DR_TRY(dr_settings_read(job->config, false, &plan->arena, &plan->settings, err));
    if (plan->settings.dataset_count > 1)
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: has several datasets; split each on its own", path);
    plan->settings.shuffle_seed = DR_NO_SEED;
    plan->settings.datasets->frame.tiling = (dr_tiling){0};
    plan->settings.skip_bad_frames = true; /* They get a split too, for when they are mended. */
    DR_TRY(dr_plan_list_folders(plan, err));
    DR_TRY(pool_folders(plan, err));
    DR_TRY(dr_plan_fill_folders(plan, err));
    job->pool = plan->folders.items;
    job->parents = dr_arena_alloc(&plan->arena, job->pool->frame_count, sizeof *job->parents);
    job->splits = dr_arena_alloc(&plan->arena, job->pool->frame_count, sizeof *job->splits);
    DR_TRY(dr_arena_status(&plan->arena, err));
    for (uint32_t i = 0; i < job->pool->frame_count; i++) {
        job->parents[i] = i;
        job->splits[i] = DR_UNPLACED;
    }
    return DR_OK;
}

/* ---- Placing */

/* New frames go where an earlier one of their group is. One that now bridges two splits cannot undo that. */
static void follow_earlier_frames(dr_split_job *job, uint32_t *group_splits) {
    size_t count = job->pool->frame_count, parted = 0, example = 0;
    for (uint32_t i = 0; i < count; i++) group_splits[i] = DR_UNPLACED;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *split = &group_splits[dr_set_of(job->parents, i)];
        if (*split == DR_UNPLACED) *split = job->splits[i];
        if (job->splits[i] != DR_UNPLACED && job->splits[i] != *split && parted++ == 0) example = i;
        job->new_frames += job->splits[i] == DR_UNPLACED;
        job->group_count += job->parents[i] == i;
    }
    for (uint32_t i = 0; i < count; i++)
        if (job->splits[i] == DR_UNPLACED) job->splits[i] = group_splits[dr_set_of(job->parents, i)];
    if (parted)
        dr_plan_warn(
            &job->run.plan,
            "%zu frames that were placed before, such as %s, are in another split than frames of their group or "
            "their near-duplicates; a split into a new folder parts none",
            parted, dr_planned_frame(job->pool, example)->id);
}

/* A frame with one of its classes. Sorting these brings each group's together, in an order that the seed picks. */
typedef struct {
    uint64_t order;
    uint32_t group, split, class_number, frame;
} frame_class;

typedef DR_LIST(frame_class) frame_classes;

static int by_group_then_class(const void *first, const void *second) {
    const frame_class *a = first, *b = second;
    if (a->order != b->order) return DR_COMPARE(a->order, b->order);
    if (a->group != b->group) return DR_COMPARE(a->group, b->group);
    if (a->split != b->split) return DR_COMPARE(a->split, b->split);
    return a->class_number != b->class_number ? DR_COMPARE(a->class_number, b->class_number)
                                              : DR_COMPARE(a->frame, b->frame);
}

static dr_status list_frame_classes(const dr_split_job *job, frame_classes *out, dr_error *err) {
    for (uint32_t i = 0; i < job->pool->frame_count; i++) {
        const dr_source_frame *frame = dr_planned_frame(job->pool, i);
        uint32_t group = dr_set_of(job->parents, i);
        const char *id = dr_planned_frame(job->pool, group)->id;
        uint64_t order = XXH3_64bits_withSeed(id, strlen(id), job->options.seed);
        for (size_t k = 0; k <= (job->options.stratify ? frame->box_count : 0); k++) {
            int32_t own = k ? dr_split_class_of(job, frame, &frame->boxes[k - 1]) : DR_CLASS_LEFT_OUT;
            if (k && own == DR_CLASS_LEFT_OUT) continue;
            frame_class *entry = DR_PUSH(out);
            if (!entry) return dr_fail_nomem(err);
            *entry = (frame_class){.order = order,
                                   .group = group,
                                   .split = job->splits[i],
                                   .class_number = (uint32_t)(own + 1),
                                   .frame = i};
        }
    }
    if (out->count) qsort(out->items, out->count, sizeof *out->items, by_group_then_class);
    return DR_OK;
}

static bool starts_group(const frame_class *entries, size_t i) {
    return i == 0 || entries[i].group != entries[i - 1].group || entries[i].split != entries[i - 1].split;
}

static dr_status place_groups(dr_split_job *job, const frame_classes *all, dr_holding *holdings, dr_frame_group *groups,
                              dr_error *err) {
    const frame_class *entries = all->items;
    size_t holding_count = 0;
    dr_placement placement = {.groups = groups,
                              .class_count = job->run.plan.class_count + 1,
                              .split_count = job->options.split_count,
                              .fractions = job->options.fractions,
                              .train = dr_split_that_means(job, "train"),
                              .val = dr_split_that_means(job, "val"),
                              .random = dr_random_make(job->options.seed, 0),
                              .poll = job->run.plan.poll};
    for (size_t i = 0; i < all->count; i++) {
        bool is_new = starts_group(entries, i);
        if (is_new)
            groups[placement.group_count++] = (dr_frame_group){.holdings = holdings + holding_count,
                                                               .split = entries[i].split,
                                                               .is_fixed = entries[i].split != DR_UNPLACED};
        is_new = is_new || entries[i].class_number != entries[i - 1].class_number;
        if (is_new) holdings[holding_count++] = (dr_holding){.class_number = entries[i].class_number};
        groups[placement.group_count - 1].holding_count += is_new;
        holdings[holding_count - 1].frames += is_new || entries[i].frame != entries[i - 1].frame;
    }
    DR_TRY(dr_place_groups(&placement, err));
    for (size_t i = 0, started = 0; i < all->count; i++) {
        started += starts_group(entries, i);
        job->splits[entries[i].frame] = groups[started - 1].split;
    }
    return DR_OK;
}

static dr_status place_new_frames(dr_split_job *job, dr_error *err) {
    frame_classes all = {0};
    uint32_t *group_splits = dr_arena_alloc(&job->run.plan.arena, job->pool->frame_count, sizeof *group_splits);
    if (!group_splits) return dr_fail_nomem(err);
    follow_earlier_frames(job, group_splits);
    dr_status st = list_frame_classes(job, &all, err);
    dr_holding *holdings = calloc(all.count + 1, sizeof *holdings);
    dr_frame_group *groups = calloc(job->pool->frame_count + 1, sizeof *groups);
    if (st == DR_OK) st = holdings && groups ? place_groups(job, &all, holdings, groups, err) : dr_fail_nomem(err);
    free(all.items);
    free(holdings);
    free(groups);
    return st;
}

static dr_status check_none_is_empty(const dr_split_job *job, dr_error *err) {
    for (size_t split = 0; split < job->options.split_count; split++) {
        size_t i = 0;
        while (i < job->pool->frame_count && job->splits[i] != split) i++;
        if (i < job->pool->frame_count) continue;
        return dr_fail(
            err, DR_ERR_DATA, "the split '%s' would be empty: the %zu frames make %zu groups, and %zu frames are new%s",
            job->options.names[split], job->pool->frame_count, job->group_count, job->new_frames,
            job->near_duplicates ? " (near-duplicates stay together; --ignore-duplicates lets them part)" : "");
    }
    return DR_OK;
}

static dr_status split_dataset(dr_split_job *job, const char *path, dr_style style, dr_buf *text, dr_error *err) {
    DR_TRY(plan_pool(job, path, err));
    DR_TRY(dr_split_read_lists(job, err));
    DR_TRY(dr_split_find_groups(job, err));
    DR_TRY(place_new_frames(job, err));
    DR_TRY(check_none_is_empty(job, err));
    DR_TRY(dr_split_write_files(job, err));
    return dr_split_write_report(job, style, text, err);
}

/* A .csv or .data file may be either. */
static bool is_dataset(const char *path, const dr_split_options *options) {
    return (!dr_is_url(path) && dr_is_folder(path)) || options->stratify || options->group_by ||
           options->ignore_duplicates ||
           (dr_is_dataset_file(path) && !dr_ends_with_nocase(path, ".csv") && !dr_ends_with_nocase(path, ".data"));
}

dr_status dr_split(const char *path, const char *folder, const dr_split_options *options, dr_style style, char **report,
                   dr_error *err) {
    dr_split_job job = {.folder = folder};
    dr_buf text = {0};
    if (report) *report = NULL;
    DR_TRY(dr_check_writable(folder, err));
    path = dr_hide_secrets(path);
    DR_TRY(dr_split_options_take(&job.options, options, err));
    if (!is_dataset(path, &job.options)) return dr_table_split(path, folder, options, style, report, err);
    if (job.options.shards > 1)
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: is a dataset, whose lists have no shards", path);
    dr_table_format form;
    DR_TRY(dr_table_format_copy(&form, job.options.format, err));
    if (form.encoding || form.first_line || form.separator || form.header || form.no_quotes)
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: is a dataset, which takes no options for a table's form", path);
    dr_status st = split_dataset(&job, path, style, &text, err);
    if (st == DR_OK && report) st = dr_buf_take_text(&text, report, err);
    dr_buf_free(&text);
    dr_run_free(&job.run);
    dr_config_free(job.config);
    return st;
}

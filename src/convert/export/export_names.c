/* Everything is named before a file is written, so that no two share a name, at any thread count. */
#include "convert/export/export.h"

#include "base/utf8.h"
#include "base/words.h"
#include "convert/notes.h"
#include "source/split_words.h"
#include "text/number.h"

/* Makes one plain name of a text from the data: no folder, nothing hidden, and nothing that Windows refuses. */
static dr_path to_file_name(const char *text, const char *also_refused) {
    enum { MOST_BYTES = 200 };
    dr_path name = {.text = "_"};
    size_t size = strlen(text);
    for (size_t at = 0, length; at < size && at < MOST_BYTES; at += length) {
        uint32_t c;
        length = dr_utf8_decode((const uint8_t *)text + at, size - at, &c);
        bool is_refused =
            length == 0 || dr_is_control(c) || c >= 0xfffe || (c == '.' && at == 0) ||
            (length == 1 && (strchr("/\\:*?\"<>|", (int)c) || (also_refused && strchr(also_refused, (int)c))));
        length = DR_MAX(length, 1);
        memcpy(name.text + at, is_refused ? "____" : text + at, length);
        name.text[at + length] = 0;
    }
    return name;
}

/* Some file systems do not tell the case. */
static dr_status take_name(dr_names *taken, const char *name, bool *is_free, dr_error *err) {
    dr_path lower = dr_path_format("%s", name);
    size_t known = taken->list.count;
    uint32_t number;
    for (char *at = lower.text; *at; at++) *at = (char)dr_lower(*at);
    DR_TRY(dr_names_add(taken, lower.text, &number, err));
    *is_free = number == known;
    return DR_OK;
}

/* Where the name is taken, it gets a number that is not. */
static dr_status make_unique(dr_names *taken, const char *name, dr_arena *arena, const char **out, dr_error *err) {
    dr_path tried = dr_path_format("%s", name);
    bool is_free;
    DR_TRY(take_name(taken, tried.text, &is_free, err));
    for (size_t number = taken->list.count; !is_free; number++) {
        tried = dr_path_format("%s_%zu", name, number);
        DR_TRY(take_name(taken, tried.text, &is_free, err));
    }
    *out = dr_arena_strdup(arena, tried.text);
    return DR_OK;
}

/* ---- Classes and shapes */

static dr_status name_classes(dr_export_job *job, dr_names *taken, dr_error *err) {
    dr_plan *plan = &job->run.plan;
    const char **names = dr_arena_alloc(&plan->arena, plan->class_count, sizeof *names);
    size_t changed = 0, first = 0;
    if (!names) return dr_fail_nomem(err);
    for (size_t i = 0; i < plan->class_count; i++) {
        uint32_t number;
        char *name = dr_arena_copy(&plan->arena, plan->classes[i], strlen(plan->classes[i]) + 1, 1);
        if (!name) return dr_fail_nomem(err);
        if (job->writer->fit_class_name) job->writer->fit_class_name(name);
        names[i] = name;
        if (!dr_streq(name, plan->classes[i]) && changed++ == 0) first = i;
        DR_TRY(dr_names_add(taken, name, &number, err));
        if (number < i)
            return dr_fail(err, DR_ERR_ARGUMENT,
                           "export: in %s the classes '%s' and '%s' would both be '%s'; `rename` one",
                           job->writer->name, plan->classes[number], plan->classes[i], name);
    }
    if (changed)
        dr_plan_warn(plan, "%s cannot hold the names of %zu classes as they are, so '%s' is '%s'", job->writer->name,
                     changed, plan->classes[first], names[first]);
    job->set.classes = names;
    job->set.class_count = plan->class_count;
    return DR_OK;
}

/* Each class gets the first number that a dataset has for it, or else -1. Outside COCO's own files 0 is the background,
 * so a dataset that counts from there gives none. */
static dr_status find_own_numbers(dr_plan *plan, int64_t *ids, dr_error *err) {
    for (size_t i = 0; i < plan->class_count; i++) ids[i] = -1;
    DR_EACH_OF(dataset, plan->datasets, plan->settings.dataset_count) {
        const int64_t *own = dr_planned_class_ids(plan, dataset);
        const dr_source *source = dataset->source;
        bool counts_from_zero = false;
        if (!own) return dr_fail_nomem(err);
        for (size_t i = 0; i < source->classes.list.count; i++)
            counts_from_zero |= source->class_details.items[i].id == 0;
        if (counts_from_zero && !dr_streq(source->format->name, dr_coco_writer.name)) continue;
        for (size_t i = 0; i < plan->class_count; i++)
            if (ids[i] < 0) ids[i] = own[i];
    }
    return DR_OK;
}

/* One that has no number, or that of an earlier class, gets the next above all. */
static dr_status number_classes(dr_export_job *job, dr_names *taken, dr_error *err) {
    dr_plan *plan = &job->run.plan;
    int64_t *ids = dr_arena_alloc(&plan->arena, plan->class_count, sizeof *ids), highest = 0;
    if (!ids) return dr_fail_nomem(err);
    DR_TRY(find_own_numbers(plan, ids, err));
    for (size_t i = 0; i < plan->class_count; i++) highest = DR_MAX(highest, ids[i]);
    for (size_t i = 0; i < plan->class_count; i++) {
        size_t known = taken->list.count;
        uint32_t number;
        DR_TRY(dr_names_add_bytes(taken, (dr_bytes){(const uint8_t *)&ids[i], sizeof *ids}, 0, &number, err));
        if (ids[i] >= 0 && number == known) continue;
        if (highest == INT64_MAX)
            return dr_fail(err, DR_ERR_DATA, "export: no number is left for '%s'", plan->classes[i]);
        highest++;
        if (ids[i] >= 0 && job->writer == &dr_coco_writer)
            dr_plan_warn(plan, "another class has the number %" PRId64 ", so '%s' gets %" PRId64, ids[i],
                         plan->classes[i], highest);
        ids[i] = highest;
    }
    job->set.class_ids = ids;
    return DR_OK;
}

static dr_status find_keypoints(dr_export_job *job, dr_error *err) {
    const dr_plan *plan = &job->run.plan;
    job->set.shapes = &job->shapes;
    DR_EACH_OF(dataset, plan->datasets, plan->settings.dataset_count) {
        const char *other = dataset->shapes.keypoint_count ? dr_keypoints_merge(&job->shapes, &dataset->shapes) : NULL;
        if (other)
            return dr_fail(err, DR_ERR_ARGUMENT, "export: %s differs from an earlier dataset in %s",
                           dataset->settings->name, other);
    }
    return DR_OK;
}

/* ---- Splits */

static const char *meaning_of(const char *name) { return dr_word_meaning(dr_label_split_word(name)); }

static void find_meanings(dr_export_job *job, dr_written_split *splits) {
    size_t count = job->set.split_count;
    for (size_t i = 0; i < count; i++) {
        const char *meaning = meaning_of(splits[i].name);
        /* A lone split is for training, unless it says otherwise. */
        if (count == 1 && !dr_streq(meaning, "val") && !dr_streq(meaning, "test")) meaning = "train";
        for (size_t k = 0; k < count; k++)
            if (k != i && dr_streq(meaning_of(splits[k].name), meaning)) meaning = "";
        splits[i].meaning = meaning[0] ? meaning : splits[i].name;
    }
}

/* Ultralytics has a key for three splits, and needs two of them. */
static dr_status check_described_splits(const dr_export_job *job, dr_error *err) {
    bool has_val = false, has_train = false;
    DR_EACH_OF(split, job->set.splits, job->set.split_count) {
        has_train |= dr_streq(split->meaning, "train");
        has_val |= dr_streq(split->meaning, "val");
        if (!dr_streq(split->meaning, "train") && !dr_streq(split->meaning, "val") && !dr_streq(split->meaning, "test"))
            return dr_fail(
                err, DR_ERR_ARGUMENT,
                "export: %s has a place for one train, val and test split, and none for '%s'; choose them with "
                "--split, or name them in the config's `splits`",
                job->writer->set_file, split->name);
    }
    if (!has_train || !has_val)
        dr_plan_warn(&job->run.plan, "%s has no %s split, which training needs; `detrec split` makes one",
                     job->writer->set_file, has_train ? "val" : "train");
    return DR_OK;
}

static dr_status check_places_differ(const dr_export_job *job, dr_error *err) {
    const dr_format_writer *writer = job->writer;
    for (const dr_written_split *a = job->set.splits; a < job->set.splits + job->set.split_count; a++)
        for (const dr_written_split *b = job->set.splits; !writer->shares_folders && b < a; b++)
            if (dr_streq(writer->places(a).pictures.text, writer->places(b).pictures.text))
                return dr_fail(err, DR_ERR_ARGUMENT, "export: the splits '%s' and '%s' would both go to %s", b->name,
                               a->name, writer->places(a).pictures.text);
    return DR_OK;
}

static dr_status name_splits(dr_export_job *job, dr_names *taken, dr_error *err) {
    static const char *const ours[] = {"annotations", DR_NOTES_NAME, DR_EXPORT_SIDECAR};
    dr_plan *plan = &job->run.plan;
    dr_written_split *written = dr_arena_alloc(&plan->arena, plan->folders.count, sizeof *written);
    job->splits = dr_arena_alloc(&plan->arena, plan->folders.count, sizeof *job->splits);
    if (!written || !job->splits) return dr_fail_nomem(err);
    for (size_t i = 0; i < DR_COUNT(ours); i++) DR_TRY(take_name(taken, ours[i], &(bool){false}, err));
    DR_EACH_OF(folder, plan->folders.items, plan->folders.count) {
        size_t number = 0;
        if (!folder->split->labelled)
            dr_plan_warn(plan, "%s has no labels, so its frames are written as having no objects", folder->name);
        while (number < job->set.split_count && !dr_export_split_has(&job->splits[number], folder)) number++;
        if (number < job->set.split_count) continue;
        job->splits[job->set.split_count++].name = folder->settings.name;
        DR_TRY(make_unique(taken, to_file_name(folder->settings.name, NULL).text, &plan->arena, &written[number].name,
                           err));
    }
    job->set.splits = written;
    find_meanings(job, written);
    DR_TRY(check_places_differ(job, err));
    return job->writer->set_file ? check_described_splits(job, err) : DR_OK;
}

/* ---- Frames */

/* Goes through the frames of one split, or with NULL of all. */
typedef struct {
    const dr_export_job *job;
    const dr_export_split *split;
    size_t folder, next;
    const dr_source_frame *frame;
    dr_export_name *name;
} frame_walk;

static bool next_frame(frame_walk *walk) {
    const dr_plan *plan = &walk->job->run.plan;
    for (; walk->folder < plan->folders.count; walk->folder++) {
        const dr_folder_plan *folder = &plan->folders.items[walk->folder];
        if (walk->next < folder->frame_count && (!walk->split || dr_export_split_has(walk->split, folder))) {
            walk->frame = dr_planned_frame(folder, walk->next);
            walk->name = &walk->job->names[walk->folder][walk->next++];
            return true;
        }
        walk->next = 0;
    }
    return false;
}

/* Frames whose ids can serve as they are come first, so that no changed name takes theirs. */
static dr_status name_files(dr_export_job *job, const dr_export_split *split, dr_names *taken, dr_error *err) {
    const char *refused = job->writer->not_in_names;
    bool is_free;
    DR_TRY(take_name(taken, "classes", &is_free, err)); /* YOLO's tools take classes.txt for the list of them. */
    for (frame_walk walk = {.job = job, .split = split}; next_frame(&walk);) {
        if (!dr_streq(to_file_name(walk.frame->id, refused).text, walk.frame->id)) continue;
        DR_TRY(take_name(taken, walk.frame->id, &is_free, err));
        if (is_free) walk.name->stem = walk.frame->id;
    }
    for (frame_walk walk = {.job = job, .split = split}; next_frame(&walk);)
        if (!walk.name->stem)
            DR_TRY(make_unique(taken, to_file_name(walk.frame->id, refused).text, &job->run.plan.arena,
                               &walk.name->stem, err));
    return DR_OK;
}

/* The data's own id as JSON: a number, or a text that its file has given as an id. NULL if it has neither. */
static const char *own_id_of(const dr_source_frame *frame, bool takes_texts, dr_buf *out) {
    int64_t number;
    dr_buf_clear(out);
    if (dr_parse_int(dr_original_id(frame), &number)) dr_buf_printf(out, "%" PRId64, number);
    if (takes_texts && frame->original_id && !dr_streq(dr_buf_text(out), frame->original_id)) {
        dr_buf_clear(out);
        dr_buf_quoted(out, dr_bytes_of(frame->original_id));
    }
    return out->size ? dr_buf_text(out) : NULL;
}

/* They keep their ids if all have one of their own. Else they count from 1. */
static dr_status number_frames(dr_export_job *job, const dr_export_split *split, dr_names *taken, dr_error *err) {
    dr_plan *plan = &job->run.plan;
    dr_buf text = {0};
    bool are_own = true, had_ids = false;
    uint64_t frames = 0, objects = 1;
    for (frame_walk walk = {.job = job, .split = split}; next_frame(&walk); frames++) {
        uint32_t number;
        bool takes_texts = dr_streq(plan->folders.items[walk.folder].dataset->source->format->name, job->writer->name);
        const char *id = are_own ? own_id_of(walk.frame, takes_texts, &text) : NULL;
        plan->arena.failed |= text.failed || (id && dr_names_add(taken, id, &number, NULL) != DR_OK);
        are_own = id && taken->list.count > frames;
        had_ids |= takes_texts && walk.frame->original_id && !walk.frame->window_number;
        walk.name->first_object = objects;
        objects += walk.frame->box_count;
    }
    dr_buf_free(&text);
    if (had_ids && !are_own && job->writer == &dr_coco_writer)
        dr_plan_warn(plan, "the image ids of the split '%s' do not all differ, so they count anew from 1", split->name);
    frames = 0;
    for (frame_walk walk = {.job = job, .split = split}; next_frame(&walk); frames++)
        walk.name->id = are_own ? dr_arena_strdup(&plan->arena, taken->list.items[frames])
                                : dr_arena_printf(&plan->arena, "%" PRIu64, frames + 1);
    return dr_arena_status(&plan->arena, err);
}

static dr_status name_all(dr_export_job *job, dr_names *taken, dr_error *err) {
    dr_plan *plan = &job->run.plan;
    job->names = dr_arena_alloc(&plan->arena, plan->folders.count, sizeof(dr_export_name *));
    for (size_t i = 0; job->names && i < plan->folders.count; i++)
        job->names[i] = dr_arena_alloc(&plan->arena, plan->folders.items[i].frame_count, sizeof(dr_export_name));
    DR_TRY(dr_arena_status(&plan->arena, err));
    DR_TRY(name_classes(job, taken, err));
    dr_names_free(taken);
    DR_TRY(number_classes(job, taken, err));
    dr_names_free(taken);
    DR_TRY(name_splits(job, taken, err));
    dr_names_free(taken);
    if (job->writer->shares_folders) DR_TRY(name_files(job, NULL, taken, err));
    DR_EACH_OF(split, job->splits, job->set.split_count) {
        dr_names_free(taken);
        if (!job->writer->shares_folders) DR_TRY(name_files(job, split, taken, err));
        dr_names_free(taken);
        DR_TRY(number_frames(job, split, taken, err));
    }
    return find_keypoints(job, err);
}

dr_status dr_export_name_all(dr_export_job *job, dr_error *err) {
    dr_names taken = {0};
    dr_status st = name_all(job, &taken, err);
    dr_names_free(&taken);
    return st;
}

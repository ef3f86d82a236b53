/* Which frames a folder gets, and in which order. */
#include <xxhash.h>

#include "base/random.h"
#include "convert/plan/plan.h"
#include "image/codec.h"
#include "text/text.h"

static dr_status add_unmatched(dr_folder_plan *folder, dr_unmatched unmatched, dr_error *err) {
    dr_unmatched *slot = DR_PUSH(&folder->unmatched);
    if (!slot) return dr_fail_nomem(err);
    *slot = unmatched;
    return DR_OK;
}

static dr_status add_frame_name(dr_names *names, const char *name, uint32_t index, dr_error *err) {
    return dr_names_keep_first(names, dr_bytes_of(name), &index, sizeof index, NULL, err);
}

dr_status dr_gather_frame_names(const dr_folder_plan *folder, dr_names *names, dr_error *err) {
    const dr_source_frame *frames = folder->split->frames.items;
    for (uint32_t i = 0; i < folder->split->frames.count; i++) DR_TRY(add_frame_name(names, frames[i].id, i, err));
    /* A frame loses its split's name when its namesake goes, and a list still has it. */
    for (uint32_t i = 0; folder->settings.is_pooled && i < folder->split->frames.count; i++) {
        dr_frame_origin origin = {.split = folder->split->name, .id = frames[i].id};
        if (folder->frame_origins) origin = folder->frame_origins[i];
        DR_TRY(add_frame_name(names, dr_path_format("%s/%s", origin.split, origin.id).text, i, err));
    }
    return DR_OK;
}

/* A line is a frame's id, or a path that ends in the id, with or without an image's ending. In a pool a path needs that
 * ending, or the id of a frame that has gone would pass for the path of another. */
const uint32_t *dr_find_listed(const dr_folder_plan *folder, const dr_names *names, const char *line) {
    const uint32_t *found = dr_names_value_of(names, dr_bytes_of(line));
    if (found || (folder->settings.is_pooled && !dr_is_image_name(line))) return found;
    dr_path path = dr_forward_slashes(line);
    if (dr_is_image_name(path.text)) path.text[dr_path_stem_length(path.text)] = 0;
    for (const char *tail = path.text; !(found = dr_names_value_of(names, dr_bytes_of(tail))); tail++) {
        tail = strchr(tail, '/');
        if (!tail) return NULL;
    }
    return found;
}

static dr_status refuse_or_note(dr_plan *plan, dr_folder_plan *folder, const char *line, uint32_t line_number,
                                dr_error *err) {
    const char *list = folder->settings.list;
    const char *cause =
        dr_arena_printf(&plan->arena, "line %" PRIu32 " names '%s', which is no frame of the split '%s'", line_number,
                        line, folder->split->name);
    if (!plan->settings.skip_bad_frames)
        return dr_fail(err, DR_ERR_DATA, "%s: %s (`on_error: skip` passes over such lines)", list, cause);
    dr_fault where = {.file = dr_path_name(list), .cause = cause};
    return add_unmatched(folder, (dr_unmatched){.reason = "listed_without_frame", .amount = 1, .where = where}, err);
}

static dr_status keep_listed(dr_plan *plan, dr_folder_plan *folder, dr_names *ids, dr_buf *text, dr_error *err) {
    const dr_source_frame *frames = folder->split->frames.items;
    DR_TRY(dr_gather_frame_names(folder, ids, err));
    bool *listed = dr_arena_alloc(&plan->arena, folder->frame_count, sizeof *listed);
    if (!listed) return dr_fail_nomem(err);
    DR_TRY(dr_text_load_list(folder->settings.list, &plan->settings.limits, text, err));
    dr_lines lines = {.rest = (char *)text->data};
    for (const char *line; (line = dr_lines_next(&lines));) {
        const uint32_t *index = dr_find_listed(folder, ids, line);
        if (index)
            listed[*index] = true;
        else if (line[0] != '#')
            DR_TRY(refuse_or_note(plan, folder, line, lines.number, err));
    }
    size_t kept = 0;
    for (uint32_t i = 0; i < folder->frame_count; i++)
        if (listed[*dr_find_listed(folder, ids, frames[i].id)]) folder->order[kept++] = i;
    folder->frame_count = kept;
    return DR_OK;
}

static int by_index(const void *a, const void *b) { return DR_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b); }

static void shuffle_each_drive(dr_folder_plan *folder, uint64_t seed) {
    for (size_t first = 0, end = 0; first < folder->frame_count; first = end) {
        uint32_t drive = dr_planned_frame(folder, first)->drive;
        while (end < folder->frame_count && dr_planned_frame(folder, end)->drive == drive) end++;
        dr_random random = dr_random_make(seed, (uint64_t)drive + 1);
        dr_random_shuffle(&random, folder->order + first, end - first, sizeof *folder->order);
    }
}

static dr_status fail_empty(const dr_folder_plan *folder, size_t before_slice, dr_error *err) {
    const char *root = folder->dataset->source->root;
    if (before_slice == 0)
        return dr_fail(err, DR_ERR_DATA, "%s is empty: no frame was found for the split '%s' of %s", folder->name,
                       folder->split->name, root);
    return dr_fail(err, DR_ERR_DATA,
                   "%s is empty: the slice \"%s\" takes none of the %zu frames in the split '%s' of %s. Change "
                   "datasets.%s.splits.%s.frames, or build the other splits with --split",
                   folder->name, folder->settings.frames, before_slice, folder->split->name, root,
                   folder->dataset->settings->name, folder->settings.name);
}

dr_status dr_plan_select_frames(dr_plan *plan, dr_folder_plan *folder, dr_error *err) {
    if (folder->split->problem)
        return dr_fail(err, DR_ERR_DATA, "%s%s", folder->split->problem,
                       plan->folders.count > 1 ? " (--split builds only the splits that it names)" : "");
    folder->frame_count = folder->split->frames.count;
    folder->order = dr_arena_alloc(&plan->arena, folder->frame_count, sizeof *folder->order);
    if (!folder->order) return dr_fail_nomem(err);
    for (uint32_t i = 0; i < folder->frame_count; i++) folder->order[i] = i;
    for (size_t i = 0; i < folder->split->unmatched.count; i++)
        DR_TRY(add_unmatched(folder, folder->split->unmatched.items[i], err));
    if (folder->settings.list) {
        dr_names ids = {0};
        dr_buf text = {0};
        dr_status st = keep_listed(plan, folder, &ids, &text, err);
        dr_names_free(&ids);
        dr_buf_free(&text);
        DR_TRY(st);
    }
    size_t before_slice = folder->frame_count;
    int64_t split_seed = folder->dataset->settings->split_seed;
    dr_random random = dr_random_make((uint64_t)split_seed, 0);
    if (split_seed != DR_NO_SEED) dr_random_shuffle(&random, folder->order, before_slice, sizeof *folder->order);
    folder->frame_count = dr_slice_apply(&folder->settings.slice, folder->order, before_slice);
    /* That seed only picks the frames. They stay in the source's order, and so drive by drive. */
    if (split_seed != DR_NO_SEED) qsort(folder->order, folder->frame_count, sizeof *folder->order, by_index);
    if (plan->settings.shuffle_seed != DR_NO_SEED) shuffle_each_drive(folder, (uint64_t)plan->settings.shuffle_seed);
    return folder->frame_count ? DR_OK : fail_empty(folder, before_slice, err);
}

static uint64_t image_identity(const dr_source_frame *frame) {
    return frame->embedded ? frame->embedded->hash : XXH3_64bits(frame->image, strlen(frame->image));
}

static int by_hash(const void *a, const void *b) { return DR_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b); }

static void warn_of_shared_frames(const dr_plan *plan, const dr_folder_plan *first, const uint64_t *identities,
                                  const dr_folder_plan *second) {
    /* A split such as VOC's trainval holds others on purpose. */
    if (first->dataset != second->dataset || strstr(first->settings.name, "trainval") ||
        strstr(second->settings.name, "trainval"))
        return;
    size_t shared = 0;
    const char *example = NULL;
    for (size_t i = 0; i < second->frame_count; i++) {
        const dr_source_frame *frame = dr_planned_frame(second, i);
        uint64_t identity = image_identity(frame);
        if (!bsearch(&identity, identities, first->frame_count, sizeof *identities, by_hash)) continue;
        if (!example) example = frame->id;
        shared++;
    }
    if (shared)
        dr_plan_warn(plan, "%zu %s in both %s and %s, such as %s", shared, shared == 1 ? "frame is" : "frames are",
                     first->name, second->name, example);
}

dr_status dr_plan_warn_of_overlap(const dr_plan *plan, dr_error *err) {
    const dr_folder_plan *end = plan->folders.items + plan->folders.count;
    for (const dr_folder_plan *first = plan->folders.items; first + 1 < end; first++) {
        uint64_t *identities = calloc(first->frame_count, sizeof *identities);
        if (!identities) return dr_fail_nomem(err);
        for (size_t i = 0; i < first->frame_count; i++) identities[i] = image_identity(dr_planned_frame(first, i));
        qsort(identities, first->frame_count, sizeof *identities, by_hash);
        for (const dr_folder_plan *second = first + 1; second < end; second++)
            warn_of_shared_frames(plan, first, identities, second);
        free(identities);
    }
    return DR_OK;
}

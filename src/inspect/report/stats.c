/* The report's pass over the frames, which counts their boxes, classes, sizes and issues. */
#include "inspect/report/stats.h"

#include "convert/notes.h"
#include <math.h>
#include <xxhash.h>

/* Adds what is known of a part before its frames are read. A part that has accounts is of one split. */
static dr_status add_accounts(dr_split_stats *s, const dr_frameset_part *part, dr_error *err) {
    if (part->maker) {
        dr_counts_merge(&s->accounts, &part->maker->counts);
        DR_TRY(dr_counts_status(&s->accounts, err));
        s->notes.notes += part->maker->more_notes;
        return dr_notes_excerpt_add_lines(&s->notes, dr_buf_bytes(&part->maker->notes), err);
    }
    DR_TRY(dr_counts_read(dr_store_accounts(part->store), &s->accounts, err));
    dr_path notes = dr_path_join(dr_path_parent(part->store->sidecar).text, DR_NOTES_NAME);
    return dr_notes_excerpt_add_file(&s->notes, notes.text, err);
}

static dr_status read_accounts(dr_stats *stats, dr_error *err) {
    const dr_frameset *set = stats->collection.set;
    DR_EACH_SPLIT(s, stats) { s->has_accounts = true; }
    for (size_t i = 0; i < set->files.count; i++) {
        const dr_frameset_file *file = &set->files.items[i];
        dr_split_stats *s = &stats->splits[file->split];
        if (!file->part->maker && !dr_store_accounts(file->part->store)) s->has_accounts = false;
        if (s->has_accounts && i == file->part->first_file) DR_TRY(add_accounts(s, file->part, err));
    }
    return DR_OK;
}

/* Where the parts of a split differ in size or anchors, those of the first give only a forecast for the whole. */
static dr_status check_fittings(dr_stats *stats, dr_error *err) {
    const dr_frameset *set = stats->collection.set;
    for (size_t i = 0; i < set->files.count; i++) {
        const dr_frameset_file *file = &set->files.items[i];
        dr_split_stats *s = &stats->splits[file->split];
        dr_fitting own;
        if (i != file->part->first_file) continue;
        DR_TRY(dr_fitting_choose(file->part, stats->options.size, stats->options.fit, &own, err));
        if (!own.is_as_stored || !dr_fittings_agree(&own, &s->fitting)) s->fitting.is_as_stored = false;
    }
    return DR_OK;
}

static dr_status prepare(dr_stats *stats, dr_error *err) {
    dr_collection *c = &stats->collection;
    size_t count = c->set->splits.count;
    stats->splits = dr_arena_alloc(&c->arena, count, sizeof *stats->splits);
    if (!stats->splits) return dr_fail_nomem(err);
    for (size_t i = 0; i < count; i++) {
        dr_split_stats *s = &stats->splits[i];
        s->name = c->set->splits.items[i].name;
        s->part = dr_collection_part_of(c, i);
        size_t samples = i < DR_SAMPLE_FRAMES ? DR_MAX(DR_SAMPLE_FRAMES / count, 1) : 0;
        s->sample = (dr_reservoir){.capacity = samples, .random = dr_random_make(0, i)};
        DR_TRY(dr_fitting_choose(s->part, stats->options.size, stats->options.fit, &s->fitting, err));
        for (size_t k = 0; k < i && !s->sizes; k++)
            if (dr_fittings_agree(&s->fitting, &stats->splits[k].fitting)) s->sizes = stats->splits[k].sizes;
        if (!s->sizes) s->sizes = dr_arena_alloc(&c->arena, 1, sizeof *s->sizes);
        if (!s->sizes) return dr_fail_nomem(err);
    }
    for (size_t i = 0; i < DR_ISSUE_COUNT; i++)
        stats->issues[i].frames = (dr_reservoir){.capacity = DR_ISSUE_EXAMPLES, .random = dr_random_make(1, i)};
    DR_TRY(check_fittings(stats, err));
    return read_accounts(stats, err);
}

dr_status dr_stats_judge(dr_stats *stats, dr_frame_view *view, dr_anchor_score *score, dr_error *err) {
    const dr_split_stats *s = &stats->splits[view->split];
    dr_frame *frame = &stats->frame;
    dr_view_judge_boxes(view);
    DR_TRY(dr_fitting_apply(&s->fitting, view, frame, err));
    DR_TRY(dr_anchor_score_add(score, &s->fitting.options.targets, frame, err));
    for (size_t i = 0; dr_has_real_targets(s) && i < frame->box_count; i++)
        if (frame->boxes[i].flags & DR_BOX_COLLIDED) dr_view_flag_box(view, i, DR_ISSUE_COLLISION);
    return DR_OK;
}

static size_t bin_of(double position, size_t bins) { return (size_t)fmin(fmax(position, 0), (double)bins - 1); }

static dr_status extend_classes(dr_stats *stats, dr_error *err) {
    while (stats->classes.count < stats->collection.classes.list.count) {
        dr_class_stats *added = DR_PUSH(&stats->classes);
        if (!added) return dr_fail_nomem(err);
        added->number = (uint32_t)stats->classes.count - 1;
    }
    return DR_OK;
}

static dr_status count_boxes(dr_stats *stats, dr_split_stats *s, const dr_frame_view *view, dr_error *err) {
    DR_TRY(extend_classes(stats, err));
    for (size_t i = 0; i < view->boxes.count; i++) {
        const dr_box *box = &view->boxes.items[i];
        dr_class_stats *counted = &stats->classes.items[box->source_class];
        counted->boxes++;
        dr_counts_add_shapes(&stats->shapes, &view->stored.part->shapes, dr_view_shapes_of(view, i));
        if (counted->last_frame != stats->frames) counted->frames++;
        counted->last_frame = stats->frames;
        while (s->by_class.count <= box->source_class)
            if (!DR_PUSH(&s->by_class)) return dr_fail_nomem(err);
        s->by_class.items[box->source_class]++;
        for (dr_issue issue = 0; issue < DR_ISSUE_COUNT; issue++)
            stats->issues[issue].boxes += dr_has_issue(view->box_issues.items[i], issue);
        double y = (box->top + box->bottom) / 2 / (double)view->size[0];
        double x = (box->left + box->right) / 2 / (double)view->size[1];
        if (y >= 0 && y <= 1 && x >= 0 && x <= 1)
            stats->centres[bin_of(y * DR_CENTRE_BINS, DR_CENTRE_BINS)][bin_of(x * DR_CENTRE_BINS, DR_CENTRE_BINS)]++;
    }
    DR_EACH_KEPT(box, &stats->frame) {
        double shape[2];
        dr_fitted_shape(&stats->frame, box, shape);
        s->sizes->bins[bin_of(log2(shape[0]) * DR_BINS_PER_OCTAVE, DR_SIZE_BINS)]
                      [bin_of(log2(shape[1]) * DR_BINS_PER_OCTAVE, DR_SIZE_BINS)]++;
        s->sizes->boxes++;
        s->collisions += (box->flags & DR_BOX_COLLIDED) != 0;
    }
    s->boxes += view->boxes.count;
    stats->boxes += view->boxes.count;
    stats->most_boxes = DR_MAX(stats->most_boxes, view->boxes.count);
    stats->by_box_count[DR_MIN(view->boxes.count, DR_MOST_BOXES_TOLD_APART)]++;
    return dr_counts_status(&stats->shapes, err);
}

static dr_status count_image(dr_stats *stats, dr_frame_view *view, dr_error *err) {
    for (size_t axis = 0; axis < 2; axis++) {
        if (!stats->smallest[axis] || view->size[axis] < stats->smallest[axis])
            stats->smallest[axis] = view->size[axis];
        stats->largest[axis] = DR_MAX(stats->largest[axis], view->size[axis]);
    }
    stats->aspect_sum += (double)view->size[0] / (double)view->size[1];
    dr_bytes image = view->stored.record.image;
    if (image.size == 0) return DR_OK;
    dr_image_hash *hash = DR_PUSH(&stats->copies[DR_IDENTICAL].hashes);
    if (!hash) return dr_fail_nomem(err);
    *hash = (dr_image_hash){.hash = XXH3_64bits_withSeed(image.data, image.size, view->size[1]), .ref = view->ref};
    return stats->options.near_duplicates ? dr_hash_queue_add(&stats->looks, &view->stored, err) : DR_OK;
}

static dr_status add_made_record(dr_split_stats *s, const dr_made_record *made, dr_error *err) {
    s->unmade_frames += made->payload.size == 0;
    dr_counts_merge(&s->accounts, made->counts);
    DR_TRY(dr_counts_status(&s->accounts, err));
    return dr_notes_excerpt_add_lines(&s->notes, made->notes, err);
}

static dr_status count_frame(void *context, uint64_t index, dr_frame_view *view, dr_error *err) {
    dr_stats *stats = context;
    dr_split_stats *s = &stats->splits[view->split];
    size_t slot;
    stats->frames = index + 1;
    s->frames++;
    if (view->stored.part->maker) DR_TRY(add_made_record(s, &view->stored.made, err));
    DR_TRY(dr_stats_judge(stats, view, &s->sizes->score, err));
    for (dr_issue issue = 0; issue < DR_ISSUE_COUNT; issue++)
        if (dr_has_issue(view->issues, issue) && dr_reservoir_admits(&stats->issues[issue].frames, &slot))
            stats->issues[issue].examples[slot] = view->ref;
    if (dr_has_issue(view->issues, DR_ISSUE_BAD_RECORD)) return DR_OK;
    if (dr_reservoir_admits(&s->sample, &slot)) s->samples[slot] = view->ref;
    DR_TRY(count_image(stats, view, err));
    return count_boxes(stats, s, view, err);
}

static int most_boxes_then_number(const void *first, const void *second) {
    const dr_class_stats *a = first, *b = second;
    if (a->boxes != b->boxes) return a->boxes > b->boxes ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

dr_status dr_stats_take(dr_stats *stats, dr_error *err) {
    stats->frame = dr_frame_make();
    stats->looks = (dr_hash_queue){.threads = stats->collection.watch.options.threads,
                                   .poll = dr_watch_poll(&stats->collection.watch)};
    DR_TRY(prepare(stats, err));
    DR_TRY(dr_frames_scan(&stats->collection, count_frame, stats, err));
    DR_TRY(dr_collection_warn_of_exif(&stats->collection, err));
    DR_TRY(extend_classes(stats, err));
    if (stats->classes.count)
        qsort(stats->classes.items, stats->classes.count, sizeof *stats->classes.items, most_boxes_then_number);
    for (size_t i = 0; i < stats->classes.count; i++) stats->used_classes += stats->classes.items[i].boxes > 0;
    DR_EACH_SPLIT(s, stats) {
        qsort(s->samples, dr_reservoir_count(&s->sample), sizeof(dr_frame_ref), dr_frame_ref_compare);
    }
    for (dr_issue_stats *issue = stats->issues; issue < stats->issues + DR_ISSUE_COUNT; issue++)
        qsort(issue->examples, dr_reservoir_count(&issue->frames), sizeof(dr_frame_ref), dr_frame_ref_compare);
    return dr_stats_find_duplicates(stats, err);
}

bool dr_leads_its_sizes(const dr_stats *stats, const dr_split_stats *split) {
    const dr_split_stats *first = stats->splits;
    while (first->sizes != split->sizes) first++;
    return first == split;
}

void dr_stats_free(dr_stats *stats) {
    for (size_t i = 0; stats->splits && i < stats->collection.set->splits.count; i++) {
        free(stats->splits[i].by_class.items);
        dr_counts_free(&stats->splits[i].accounts);
        dr_notes_excerpt_free(&stats->splits[i].notes);
    }
    dr_counts_free(&stats->shapes);
    free(stats->classes.items);
    for (size_t i = 0; i < DR_LIKENESS_COUNT; i++) free(stats->copies[i].hashes.items);
    dr_hash_queue_free(&stats->looks);
    dr_frame_free(&stats->frame);
    dr_collection_free(&stats->collection);
}

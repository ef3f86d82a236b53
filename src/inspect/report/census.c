#include "inspect/report/census.h"

#include <math.h>
#include <xxhash.h>

static dr_status read_accounts(dr_split_census *s, dr_error *err) {
    const dr_store *store = &s->split->store;
    const dr_value *counts = dr_value_get(store->manifest.document, "counts");
    const dr_value *shards = dr_value_get(store->manifest.document, "shards");
    s->has_accounts = counts && shards && shards->count == store->files.count;
    return s->has_accounts ? dr_counts_read(counts, &s->accounts, err) : DR_OK;
}

static dr_status prepare(dr_census *census, dr_error *err) {
    dr_collection *c = &census->collection;
    size_t count = c->splits.count;
    census->splits = dr_arena_alloc(&c->arena, count, sizeof *census->splits);
    if (!census->splits) return dr_fail_nomem(err);
    for (size_t i = 0; i < count; i++) {
        dr_split_census *s = &census->splits[i];
        s->split = c->splits.items[i];
        s->sample =
            (dr_reservoir){i < DR_SAMPLE_FRAMES ? DR_MAX(DR_SAMPLE_FRAMES / count, 1) : 0, dr_random_make(0, i)};
        DR_TRY(read_accounts(s, err));
        DR_TRY(dr_fitting_choose(s->split, census->options.size, census->options.fit, &s->fitting, err));
        for (size_t k = 0; k < i && !s->sizes; k++)
            if (dr_fittings_agree(&s->fitting, &census->splits[k].fitting)) s->sizes = census->splits[k].sizes;
        if (!s->sizes && !(s->sizes = dr_arena_alloc(&c->arena, 1, sizeof *s->sizes))) return dr_fail_nomem(err);
    }
    for (size_t i = 0; i < DR_DOUBT_COUNT; i++)
        census->doubts[i].frames = (dr_reservoir){DR_DOUBT_EXAMPLES, dr_random_make(1, i)};
    return DR_OK;
}

dr_status dr_census_judge(dr_census *census, dr_sight *sight, dr_anchor_score *score, dr_error *err) {
    const dr_split_census *s = &census->splits[sight->split->number];
    dr_frame *frame = &census->frame;
    dr_sight_judge_boxes(sight);
    DR_TRY(dr_fitting_apply(&s->fitting, sight, frame, err));
    DR_TRY(dr_anchor_score_add(score, &s->fitting.options.targets, frame, err));
    for (size_t i = 0; dr_has_real_targets(s) && i < frame->box_count; i++)
        if (frame->boxes[i].flags & DR_BOX_COLLIDED) dr_sight_doubt_box(sight, i, DR_DOUBT_COLLISION);
    return DR_OK;
}

static size_t bin_of(double position, size_t bins) { return (size_t)fmin(fmax(position, 0), (double)bins - 1); }

static dr_status extend_classes(dr_census *census, dr_error *err) {
    while (census->classes.count < census->collection.classes.list.count) {
        dr_class_census *added = DR_PUSH(&census->classes);
        if (!added) return dr_fail_nomem(err);
        added->number = (uint32_t)census->classes.count - 1;
    }
    return DR_OK;
}

static dr_status count_boxes(dr_census *census, dr_split_census *s, const dr_sight *sight, dr_error *err) {
    DR_TRY(extend_classes(census, err));
    for (size_t i = 0; i < sight->boxes.count; i++) {
        const dr_box *box = &sight->boxes.items[i];
        dr_class_census *kind = &census->classes.items[box->source_class];
        kind->boxes++, kind->frames += kind->last_frame != census->frames, kind->last_frame = census->frames;
        while (s->by_class.count <= box->source_class)
            if (!DR_PUSH(&s->by_class)) return dr_fail_nomem(err);
        s->by_class.items[box->source_class]++;
        for (dr_doubt doubt = 0; doubt < DR_DOUBT_COUNT; doubt++)
            census->doubts[doubt].boxes += dr_doubted(sight->box_doubts.items[i], doubt);
        double y = (box->top + box->bottom) / 2 / (double)sight->size[0];
        double x = (box->left + box->right) / 2 / (double)sight->size[1];
        if (y >= 0 && y <= 1 && x >= 0 && x <= 1)
            census->centres[bin_of(y * DR_CENTRE_BINS, DR_CENTRE_BINS)][bin_of(x * DR_CENTRE_BINS, DR_CENTRE_BINS)]++;
    }
    DR_EACH_KEPT(box, &census->frame) {
        double shape[2];
        dr_fitted_shape(&census->frame, box, shape);
        s->sizes->bins[bin_of(log2(shape[0]) * DR_BINS_PER_OCTAVE, DR_SIZE_BINS)]
                      [bin_of(log2(shape[1]) * DR_BINS_PER_OCTAVE, DR_SIZE_BINS)]++;
        s->sizes->boxes++, s->collisions += (box->flags & DR_BOX_COLLIDED) != 0;
    }
    s->boxes += sight->boxes.count, census->boxes += sight->boxes.count;
    census->most_boxes = DR_MAX(census->most_boxes, sight->boxes.count);
    census->by_box_count[DR_MIN(sight->boxes.count, DR_MOST_BOXES_TOLD_APART)]++;
    return DR_OK;
}

static dr_status count_image(dr_census *census, const dr_sight *sight, dr_error *err) {
    for (size_t axis = 0; axis < 2; axis++) {
        if (!census->smallest[axis] || sight->size[axis] < census->smallest[axis])
            census->smallest[axis] = sight->size[axis];
        census->largest[axis] = DR_MAX(census->largest[axis], sight->size[axis]);
    }
    census->aspect_sum += (double)sight->size[0] / (double)sight->size[1];
    if (sight->image.size == 0) return DR_OK;
    dr_image_print *print = DR_PUSH(&census->prints);
    if (!print) return dr_fail_nomem(err);
    *print = (dr_image_print){XXH3_64bits_withSeed(sight->image.data, sight->image.size, sight->size[1]), sight->spot};
    return DR_OK;
}

static dr_status count_frame(void *context, uint64_t index, dr_sight *sight, dr_error *err) {
    dr_census *census = context;
    dr_split_census *s = &census->splits[sight->split->number];
    size_t slot;
    census->frames = index + 1, s->frames++;
    DR_TRY(dr_census_judge(census, sight, &s->sizes->score, err));
    for (dr_doubt doubt = 0; doubt < DR_DOUBT_COUNT; doubt++)
        if (dr_doubted(sight->doubts, doubt) && dr_reservoir_admits(&census->doubts[doubt].frames, &slot))
            census->doubts[doubt].examples[slot] = sight->spot;
    if (dr_doubted(sight->doubts, DR_DOUBT_BAD_RECORD)) return DR_OK;
    if (dr_reservoir_admits(&s->sample, &slot)) s->samples[slot] = sight->spot;
    DR_TRY(count_image(census, sight, err));
    return count_boxes(census, s, sight, err);
}

static int most_boxes_then_number(const void *first, const void *second) {
    const dr_class_census *a = first, *b = second;
    return a->boxes != b->boxes ? (a->boxes > b->boxes ? -1 : 1) : (a->number > b->number) - (a->number < b->number);
}

dr_status dr_census_take(dr_census *census, dr_error *err) {
    census->frame = dr_frame_make();
    DR_TRY(prepare(census, err));
    DR_TRY(dr_tour_all(&census->collection, count_frame, census, err));
    DR_TRY(extend_classes(census, err));
    if (census->classes.count)
        qsort(census->classes.items, census->classes.count, sizeof *census->classes.items, most_boxes_then_number);
    for (size_t i = 0; i < census->classes.count; i++) census->used_classes += census->classes.items[i].boxes > 0;
    DR_EACH_SPLIT(s, census) { qsort(s->samples, dr_reservoir_count(&s->sample), sizeof(dr_spot), dr_spot_compare); }
    for (dr_doubt_census *d = census->doubts; d < census->doubts + DR_DOUBT_COUNT; d++)
        qsort(d->examples, dr_reservoir_count(&d->frames), sizeof(dr_spot), dr_spot_compare);
    dr_census_find_twins(census);
    return DR_OK;
}

bool dr_leads_its_sizes(const dr_census *census, const dr_split_census *split) {
    const dr_split_census *first = census->splits;
    while (first->sizes != split->sizes) first++;
    return first == split;
}

void dr_census_free(dr_census *census) {
    for (size_t i = 0; census->splits && i < census->collection.splits.count; i++) {
        free(census->splits[i].by_class.items);
        dr_counts_free(&census->splits[i].accounts);
    }
    free(census->classes.items);
    free(census->prints.items);
    dr_frame_free(&census->frame);
    dr_collection_free(&census->collection);
}

/* Groups identical images, which have the same bytes by a 64-bit hash, and near-duplicates. */
#include "inspect/report/stats.h"

#include "base/disjoint_sets.h"

static int by_hash_then_ref(const void *first, const void *second) {
    const dr_image_hash *a = first, *b = second;
    if (a->hash != b->hash) return a->hash > b->hash ? 1 : -1;
    return dr_frame_ref_compare(&a->ref, &b->ref);
}

static struct dr_split_copies *split_of(dr_stats *stats, dr_likeness likeness, const dr_image_hash *image) {
    return &stats->splits[stats->collection.set->files.items[image->ref.file].split].copies[likeness];
}

static bool comes_before(const dr_duplicate_group *a, const dr_duplicate_group *b) {
    if (a->spans_splits != b->spans_splits) return a->spans_splits;
    return dr_frame_ref_compare(&a->members->ref, &b->members->ref) < 0;
}

static void keep_if_early(dr_copies *copies, dr_duplicate_group group) {
    size_t at = copies->group_count;
    while (at > 0 && comes_before(&group, &copies->groups[at - 1])) at--;
    if (at == DR_MOST_DUPLICATE_GROUPS) return;
    copies->group_count = DR_MIN(copies->group_count + 1, DR_MOST_DUPLICATE_GROUPS);
    memmove(&copies->groups[at + 1], &copies->groups[at], (copies->group_count - at - 1) * sizeof group);
    copies->groups[at] = group;
}

static void count_group(dr_stats *stats, dr_likeness likeness, dr_duplicate_group group) {
    dr_copies *copies = &stats->copies[likeness];
    for (size_t i = 0; i < group.count; i++) {
        struct dr_split_copies *split = split_of(stats, likeness, &group.members[i]);
        if (split->last_group == group.members) {
            split->repeats++;
            copies->repeats++;
        } else if (i > 0 && !group.spans_splits) {
            group.spans_splits = true;
            group.other = i;
        }
        split->last_group = group.members;
    }
    for (size_t i = 0; group.spans_splits && i < group.count; i++)
        split_of(stats, likeness, &group.members[i])->shared++;
    copies->shared_images += group.spans_splits;
    keep_if_early(copies, group);
}

static void count_groups(dr_stats *stats, dr_likeness likeness) {
    dr_image_hash *hashes = stats->copies[likeness].hashes.items;
    size_t count = stats->copies[likeness].hashes.count;
    if (count) qsort(hashes, count, sizeof *hashes, by_hash_then_ref);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && hashes[end].hash == hashes[first].hash) end++;
        if (end - first > 1)
            count_group(stats, likeness,
                        (dr_duplicate_group){.members = hashes + first, .count = end - first, .other = 1});
    }
}

/* Sets whose members are all identical are left out. */
static dr_status list_near_duplicates(dr_stats *stats, uint32_t *parents, bool *has_unlike, dr_error *err) {
    const dr_image_hash *exact = stats->copies[DR_IDENTICAL].hashes.items;
    uint32_t count = (uint32_t)stats->looks.hashes.count;
    for (uint32_t i = 0; i < count; i++) parents[i] = i;
    DR_TRY(dr_hash_queue_flush(&stats->looks, err));
    DR_TRY(dr_join_near_duplicates(stats->looks.hashes.items, count, parents, stats->looks.poll, err));
    for (uint32_t i = 0; i < count; i++)
        has_unlike[dr_set_of(parents, i)] |= exact[i].hash != exact[dr_set_of(parents, i)].hash;
    for (uint32_t i = 0; i < count; i++) {
        if (!has_unlike[dr_set_of(parents, i)]) continue;
        dr_image_hash *member = DR_PUSH(&stats->copies[DR_NEAR_DUPLICATE].hashes);
        if (!member) return dr_fail_nomem(err);
        *member = (dr_image_hash){.hash = dr_set_of(parents, i), .ref = exact[i].ref};
    }
    return DR_OK;
}

dr_status dr_stats_find_duplicates(dr_stats *stats, dr_error *err) {
    size_t count = stats->looks.hashes.count;
    uint32_t *parents = calloc(count + 1, sizeof *parents + sizeof(bool));
    dr_status st = parents ? list_near_duplicates(stats, parents, (bool *)(parents + count), err) : dr_fail_nomem(err);
    free(parents);
    for (dr_likeness likeness = 0; st == DR_OK && likeness < DR_LIKENESS_COUNT; likeness++)
        count_groups(stats, likeness);
    return st;
}

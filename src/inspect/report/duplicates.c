/* Identical images: the same bytes of a file, or the same raw pixels, known by a 64-bit hash. */
#include "inspect/report/stats.h"

static int by_hash_then_ref(const void *first, const void *second) {
    const dr_image_hash *a = first, *b = second;
    if (a->hash != b->hash) return a->hash > b->hash ? 1 : -1;
    return dr_frame_ref_compare(&a->ref, &b->ref);
}

static dr_split_stats *split_of(dr_stats *stats, const dr_image_hash *image) {
    return &stats->splits[stats->collection.set->files.items[image->ref.file].split];
}

static bool comes_before(const dr_duplicate_group *a, const dr_duplicate_group *b) {
    if (a->spans_splits != b->spans_splits) return a->spans_splits;
    return dr_frame_ref_compare(&a->members->ref, &b->members->ref) < 0;
}

static void keep_if_early(dr_stats *stats, dr_duplicate_group group) {
    size_t at = stats->duplicate_count;
    while (at > 0 && comes_before(&group, &stats->duplicates[at - 1])) at--;
    if (at == DR_MOST_DUPLICATE_GROUPS) return;
    stats->duplicate_count = DR_MIN(stats->duplicate_count + 1, DR_MOST_DUPLICATE_GROUPS);
    memmove(&stats->duplicates[at + 1], &stats->duplicates[at], (stats->duplicate_count - at - 1) * sizeof group);
    stats->duplicates[at] = group;
}

static void count_group(dr_stats *stats, dr_duplicate_group group) {
    for (size_t i = 0; i < group.count; i++) {
        dr_split_stats *split = split_of(stats, &group.members[i]);
        if (split->last_group == group.members) {
            split->repeats++;
            stats->repeats++;
        } else if (i > 0 && !group.spans_splits) {
            group.spans_splits = true;
            group.other = i;
        }
        split->last_group = group.members;
    }
    for (size_t i = 0; group.spans_splits && i < group.count; i++) split_of(stats, &group.members[i])->shared++;
    stats->shared_images += group.spans_splits;
    keep_if_early(stats, group);
}

void dr_stats_find_duplicates(dr_stats *stats) {
    dr_image_hash *hashes = stats->hashes.items;
    size_t count = stats->hashes.count;
    if (count) qsort(hashes, count, sizeof *hashes, by_hash_then_ref);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && hashes[end].hash == hashes[first].hash) end++;
        if (end - first > 1)
            count_group(stats, (dr_duplicate_group){.members = hashes + first, .count = end - first, .other = 1});
    }
}

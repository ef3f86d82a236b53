/* Identical images: the same bytes of a file, or the same raw pixels, known by a 64-bit hash. */
#include "inspect/report/census.h"

static int by_hash_then_spot(const void *first, const void *second) {
    const dr_image_print *a = first, *b = second;
    return a->hash != b->hash ? (a->hash > b->hash ? 1 : -1) : dr_spot_compare(&a->spot, &b->spot);
}

static dr_split_census *split_of(dr_census *census, const dr_image_print *print) {
    return &census->splits[census->collection.files.items[print->spot.file].split->number];
}

static bool comes_before(const dr_twin_group *a, const dr_twin_group *b) {
    return a->spans_splits != b->spans_splits ? a->spans_splits
                                              : dr_spot_compare(&a->members->spot, &b->members->spot) < 0;
}

static void keep_if_early(dr_census *census, dr_twin_group group) {
    size_t at = census->twin_count;
    while (at > 0 && comes_before(&group, &census->twins[at - 1])) at--;
    if (at == DR_MOST_TWIN_GROUPS) return;
    census->twin_count = DR_MIN(census->twin_count + 1, DR_MOST_TWIN_GROUPS);
    memmove(&census->twins[at + 1], &census->twins[at], (census->twin_count - at - 1) * sizeof group);
    census->twins[at] = group;
}

static void count_group(dr_census *census, dr_twin_group group) {
    for (size_t i = 1; i < group.count; i++) {
        dr_split_census *split = split_of(census, &group.members[i]);
        if (split == split_of(census, &group.members[i - 1]))
            split->repeats++, census->repeats++;
        else if (!group.spans_splits)
            group.spans_splits = true, group.other = i;
    }
    for (size_t i = 0; group.spans_splits && i < group.count; i++) split_of(census, &group.members[i])->shared++;
    census->shared_images += group.spans_splits;
    keep_if_early(census, group);
}

void dr_census_find_twins(dr_census *census) {
    dr_image_print *prints = census->prints.items;
    size_t count = census->prints.count;
    if (count) qsort(prints, count, sizeof *prints, by_hash_then_spot);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && prints[end].hash == prints[first].hash) end++;
        if (end - first > 1) count_group(census, (dr_twin_group){prints + first, end - first, 1});
    }
}

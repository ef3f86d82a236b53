/* Finds the numbers that the data itself gives to the classes of a set. */
#include "base/words.h"
#include "frameset/frameset.h"

static int64_t first_label_of(const dr_frameset_part *part) { return part->keys ? part->keys->first_label : 0; }

/* By the part's own numbering of its classes. */
static void find_ids(const dr_frameset_part *part, int64_t *ids) {
    const dr_classes *classes = &part->classes;
    uint32_t number;
    for (size_t i = 0; i < classes->names.list.count; i++) ids[i] = (int64_t)i + first_label_of(part);
    for (size_t i = 0; i < classes->label_count; i++)
        if (dr_names_find(&classes->names, classes->labels[i].name, &number)) ids[number] = classes->labels[i].id;
    for (size_t i = 0; part->maker && i < classes->names.list.count; i++)
        if (part->maker->class_ids[i] >= 0) ids[i] = part->maker->class_ids[i];
}

static bool has_renumbered(const dr_frameset_part *part) {
    const dr_value *settings = dr_value_get(part->store->manifest.document, "settings");
    const char *format = dr_value_text_of(settings, "source");
    bool has_own_ids = dr_streq(format, "coco") || dr_streq(format, "yolo") || dr_streq(format, "cityscapes");
    return !part->maker && has_own_ids && !dr_value_get(settings, "class_ids");
}

static int compare_ids(const void *a, const void *b) { return DR_COMPARE(*(const int64_t *)a, *(const int64_t *)b); }

/* Sorts them. */
static bool has_repeat(int64_t *ids, size_t count) {
    qsort(ids, count, sizeof *ids, compare_ids);
    for (size_t i = 1; i < count; i++)
        if (ids[i] == ids[i - 1]) return true;
    return false;
}

dr_status dr_frameset_class_ids(dr_frameset *set, const int64_t **ids, const char **warning, dr_error *err) {
    size_t count = set->classes.list.count;
    int64_t *all = dr_arena_alloc(&set->arena, 2 * count, sizeof *all);
    if (!all) return dr_fail_nomem(err);
    int64_t *own = all + count;
    *ids = all;
    *warning = NULL;
    for (size_t i = 0; i < count; i++) all[i] = -1;
    for (size_t i = 0; i < set->parts.count; i++) {
        const dr_frameset_part *part = set->parts.items[i];
        const char *cause =
            has_renumbered(part)
                ? "its build numbered the classes anew; load the dataset itself, or build with `ids: source`"
                : NULL;
        find_ids(part, own);
        for (size_t k = 0; k < part->classes.names.list.count; k++) {
            int64_t *id = &all[part->class_numbers[k]];
            if (*id >= 0 && *id != own[k]) cause = "it numbers a class otherwise than an earlier path does";
            if (*id < 0) *id = own[k];
        }
        if (cause && !*warning)
            *warning = dr_arena_printf(&set->arena, "%s: `class_ids` may not be the source's own, since %s",
                                       part->store->path, cause);
    }
    /* Only the records name these. */
    for (size_t i = 0; i < count; i++)
        if (all[i] < 0) all[i] = (int64_t)i + (set->labels_are_classes ? 0 : first_label_of(set->parts.items[0]));
    memcpy(own, all, count * sizeof *all);
    if (!*warning && has_repeat(own, count))
        *warning = dr_arena_printf(
            &set->arena, "%s: `class_ids` gives two classes one number, since the paths number them apart", set->path);
    return dr_arena_status(&set->arena, err);
}

/* Gives the frames of a set their numbers, and the classes that only the records name theirs. */
#include <inttypes.h>
#include <stdlib.h>

#include "frameset/stored_frame.h"
#include "store/sample.h"

enum { MOST_FOUND_CLASSES = 1 << 16 };

dr_status dr_frameset_index(dr_frameset *set, dr_error *err) {
    set->stores = dr_arena_alloc(&set->arena, set->parts.count, sizeof(const dr_store *));
    if (!set->stores) return dr_fail_nomem(err);
    for (size_t i = 0; i < set->parts.count; i++) set->stores[i] = set->parts.items[i]->store;
    return dr_catalog_of_stores(set->stores, set->parts.count, &set->options.reader, set->options.poll, &set->catalog,
                                err);
}

const dr_frameset_part *dr_frameset_locate(const dr_frameset *set, const dr_record *record, uint64_t *index) {
    const dr_shard *shard = dr_catalog_shard_with(set->catalog, record);
    *index = shard->first + record->number;
    return set->parts.items[shard->store];
}

dr_status dr_frameset_fingerprint(const dr_frameset *set, uint64_t *out, dr_error *err) {
    return dr_catalog_fingerprint(set->catalog, set->stores, out, err);
}

typedef struct {
    const char *name;
    size_t arrival;
    bool has_label;
    int64_t label; /* Counted from 0. */
} found_class;

typedef struct {
    const dr_frameset_part *part;
    dr_stored_frame frame;
    dr_names pairs;               /* Of a label and a name, as text. */
    DR_LIST(found_class) classes; /* One for each pair. */
    dr_arena arena;
} class_search;

static dr_status note_class(class_search *search, const char *name, const dr_stated_class *stated, dr_error *err) {
    int64_t first_label = search->frame.keys ? search->frame.keys->first_label : 0;
    found_class found = {.has_label = stated->has_label, .label = DR_MAX(stated->label, -INT64_MAX) - first_label};
    uint32_t number;
    DR_TRY(dr_names_add(&search->pairs, dr_path_format("%" PRId64 " %s", stated->label, name).text, &number, err));
    if (number < search->classes.count) return DR_OK;
    if (number == MOST_FOUND_CLASSES)
        return dr_fail(err, DR_ERR_DATA, "%s: the records name more than %d classes", search->part->store->path,
                       MOST_FOUND_CLASSES);
    if (!DR_PUSH(&search->classes)) return dr_fail_nomem(err);
    found.name = dr_arena_strdup(&search->arena, name);
    found.arrival = number;
    search->classes.items[number] = found;
    return dr_arena_status(&search->arena, err);
}

static dr_status note_classes(void *context, dr_bytes payload, dr_error *err) {
    class_search *search = context;
    dr_stored_frame *frame = &search->frame;
    DR_TRY(dr_poll_check(search->part->set->options.poll, err));
    if (payload.size == 0) return DR_OK;
    DR_TRY(dr_stored_frame_read(frame, search->part, &(dr_record){.size = payload.size, .payload = payload.data}, err));
    for (size_t i = 0; i < frame->record.boxes.count; i++) {
        const dr_stated_class *stated = &frame->record.classes.items[i];
        int64_t first_label = frame->keys ? frame->keys->first_label : 0;
        if (stated->text.size || (stated->has_label && stated->label >= first_label))
            DR_TRY(note_class(search, frame->class_names.items[i], stated, err));
    }
    return DR_OK;
}

/* As a build orders them: by label, and those without one by name. */
static int by_label(const void *first, const void *second) {
    const found_class *a = first, *b = second;
    if (a->has_label != b->has_label) return a->has_label ? -1 : 1;
    if (!a->has_label) return strcmp(a->name, b->name);
    if (a->label != b->label) return a->label < b->label ? -1 : 1;
    return a->arrival < b->arrival ? -1 : 1;
}

/* Each label keeps its number, and takes the name of its first box. The classes must be sorted. */
static dr_status name_labels(dr_frameset *set, const class_search *search, dr_error *err) {
    const char *conflict = NULL;
    uint32_t number;
    set->labels_are_classes = true;
    for (const found_class *found = search->classes.items; found < search->classes.items + search->classes.count;
         found++) {
        for (int64_t unused = (int64_t)set->classes.list.count; unused < found->label; unused++)
            DR_TRY(dr_names_add(&set->classes, dr_path_format("(unused %" PRId64 ")", unused).text, &number, err));
        bool is_named = (int64_t)set->classes.list.count > found->label;
        if (is_named || dr_names_find(&set->classes, found->name, &number)) conflict = found->name;
        dr_path name = dr_path_format("%s", found->name);
        while (dr_names_find(&set->classes, name.text, &number))
            name = dr_path_format("%s (%" PRId64 ")", name.text, found->label);
        if (!is_named) DR_TRY(dr_names_add(&set->classes, name.text, &number, err));
    }
    if (!conflict) return DR_OK;
    dr_path text =
        dr_path_format("%s: has no label map, and its labels and class texts do not go one to one (see '%s'). "
                       "Here the labels decide, and in a build the texts do; `label_map` settles it",
                       search->part->store->path, conflict);
    return dr_frameset_warn(set, text.text, err);
}

static dr_status enter_classes(dr_frameset *set, class_search *search, dr_error *err) {
    found_class *classes = search->classes.items;
    size_t count = search->classes.count, known = set->classes.list.count;
    uint32_t number;
    if (count == 0) return DR_OK;
    qsort(classes, count, sizeof *classes, by_label);
    const found_class *last = &classes[count - 1];
    if (known == 0 && last->has_label && classes[0].label >= 0 && last->label < MOST_FOUND_CLASSES)
        return name_labels(set, search, err);
    for (size_t i = 0; i < count; i++) DR_TRY(dr_names_add(&set->classes, classes[i].name, &number, err));
    if (set->classes.list.count == known) return DR_OK;
    dr_path text =
        dr_path_format("%s: has no label map, so its classes are numbered by the names in these records. Another "
                       "split may then get other numbers; `label_map` fixes them",
                       search->part->store->path);
    return dr_frameset_warn(set, text.text, err);
}

static bool lacks_classes(const dr_frameset_part *part) {
    return dr_part_holds_frames(part) && part->classes.names.list.count == 0 && !part->maker;
}

dr_status dr_frameset_number_classes(dr_frameset *set, dr_error *err) {
    /* Labels alone need no names, unless other parts have some. */
    bool any_names = set->classes.list.count > 0;
    for (size_t i = 0; i < set->parts.count; i++) any_names |= set->parts.items[i]->has_texts;

    class_search search = {.frame = dr_stored_frame_make()};
    dr_status st = DR_OK;
    for (size_t i = 0; any_names && st == DR_OK && i < set->parts.count; i++) {
        dr_sample_budget all = {.records = UINT64_MAX, .bytes = UINT64_MAX};
        if (!lacks_classes(set->parts.items[i])) continue;
        search.part = set->parts.items[i];
        st = dr_store_sample(search.part->store, &set->options.reader, &all, note_classes, &search, err);
    }
    if (st == DR_OK) st = enter_classes(set, &search, err);
    dr_stored_frame_free(&search.frame);
    dr_names_free(&search.pairs);
    dr_arena_free(&search.arena);
    free(search.classes.items);
    return st;
}

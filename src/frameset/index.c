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
    int64_t label; /* The first that it came with, counted from 0. */
} found_class;

typedef struct {
    const dr_frameset_part *part;
    dr_stored_frame frame;
    dr_names names;
    DR_LIST(found_class) classes;
    bool has_other_labels; /* Some name came with two. */
} class_search;

static dr_status note_class(class_search *search, const char *name, const dr_stated_class *stated, dr_error *err) {
    int64_t first_label = search->frame.keys ? search->frame.keys->first_label : 0;
    found_class found = {.has_label = stated->has_label, .label = DR_MAX(stated->label, -INT64_MAX) - first_label};
    uint32_t number;
    DR_TRY(dr_names_add(&search->names, name, &number, err));
    if (number == MOST_FOUND_CLASSES)
        return dr_fail(err, DR_ERR_DATA, "%s: the records name more than %d classes", search->part->store->path,
                       MOST_FOUND_CLASSES);
    if (number == search->classes.count) {
        if (!DR_PUSH(&search->classes)) return dr_fail_nomem(err);
        found.name = search->names.list.items[number];
        found.arrival = number;
        search->classes.items[number] = found;
    }
    found_class *known = &search->classes.items[number];
    if (!known->has_label) {
        known->has_label = found.has_label;
        known->label = found.label;
    }
    search->has_other_labels |= found.has_label && found.label != known->label;
    return DR_OK;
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

/* Whether each name has one label of its own, which can be its number. The classes must be sorted. */
static bool labels_can_stay(const class_search *search) {
    int64_t last = -1;
    for (const found_class *found = search->classes.items; found < search->classes.items + search->classes.count;
         found++) {
        if (!found->has_label || found->label <= last || found->label >= MOST_FOUND_CLASSES) return false;
        last = found->label;
    }
    return !search->has_other_labels;
}

static dr_status enter_classes(dr_frameset *set, class_search *search, dr_error *err) {
    found_class *classes = search->classes.items;
    uint32_t number;
    if (search->classes.count == 0) return DR_OK;
    qsort(classes, search->classes.count, sizeof *classes, by_label);
    bool keeps_labels = set->classes.list.count == 0 && labels_can_stay(search);
    for (size_t i = 0; i < search->classes.count; i++) {
        for (int64_t unused = (int64_t)set->classes.list.count; keeps_labels && unused < classes[i].label; unused++)
            DR_TRY(dr_names_add(&set->classes, dr_path_format("(unused %" PRId64 ")", unused).text, &number, err));
        DR_TRY(dr_names_add(&set->classes, classes[i].name, &number, err));
    }
    if (keeps_labels || !classes[0].has_label) return DR_OK;
    dr_path text = dr_path_format("%s: has no label map, and its labels cannot serve as class numbers, so the classes "
                                  "are numbered by their names, as `classes` lists them",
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
    dr_names_free(&search.names);
    free(search.classes.items);
    return st;
}

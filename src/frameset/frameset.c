/* Puts a set together from stores: learns the layout of each, and matches their classes by name. */
#include "frameset/frameset.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "base/word_index.h"
#include "image/budget.h"
#include "store/sample.h"

dr_status dr_frameset_new(const char *path, const dr_frameset_options *options, dr_frameset **out, dr_error *err) {
    dr_frameset *set = *out = calloc(1, sizeof *set);
    if (!set) return dr_fail_nomem(err);
    set->options = *options;
    set->options.reader.struct_size = sizeof set->options.reader;
    set->path = dr_arena_strdup(&set->arena, dr_hide_secrets(path));
    set->is_one_store = true;
    return dr_arena_status(&set->arena, err);
}

typedef struct {
    dr_frameset_part *part;
    dr_example *example;
    dr_frame_record record;
    dr_arena *arena;
} layout_search;

/* Goes on up to the first frame that has a picture and a box. */
static dr_status look_at_record(void *context, dr_bytes payload, dr_error *err) {
    layout_search *search = context;
    dr_frameset_part *part = search->part;
    const dr_frame_record *record = &search->record;
    dr_status st = dr_example_parse(search->example, payload, NULL);
    const dr_encoded_keys *keys = st == DR_OK ? dr_encoded_keys_of(search->example) : NULL;
    if (!keys) return st == DR_ERR_NOMEM ? dr_fail_nomem(err) : DR_OK;

    dr_frame_record_clear(&search->record);
    st = dr_encoded_read(keys, search->example, 0, &part->set->options.limits, &search->record, NULL);
    if (st == DR_ERR_NOMEM) return dr_fail_nomem(err);
    part->keys = keys;
    part->has_pictures |= record->image.size || record->format.size;
    /* Until a box tells better, an empty list of texts shows that the writer gives them. */
    part->has_texts =
        record->classes.count ? record->classes.items[0].text.size > 0 : part->has_texts || record->has_text_list;
    if (record->boxes.count && !keys->has_steps)
        dr_shape_features_find(search->example, record->boxes.count, search->arena, &part->shapes);
    DR_TRY(dr_arena_status(search->arena, err));
    return part->has_pictures && record->boxes.count ? DR_END : DR_OK;
}

static dr_status find_layout(dr_frameset_part *part, dr_arena *arena, dr_error *err) {
    const dr_store *store = part->store;
    const dr_manifest *manifest = &store->manifest;
    bool is_encoded = manifest->layout && dr_streq(manifest->layout, "encoded");
    part->tensors = dr_tensor_fields_of(store->schema);
    part->keys = is_encoded ? &dr_object_detection_keys : NULL;
    part->is_plain_arrays = manifest->layout && !is_encoded && !dr_streq(manifest->layout, "tensors");
    part->shapes = manifest->shapes;
    part->has_pictures = store->sidecar != NULL;
    /* A folder with tfr_config.txt alone is detlec's, which OpenCV wrote. */
    if (part->tensors.boxes)
        part->is_bgr = manifest->channels ? dr_streq(manifest->channels, "bgr") : !manifest->document;
    if (dr_part_holds_frames(part)) return DR_OK;
    if (store->sidecar && !dr_schema_find(store->schema, dr_bytes_of(DR_ENCODED_IMAGE_KEY))) return DR_OK;

    layout_search search = {.part = part, .arena = arena};
    dr_sample_budget budget = DR_USUAL_SAMPLE;
    dr_status st = dr_example_new(&search.example, err);
    if (st == DR_OK) st = dr_store_sample(store, &part->set->options.reader, &budget, look_at_record, &search, err);
    dr_example_free(search.example);
    dr_frame_record_free(&search.record);
    return st;
}

/* Of classes that a part has added to the `known` ones of earlier parts. */
static dr_status warn_of_spellings(dr_frameset *set, size_t known, dr_error *err) {
    const char *const *names = set->classes.list.items;
    size_t count = set->classes.list.count;
    if (known == 0 || known == count) return DR_OK;
    dr_arena arena = {0};
    const size_t *firsts = dr_first_spellings(names, count, &arena);
    dr_status st = firsts ? DR_OK : dr_fail_nomem(err);
    for (size_t i = known; st == DR_OK && i < count; i++) {
        if (firsts[i] >= known) continue;
        dr_path text = dr_path_format(DR_SPELLED_ALIKE ", and stay two classes", names[firsts[i]], names[i]);
        st = dr_frameset_warn(set, text.text, err);
    }
    dr_arena_free(&arena);
    return st;
}

static dr_status find_classes(dr_frameset *set, dr_frameset_part *part, const char *parent, dr_error *err) {
    dr_class_sources sources = {
        .label_map = set->options.label_map, .store = part->store, .parent = parent, .keys = part->keys};
    /* The ids of a label map that only lies beside tensors say nothing about their classes. */
    if (part->tensors.boxes && !sources.label_map && !part->store->manifest.class_count) return DR_OK;
    if (dr_classes_load(sources, &set->options.limits, &part->classes, &part->classes_failure) == DR_ERR_NOMEM)
        return dr_fail_nomem(err);

    const dr_names *names = &part->classes.names;
    if (part->classes.is_unlisted && part->keys && names->list.count == 0) {
        dr_path text =
            dr_path_format("%s: its folder cannot be listed, so a label map is found only as " DR_LABEL_MAP_NAME
                           "; `label_map` names another",
                           part->store->path);
        DR_TRY(dr_frameset_warn(set, text.text, err));
    }
    part->class_numbers = dr_arena_alloc(&set->arena, names->list.count, sizeof *part->class_numbers);
    if (!part->class_numbers) return dr_fail_nomem(err);
    size_t known = set->classes.list.count;
    for (size_t i = 0; i < names->list.count; i++)
        DR_TRY(dr_names_add(&set->classes, names->list.items[i], &part->class_numbers[i], err));
    return warn_of_spellings(set, known, err);
}

dr_status dr_frameset_add_part(dr_frameset *set, const char *parent, dr_store *store, dr_record_maker *maker,
                               dr_error *err) {
    dr_frameset_part *part = dr_arena_alloc(&set->arena, 1, sizeof *part);
    dr_frameset_part **slot = part ? DR_PUSH(&set->parts) : NULL;
    if (!slot) {
        dr_store_free(store);
        if (maker) maker->free(maker);
        return dr_fail_nomem(err);
    }
    *part = (dr_frameset_part){.set = set, .store = store, .maker = maker, .first_file = set->files.count};
    *slot = part;
    set->is_one_store &= set->parts.count == 1 && !maker;
    DR_TRY(find_layout(part, &set->arena, err));
    return find_classes(set, part, parent, err);
}

dr_status dr_frameset_add_file(dr_frameset *set, dr_frameset_split split, dr_error *err) {
    size_t number = set->files.count ? set->files.items[set->files.count - 1].split : 0;
    if (number < set->splits.count && !dr_streq(set->splits.items[number].name, split.name)) number = 0;
    while (number < set->splits.count && !dr_streq(set->splits.items[number].name, split.name)) number++;
    if (number == set->splits.count) {
        dr_frameset_split *added = DR_PUSH(&set->splits);
        if (!added) return dr_fail_nomem(err);
        added->word = split.word;
        added->name = dr_arena_strdup(&set->arena, split.name);
        added->stem = dr_arena_strdup(&set->arena, split.stem);
    }
    dr_frameset_file *file = DR_PUSH(&set->files);
    if (!file) return dr_fail_nomem(err);
    const dr_frameset_part *part = set->parts.items[set->parts.count - 1];
    const dr_pin *pin = &part->store->pins[set->files.count - 1 - part->first_file];
    *file = (dr_frameset_file){.path = pin->name, .pin = pin, .part = part, .split = number};
    return dr_arena_status(&set->arena, err);
}

dr_status dr_frameset_warn(dr_frameset *set, const char *text, dr_error *err) {
    dr_error printable;
    const char **slot = DR_PUSH(&set->warnings);
    if (!slot) return dr_fail_nomem(err);
    dr_printable(text, printable.message, sizeof printable.message);
    *slot = dr_arena_strdup(&set->arena, printable.message);
    return dr_arena_status(&set->arena, err);
}

dr_status dr_frameset_check_classes(const dr_frameset *set, dr_error *err) {
    for (size_t i = 0; i < set->parts.count; i++) {
        const dr_error *failure = &set->parts.items[i]->classes_failure;
        if (failure->status != DR_OK) return dr_fail(err, failure->status, "%s", failure->message);
    }
    return DR_OK;
}

size_t dr_part_threads(const dr_frameset_part *part, size_t threads) {
    /* A dataset's thread holds the image file, and a record with a copy of it. */
    if (part->maker) return dr_threads_within_budget(threads, 2 * part->maker->record_bytes);
    const dr_store *store = part->store;
    const dr_catalog *catalog = part->set->catalog;
    uint64_t bytes = 0, records = catalog ? 0 : (uint64_t)DR_MAX(store->length, 0);
    for (size_t i = 0; i < store->files.count; i++) {
        bytes += store->pins[i].stamp.size;
        if (catalog) records += catalog->shards[part->first_file + i].records;
    }
    return records ? dr_threads_within_budget(threads, bytes / records) : threads;
}

void dr_frameset_free(dr_frameset *set) {
    if (!set) return;
    dr_catalog_free(set->catalog);
    for (size_t i = 0; i < set->parts.count; i++) {
        dr_frameset_part *part = set->parts.items[i];
        dr_classes_free(&part->classes);
        dr_store_free(part->store);
        if (part->maker) part->maker->free(part->maker);
    }
    free((void *)set->parts.items);
    free(set->splits.items);
    free(set->files.items);
    free(set->path_ends.items);
    free((void *)set->unfinished.items);
    free((void *)set->warnings.items);
    dr_names_free(&set->classes);
    dr_arena_free(&set->arena);
    free(set);
}

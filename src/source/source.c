/* Building up a source, for the formats. */
#include "source/format.h"

#include "source/locate.h"
#include "source/pairs.h"
#include "source/units.h"
#include "text/text.h"

dr_status dr_source_new(const char *path, const dr_source_options *options, dr_source **out, dr_error *err) {
    dr_source *source = *out = calloc(1, sizeof *source);
    if (!source) return dr_fail_nomem(err);
    bool names_file = dr_is_file(path);
    dr_path directory = {.text = ""};
    if (path[0] != '/') DR_TRY(dr_path_absolute(".", &directory, err));
    source->directory = dr_arena_strdup(&source->arena, directory.text);
    source->options = *options;
    source->root = dr_arena_strdup(&source->arena, names_file ? dr_path_parent(path).text : path);
    if (names_file) source->entry = dr_arena_strdup(&source->arena, dr_path_name(path));
    return dr_arena_status(&source->arena, err);
}

const char *dr_source_join(dr_source *source, const char *folder, const char *name) {
    return dr_arena_strdup(&source->arena, dr_path_join(folder, name).text);
}

const char *dr_source_stem(dr_source *source, const char *name) {
    return dr_arena_strndup(&source->arena, name, dr_path_stem_length(name));
}

dr_status dr_source_status(const dr_source *source, dr_error *err) {
    if (source->inventory) DR_TRY(dr_inventory_status(source->inventory, err));
    return dr_arena_status(&source->arena, err);
}

/* A word in a picture's name is more often a class's than a split's, so it parts nothing. */
static dr_status warn_of_mixed_words(dr_source *source, const dr_source_split *split, dr_error *err) {
    const char *first = NULL, *first_meaning = "";
    for (size_t i = 0; split->has_no_word && i < split->frames.count; i++) {
        const char *image = split->frames.items[i].image, *word = dr_split_word(image);
        if (!word[0] || dr_streq(dr_word_meaning(word), first_meaning)) continue;
        if (first) {
            dr_path text = dr_path_format("%s and %s are both in the split '%s', since their labels are together; a "
                                          "config can part them, with a `list` for each split",
                                          first, image, split->name);
            return dr_source_warn(source, text.text, err);
        }
        first = image;
        first_meaning = dr_word_meaning(word);
    }
    return DR_OK;
}

dr_status dr_source_load(dr_source *source, dr_source_split *split, dr_error *err) {
    if (split->loaded) return DR_OK;
    split->loaded = true;
    if (source->format->load_split) DR_TRY(source->format->load_split(source, split, err));
    DR_TRY(dr_source_status(source, err));
    DR_TRY(dr_split_settle_units(source, split, err));
    DR_TRY(dr_split_separate_ids(source, split, err));
    DR_TRY(warn_of_mixed_words(source, split, err));
    /* dr_source_finish() compares it with the others. */
    if (split->borrows) DR_TRY(dr_source_load_labelled(source, err));
    return dr_source_status(source, err);
}

dr_status dr_source_load_labelled(dr_source *source, dr_error *err) {
    for (size_t i = 0; i < source->splits.count; i++)
        if (source->splits.items[i].labelled) DR_TRY(dr_source_load(source, &source->splits.items[i], err));
    return DR_OK;
}

static void free_inventory(dr_source *source) {
    if (source->inventory) dr_inventory_free(source->inventory);
    free(source->inventory);
    source->inventory = NULL;
}

dr_status dr_source_finish(dr_source *source, bool has_own_splits, dr_error *err) {
    dr_source_settle_shapes(source);
    if (!source->inventory) return dr_source_status(source, err);
    size_t labelled = 0;
    bool all_loaded = true;
    for (size_t i = 0; i < source->splits.count; i++) {
        labelled += source->splits.items[i].labelled;
        all_loaded &= source->splits.items[i].loaded || !source->splits.items[i].labelled;
    }
    DR_TRY(dr_refuse_borrowed_pictures(source, err));
    DR_TRY(dr_warn_of_unread(source, all_loaded, has_own_splits && all_loaded && labelled == 1, err));
    if (all_loaded) DR_TRY(dr_warn_of_spare_pictures(source, err));
    DR_TRY(dr_source_status(source, err));
    free_inventory(source);
    return DR_OK;
}

void dr_source_free(dr_source *source) {
    if (!source) return;
    free_inventory(source);
    dr_names_free(&source->used);
    free((void *)source->indexes.items);
    if (source->state) source->format->free_state(source->state);
    for (size_t i = 0; i < source->splits.count; i++) {
        free(source->splits.items[i].frames.items);
        free((void *)source->splits.items[i].drives.items);
        free(source->splits.items[i].unmatched.items);
        for (size_t k = 0; k < source->splits.items[i].box_blocks.count; k++)
            free(source->splits.items[i].box_blocks.items[k]);
        free((void *)source->splits.items[i].box_blocks.items);
    }
    free(source->splits.items);
    free(source->class_details.items);
    free((void *)source->warnings.items);
    free((void *)source->record_files.items);
    dr_names_free(&source->classes);
    dr_names_free(&source->keypoint_names);
    dr_spool_free(&source->image_spool);
    dr_spool_free(&source->shape_spool);
    dr_arena_free(&source->arena);
    free(source);
}

dr_status dr_source_fail(const dr_source *source, const dr_fault *fault, dr_error *err) {
    const char *word = source->format->place_word;
    dr_path path = dr_source_path(source, fault->file);
    if (!fault->place) return dr_fail(err, DR_ERR_DATA, "%s: %s", path.text, fault->cause);
    if (dr_streq(word, "line"))
        return dr_fail(err, DR_ERR_DATA, "%s:%" PRIu32 ": %s", path.text, fault->place, fault->cause);
    return dr_fail(err, DR_ERR_DATA, "%s: %s %" PRIu32 ": %s", path.text, word, fault->place, fault->cause);
}

bool dr_source_has_split(const dr_source *source, const char *name) {
    for (size_t i = 0; i < source->splits.count; i++)
        if (dr_streq(source->splits.items[i].name, name)) return true;
    return false;
}

dr_status dr_source_add_split(dr_source *source, const char *name, const void *location, bool labelled, dr_error *err) {
    if (dr_source_has_split(source, name))
        return dr_fail(err, DR_ERR_DATA, "%s: two splits would be named '%s'; give the path of one of them",
                       source->root, name);
    dr_source_split *split = DR_PUSH(&source->splits);
    if (!split) return dr_fail_nomem(err);
    *split = (dr_source_split){.name = name, .location = location, .labelled = labelled};
    return dr_arena_status(&source->arena, err);
}

dr_status dr_split_add_frame(dr_source_split *split, const char *id, const char *image, const char *labels,
                             dr_error *err) {
    dr_source_frame *frame = split->frames.count < UINT32_MAX ? DR_PUSH(&split->frames) : NULL;
    if (!frame) return dr_fail_nomem(err);
    *frame = (dr_source_frame){
        .id = id, .image = image, .labels = labels, .drive = (uint32_t)DR_MAX(split->drives.count, 1) - 1};
    return DR_OK;
}

dr_status dr_split_add_drive(dr_source_split *split, const char *name, dr_error *err) {
    const char **drive = DR_PUSH(&split->drives);
    if (!drive) return dr_fail_nomem(err);
    *drive = name;
    return DR_OK;
}

dr_status dr_split_add_unmatched(dr_source_split *split, const char *reason, uint64_t amount, dr_fault where,
                                 dr_error *err) {
    dr_unmatched *unmatched = DR_PUSH(&split->unmatched);
    if (!unmatched) return dr_fail_nomem(err);
    *unmatched = (dr_unmatched){.reason = reason, .amount = amount, .where = where};
    return DR_OK;
}

dr_status dr_source_warn(dr_source *source, const char *warning, dr_error *err) {
    const char **slot = DR_PUSH(&source->warnings);
    if (!slot) return dr_fail_nomem(err);
    *slot = dr_arena_strdup(&source->arena, warning);
    return DR_OK;
}

void dr_source_set_fault(dr_source *source, dr_source_frame *frame, dr_fault fault) {
    if (frame->fault) return;
    fault.cause = dr_arena_strdup(&source->arena, fault.cause);
    frame->fault = dr_arena_copy(&source->arena, &fault, 1, sizeof fault);
}

dr_status dr_source_class(dr_source *source, const char *name, uint32_t *number, dr_error *err) {
    /* Spacing that nobody can see must not make a second class. */
    if (!dr_names_find(&source->classes, name, number)) {
        char *copy = strdup(name);
        dr_status st = copy ? dr_names_add(&source->classes, dr_tidy_spaces(copy), number, err) : dr_fail_nomem(err);
        free(copy);
        DR_TRY(st);
    }
    if (*number < source->class_details.count) return DR_OK;
    struct dr_source_class *details = DR_PUSH(&source->class_details);
    if (!details) return dr_fail_nomem(err);
    details->id = -1;
    return DR_OK;
}

dr_status dr_source_declare_class(dr_source *source, const char *name, int64_t id, uint32_t *number, dr_error *err) {
    DR_TRY(dr_source_class(source, name, number, err));
    struct dr_source_class *details = &source->class_details.items[*number];
    if (!details->declared) details->id = id;
    details->has_other_ids |= details->id != id;
    details->declared = true;
    return DR_OK;
}

typedef struct {
    const struct dr_source_class *details;
    const char *name;
} ranked_class;

static int in_source_order(const void *first, const void *second) {
    const ranked_class *a = first, *b = second;
    if (a->details->declared != b->details->declared) return a->details->declared ? -1 : 1;
    if (!a->details->declared) return strcmp(a->name, b->name);
    if (a->details->id != b->details->id) return DR_COMPARE(a->details->id, b->details->id);
    return DR_COMPARE(a->details, b->details);
}

uint32_t *dr_source_class_order(dr_source *source) {
    size_t count = source->class_details.count;
    ranked_class *ranked = dr_arena_alloc(&source->arena, count, sizeof *ranked);
    uint32_t *order = dr_arena_alloc(&source->arena, count, sizeof *order);
    if (!ranked || !order) return NULL;
    for (size_t i = 0; i < count; i++)
        ranked[i] = (ranked_class){.details = &source->class_details.items[i], .name = source->classes.list.items[i]};
    qsort(ranked, count, sizeof *ranked, in_source_order);
    for (size_t i = 0; i < count; i++) order[i] = (uint32_t)(ranked[i].details - source->class_details.items);
    return order;
}

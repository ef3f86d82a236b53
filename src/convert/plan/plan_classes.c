/* Makes one class list for all datasets, and maps each source's classes to it: `use`, then `rename`, then `classes`. */
#include "base/word_index.h"
#include "base/words.h"
#include "convert/plan/plan.h"

/* What each of a source's classes is called after `use` and `rename`; NULL if it is left out. */
static dr_status find_wanted_names(dr_plan *plan, dr_dataset_plan *dataset, dr_error *err) {
    const dr_dataset_settings *settings = dataset->settings;
    const dr_source *source = dataset->source;
    dr_word_index used = dr_word_index_make(settings->use, settings->use_count, &plan->arena);
    dr_word_index renamed = dr_word_index_make(settings->rename_from, settings->rename_count, &plan->arena);
    dataset->wanted_names = dr_arena_alloc(&plan->arena, source->classes.list.count, sizeof *dataset->wanted_names);
    if (!dataset->wanted_names) return dr_fail_nomem(err);
    for (size_t i = 0; i < source->classes.list.count; i++) {
        const char *name = source->classes.list.items[i];
        if (source->class_details.items[i].region || (settings->use && dr_word_index_match(&used, name) < 0)) continue;
        ptrdiff_t rule = dr_word_index_match(&renamed, name);
        dataset->wanted_names[i] = rule < 0 ? name : settings->rename_to[rule];
    }
    return dr_arena_status(&plan->arena, err);
}

static bool has_in_any_case(const dr_word_index *index, const char *word) {
    dr_alike_words alike = dr_words_alike(index, word);
    for (size_t i = 0; i < alike.count; i++)
        if (dr_equal_nocase(alike.words[i], word)) return true;
    return false;
}

static dr_status gather_names(const dr_plan *plan, bool declared, dr_names *names, dr_error *err) {
    for (const dr_dataset_plan *dataset = plan->datasets; dataset < plan->datasets + plan->settings.dataset_count;
         dataset++) {
        const uint32_t *order = dr_source_class_order(dataset->source);
        if (!order) return dr_fail_nomem(err);
        for (size_t i = 0; i < dataset->source->classes.list.count; i++) {
            const char *name = dataset->wanted_names[order[i]];
            uint32_t number;
            if (name && dataset->source->class_details.items[order[i]].declared == declared)
                DR_TRY(dr_names_add(names, name, &number, err));
        }
    }
    return DR_OK;
}

static dr_status gather_classes(dr_plan *plan, dr_names *names, dr_error *err) {
    DR_TRY(gather_names(plan, true, names, err));
    size_t declared_count = names->list.count;
    DR_TRY(gather_names(plan, false, names, err));
    plan->classes = dr_arena_alloc(&plan->arena, names->list.count, sizeof *plan->classes);
    if (!plan->classes) return dr_fail_nomem(err);
    plan->class_count = names->list.count;
    for (size_t i = 0; i < plan->class_count; i++)
        plan->classes[i] = dr_arena_strdup(&plan->arena, names->list.items[i]);
    dr_sort_words(plan->classes + declared_count, plan->class_count - declared_count);
    return DR_OK;
}

static void warn_of_spellings(dr_plan *plan) {
    const size_t *firsts = dr_first_spellings(plan->classes, plan->class_count, &plan->arena);
    for (size_t i = 0; firsts && i < plan->class_count; i++)
        if (firsts[i] < i)
            dr_plan_warn(plan, DR_SPELLED_ALIKE "; `rename` can join them", plan->classes[firsts[i]], plan->classes[i]);
}

static void warn_of_unknown(dr_plan *plan, const dr_dataset_plan *dataset, const char *key, const char *const *names,
                            size_t count) {
    enum { MOST_HINTS = 10 }; /* Each compares the name with every class. */
    const dr_names *known = &dataset->source->classes;
    dr_word_index index = dr_word_index_make(known->list.items, count ? known->list.count : 0, &plan->arena);
    for (size_t i = 0, unknown = 0; i < count && !plan->arena.failed; i++) {
        if (has_in_any_case(&index, names[i])) continue;
        bool has_hint = ++unknown <= MOST_HINTS;
        dr_plan_warn(plan, "datasets.%s.%s: no label has the class '%s'%s%s", dataset->settings->name, key, names[i],
                     has_hint ? "; " : "",
                     has_hint ? dr_hint_for(names[i], known->list.items, known->list.count).text : "");
    }
}

static dr_status take_source_id(dr_label *label, const dr_dataset_plan *dataset, size_t number, dr_error *err) {
    int64_t id = dataset->source->class_details.items[number].id;
    const char *name = dataset->source->classes.list.items[number], *from = dataset->settings->name;
    if (id < 0 || dataset->source->class_details.items[number].has_other_ids)
        return dr_fail(err, DR_ERR_ARGUMENT, "ids: source: %s gives the class '%s' no one id", from, name);
    if (id == 0)
        return dr_fail(err, DR_ERR_ARGUMENT,
                       "ids: source: %s gives the class '%s' the id 0, which is kept for the background", from, name);
    if (label->id && label->id != id)
        return dr_fail(err, DR_ERR_ARGUMENT, "ids: source: the class '%s' would have the ids %" PRId64 " and %" PRId64,
                       label->name, label->id, id);
    label->id = id;
    return DR_OK;
}

static dr_status map_classes(dr_plan *plan, const dr_word_index *classes, dr_dataset_plan *dataset, dr_error *err) {
    size_t count = dataset->source->classes.list.count;
    int32_t *map = dr_arena_alloc(&plan->arena, count, sizeof *map);
    if (!map) return dr_fail_nomem(err);
    dataset->frame.class_map = map;
    for (size_t i = 0; i < count; i++) {
        const char *name = dataset->wanted_names[i];
        map[i] = name ? (int32_t)dr_word_index_match(classes, name) : DR_CLASS_LEFT_OUT;
        if (map[i] != DR_CLASS_LEFT_OUT && plan->settings.source_ids)
            DR_TRY(take_source_id(&plan->labels[map[i]], dataset, i, err));
    }
    if (count == 0) return DR_OK;
    warn_of_unknown(plan, dataset, "use", dataset->settings->use, dataset->settings->use_count);
    warn_of_unknown(plan, dataset, "rename", dataset->settings->rename_from, dataset->settings->rename_count);
    return DR_OK;
}

static dr_status check_source_ids(const dr_plan *plan, dr_names *ids, dr_error *err) {
    for (size_t i = 0; i < plan->class_count; i++) {
        const dr_label *label = &plan->labels[i];
        uint32_t first;
        if (label->id == 0)
            return dr_fail(err, DR_ERR_ARGUMENT, "ids: source: no source has the class '%s', so it has no id",
                           label->name);
        dr_bytes id = {.data = (const uint8_t *)&label->id, .size = sizeof label->id};
        DR_TRY(dr_names_add_bytes(ids, id, 0, &first, err));
        if (first < i)
            return dr_fail(err, DR_ERR_ARGUMENT, "ids: source: '%s' and '%s' both have the id %" PRId64,
                           plan->labels[first].name, label->name, label->id);
    }
    return DR_OK;
}

dr_status dr_plan_classes(dr_plan *plan, dr_error *err) {
    for (size_t i = 0; i < plan->settings.dataset_count; i++) DR_TRY(find_wanted_names(plan, &plan->datasets[i], err));
    plan->classes = plan->settings.classes;
    plan->class_count = plan->settings.class_count;
    if (!plan->classes) {
        dr_names names = {0};
        dr_status st = gather_classes(plan, &names, err);
        dr_names_free(&names);
        DR_TRY(st);
    }
    plan->labels = dr_arena_alloc(&plan->arena, plan->class_count, sizeof *plan->labels);
    dr_word_index classes = dr_word_index_make(plan->classes, plan->class_count, &plan->arena);
    if (!plan->labels || plan->arena.failed) return dr_fail_nomem(err);
    if (!plan->settings.classes) warn_of_spellings(plan);
    for (size_t i = 0; i < plan->class_count; i++)
        plan->labels[i] = (dr_label){.id = plan->settings.source_ids ? 0 : (int64_t)i + 1, .name = plan->classes[i]};
    for (size_t i = 0; i < plan->settings.dataset_count; i++)
        DR_TRY(map_classes(plan, &classes, &plan->datasets[i], err));
    dr_names ids = {0};
    dr_status st = plan->settings.source_ids ? check_source_ids(plan, &ids, err) : DR_OK;
    dr_names_free(&ids);
    return st;
}

/* A class that several of the source's were merged into takes the number of the first. */
const int64_t *dr_planned_class_ids(dr_plan *plan, const dr_dataset_plan *dataset) {
    int64_t *ids = dr_arena_alloc(&plan->arena, plan->class_count, sizeof *ids);
    for (size_t i = 0; ids && i < plan->class_count; i++) ids[i] = -1;
    for (size_t i = 0; ids && i < dataset->source->classes.list.count; i++) {
        int32_t number = dataset->frame.class_map[i];
        if (number != DR_CLASS_LEFT_OUT && ids[number] < 0) ids[number] = dataset->source->class_details.items[i].id;
    }
    return ids;
}

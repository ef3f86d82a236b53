/* Makes one class list for all datasets, and maps each source's classes to it: `use`, then `rename`, then `classes`. */
#include "base/words.h"
#include "convert/plan/plan.h"

/* What a source's class is called after `use` and `rename`; NULL if it is left out. */
static const char *wanted_name(const dr_dataset_plan *dataset, size_t number) {
    const dr_dataset_settings *settings = dataset->settings;
    const char *name = dataset->source->classes.list.items[number];
    if (dataset->source->class_details.items[number].region) return NULL;
    if (settings->use && dr_match_word(name, settings->use, settings->use_count) < 0) return NULL;
    ptrdiff_t renamed = dr_match_word(name, settings->rename_from, settings->rename_count);
    return renamed < 0 ? name : settings->rename_to[renamed];
}

static dr_status gather_names(const dr_plan *plan, bool declared, dr_names *names, dr_error *err) {
    for (const dr_dataset_plan *dataset = plan->datasets; dataset < plan->datasets + plan->settings.dataset_count;
         dataset++) {
        const uint32_t *order = dr_source_class_order(dataset->source);
        if (!order) return dr_fail_nomem(err);
        for (size_t i = 0; i < dataset->source->classes.list.count; i++) {
            const char *name = wanted_name(dataset, order[i]);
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
    for (size_t i = 0; i < plan->class_count; i++)
        for (size_t k = 0; k < i; k++)
            if (dr_equal_nocase(plan->classes[k], plan->classes[i]))
                dr_plan_warn(plan, "the classes '%s' and '%s' differ only in case; `rename` or `classes` can join them",
                             plan->classes[k], plan->classes[i]);
    return DR_OK;
}

static void warn_of_unknown(const dr_plan *plan, const dr_dataset_plan *dataset, const char *key,
                            const char *const *names, size_t count) {
    const dr_names *known = &dataset->source->classes;
    for (size_t i = 0; i < count; i++) {
        bool found = false;
        for (size_t k = 0; k < known->list.count; k++) found |= dr_equal_nocase(names[i], known->list.items[k]);
        if (!found)
            dr_plan_warn(plan, "datasets.%s.%s: no label has the class '%s'; %s", dataset->settings->name, key,
                         names[i], dr_hint_for(names[i], known->list.items, known->list.count).text);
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

static dr_status map_classes(dr_plan *plan, dr_dataset_plan *dataset, dr_error *err) {
    size_t count = dataset->source->classes.list.count;
    int32_t *map = dr_arena_alloc(&plan->arena, count, sizeof *map);
    if (!map) return dr_fail_nomem(err);
    dataset->frame.class_map = map;
    for (size_t i = 0; i < count; i++) {
        const char *name = wanted_name(dataset, i);
        map[i] = name ? (int32_t)dr_match_word(name, plan->classes, plan->class_count) : DR_CLASS_LEFT_OUT;
        if (map[i] != DR_CLASS_LEFT_OUT && plan->settings.source_ids)
            DR_TRY(take_source_id(&plan->labels[map[i]], dataset, i, err));
    }
    if (count == 0) return DR_OK;
    warn_of_unknown(plan, dataset, "use", dataset->settings->use, dataset->settings->use_count);
    warn_of_unknown(plan, dataset, "rename", dataset->settings->rename_from, dataset->settings->rename_count);
    return DR_OK;
}

static dr_status check_source_ids(const dr_plan *plan, dr_error *err) {
    for (const dr_label *label = plan->labels; label < plan->labels + plan->class_count; label++) {
        if (label->id == 0)
            return dr_fail(err, DR_ERR_ARGUMENT, "ids: source: no source has the class '%s', so it has no id",
                           label->name);
        for (const dr_label *other = plan->labels; other < label; other++)
            if (other->id == label->id)
                return dr_fail(err, DR_ERR_ARGUMENT, "ids: source: '%s' and '%s' both have the id %" PRId64,
                               other->name, label->name, label->id);
    }
    return DR_OK;
}

dr_status dr_plan_classes(dr_plan *plan, dr_error *err) {
    plan->classes = plan->settings.classes;
    plan->class_count = plan->settings.class_count;
    if (!plan->classes) {
        dr_names names = {0};
        dr_status st = gather_classes(plan, &names, err);
        dr_names_free(&names);
        DR_TRY(st);
    }
    plan->labels = dr_arena_alloc(&plan->arena, plan->class_count, sizeof *plan->labels);
    if (!plan->labels) return dr_fail_nomem(err);
    for (size_t i = 0; i < plan->class_count; i++)
        plan->labels[i] = (dr_label){.id = plan->settings.source_ids ? 0 : (int64_t)i + 1, .name = plan->classes[i]};
    for (size_t i = 0; i < plan->settings.dataset_count; i++) DR_TRY(map_classes(plan, &plan->datasets[i], err));
    return plan->settings.source_ids ? check_source_ids(plan, err) : DR_OK;
}

#include "store/guess.h"

dr_status dr_guess_add(dr_guess *guess, dr_bytes name, dr_feature_kind kind, bool is_list, dr_error *err) {
    if (kind == DR_FEATURE_NONE) return DR_OK;
    if (name.size && memchr(name.data, 0, name.size))
        return dr_fail(err, DR_ERR_DATA, "a feature's name has a NUL in it");
    char *text = strndup(name.size ? (const char *)name.data : "", name.size);
    uint32_t number = 0;
    dr_status st = text ? dr_names_add(&guess->names, text, &number, err) : dr_fail_nomem(err);
    free(text);
    DR_TRY(st);
    dr_field seen = {guess->names.list.items[number], kind, dr_feature_kind_dtype(kind), is_list ? 2 : 1, {-1, -1}};
    if (number < guess->fields.count && guess->fields.items[number].rank != seen.rank)
        return dr_fail(err, DR_ERR_DATA, "'%s' is both a feature and a feature list; ask for each with parse",
                       seen.name);
    if (number < guess->fields.count) return DR_OK;
    dr_field *field = DR_PUSH(&guess->fields);
    if (!field) return dr_fail_nomem(err);
    *field = seen;
    return DR_OK;
}

dr_feature_kind dr_list_kind_of(const dr_feature_list *list) {
    for (size_t i = 0; i < list->count; i++)
        if (list->steps[i].kind != DR_FEATURE_NONE) return list->steps[i].kind;
    return DR_FEATURE_NONE;
}

dr_status dr_guess_from(dr_guess *guess, const dr_example *example, dr_error *err) {
    size_t count;
    const dr_feature *features = dr_example_features(example, &count);
    for (size_t i = 0; i < count; i++) DR_TRY(dr_guess_add(guess, features[i].name, features[i].kind, false, err));
    const dr_feature_list *lists = dr_example_lists(example, &count);
    for (size_t i = 0; i < count; i++)
        DR_TRY(dr_guess_add(guess, lists[i].name, dr_list_kind_of(&lists[i]), true, err));
    return DR_OK;
}

void dr_guess_free(dr_guess *guess) {
    dr_names_free(&guess->names);
    free(guess->fields.items);
}

/* Infers a schema from the features and feature lists of sample records. */
#include "store/guess.h"

enum { LIST_RANK = 2 }; /* A feature list has steps, and values in each. */

/* `seen` lacks its name and type. A dimension that differs from the earlier ones becomes -1. */
static dr_status observe(dr_guess *guess, dr_bytes name, dr_field seen, dr_error *err) {
    if (seen.stored == DR_FEATURE_NONE) return DR_OK;
    if (!guess->describes && name.size && memchr(name.data, 0, name.size))
        return dr_fail(err, DR_ERR_DATA, "a feature's name has a NUL in it");
    uint32_t number = 0;
    dr_buf_clear(&guess->name);
    dr_buf_append(&guess->name, name.data, name.size);
    const char *text = dr_buf_text(&guess->name);
    DR_TRY(dr_buf_status(&guess->name, err));
    DR_TRY(dr_names_add(&guess->names, text, &number, err));
    seen.name = guess->names.list.items[number];
    seen.dtype = dr_feature_kind_dtype(seen.stored);
    for (size_t i = 0; !guess->describes && i < LIST_RANK; i++) seen.shape[i] = -1;
    if (number == guess->fields.count) {
        if (!DR_PUSH(&guess->fields)) return dr_fail_nomem(err);
        guess->fields.items[number] = seen;
    }
    dr_field *field = &guess->fields.items[number];
    if (!guess->describes && field->rank != seen.rank)
        return dr_fail(err, DR_ERR_DATA, "'%s' is both a feature and a feature list; ask for each with parse",
                       seen.name);
    for (size_t i = 0; field->rank == seen.rank && i < seen.rank; i++)
        if (field->shape[i] != seen.shape[i]) field->shape[i] = -1;
    return DR_OK;
}

dr_status dr_guess_add(dr_guess *guess, dr_bytes name, dr_feature_kind kind, bool is_list, dr_error *err) {
    return observe(guess, name, (dr_field){.stored = kind, .rank = is_list ? LIST_RANK : 1, .shape = {-1, -1}}, err);
}

dr_feature_kind dr_list_kind_of(const dr_feature_list *list) {
    for (size_t i = 0; i < list->count; i++)
        if (list->steps[i].kind != DR_FEATURE_NONE) return list->steps[i].kind;
    return DR_FEATURE_NONE;
}

/* -1 if the steps differ. */
static int64_t step_length(const dr_feature_list *list) {
    int64_t length = -1;
    for (size_t i = 0; i < list->count; i++) {
        if (list->steps[i].kind == DR_FEATURE_NONE) continue;
        if (length >= 0 && length != (int64_t)list->steps[i].count) return -1;
        length = (int64_t)list->steps[i].count;
    }
    return length;
}

dr_status dr_guess_from(dr_guess *guess, const dr_example *example, dr_error *err) {
    size_t count;
    const dr_feature *features = dr_example_features(example, &count);
    for (size_t i = 0; i < count; i++) {
        dr_field seen = {.stored = features[i].kind, .rank = 1, .shape = {(int64_t)features[i].count}};
        DR_TRY(observe(guess, features[i].name, seen, err));
    }
    const dr_feature_list *lists = dr_example_lists(example, &count);
    for (size_t i = 0; i < count; i++) {
        dr_field seen = {.stored = dr_list_kind_of(&lists[i]),
                         .rank = LIST_RANK,
                         .shape = {(int64_t)lists[i].count, step_length(&lists[i])}};
        DR_TRY(observe(guess, lists[i].name, seen, err));
    }
    return DR_OK;
}

void dr_guess_free(dr_guess *guess) {
    dr_names_free(&guess->names);
    dr_buf_free(&guess->name);
    free(guess->fields.items);
}

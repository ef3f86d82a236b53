/* Walks several elements of one structure side by side. */
#include "tensor/leaves.h"

typedef struct {
    dr_leaves_fn combine;
    void *context;
    size_t count;
} combine_context;

static dr_element *part_at(const dr_element *element, const dr_place *place) {
    if (!place->key) return element->keys ? NULL : dr_element_part(element, place->index);
    const char *same_index = dr_element_key(element, place->index);
    if (same_index && dr_streq(same_index, place->key)) return element->parts[place->index];
    return dr_element_find(element, place->key);
}

static dr_status combine_at(const combine_context *c, const dr_element *const *elements, const dr_place *place,
                            dr_element **out, dr_error *err);

static dr_status combine_part(const combine_context *c, const dr_element *const *elements, const dr_element **column,
                              const dr_place *place, dr_element **out, dr_error *err) {
    for (size_t i = 0; i < c->count; i++) {
        column[i] = part_at(elements[i], place);
        if (!column[i])
            return dr_fail(err, DR_ERR_ARGUMENT, "the key '%s' is in one element and not in another", place->key);
    }
    dr_status st = combine_at(c, column, place, out, err);
    if (st == DR_OK) return st;
    return place->key ? dr_fail_within(err, st, "'%s'", place->key) : dr_fail_within(err, st, "part %zu", place->index);
}

static dr_status combine_at(const combine_context *c, const dr_element *const *elements, const dr_place *place,
                            dr_element **out, dr_error *err) {
    const dr_element *first = elements[0];
    *out = NULL;
    for (size_t i = 1; i < c->count; i++)
        if (elements[i]->kind != first->kind || elements[i]->part_count != first->part_count)
            return dr_fail(err, DR_ERR_ARGUMENT, "%s does not go with %s", dr_describe(elements[i]).text,
                           dr_describe(first).text);
    if (dr_is_leaf(first)) return c->combine(c->context, elements, c->count, place, out, err);

    dr_element **parts = calloc(first->part_count + c->count, sizeof(dr_element *));
    if (!parts) return dr_fail_nomem(err);
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < first->part_count; i++)
        st = combine_part(c, elements, (const dr_element **)parts + first->part_count,
                          &(dr_place){.parent = place, .key = dr_element_key(first, i), .index = i}, &parts[i], err);
    if (st == DR_OK)
        st = dr_element_wrap(first->kind, first->keys, parts, first->part_count, out, err);
    else
        dr_elements_free(parts, first->part_count);
    free(parts);
    return st;
}

dr_status dr_combine_leaves(const dr_element *const *elements, size_t count, dr_leaves_fn combine, void *context,
                            dr_element **out, dr_error *err) {
    return combine_at(&(combine_context){.combine = combine, .context = context, .count = count}, elements, NULL, out,
                      err);
}

const dr_element *dr_leaf_at(const dr_element *tree, const dr_place *place) {
    if (!place) return tree;
    const dr_element *parent = dr_leaf_at(tree, place->parent);
    return !parent || dr_is_leaf(parent) ? parent : part_at(parent, place);
}

/* Infers specs leaf by leaf, with each leaf flattened to its values and its ragged depth. */
#include "tensor/spec.h"

#include "tensor/leaves.h"
#include "tensor/slice.h"

/* A leaf, flattened: `depth` levels of splits around an array of values. */
typedef struct {
    dr_array values;
    size_t depth;
    int64_t rows; /* Of the outermost level, if there is one. */
    bool var_len;
} leaf_form;

static leaf_form form_of(const dr_element *leaf) {
    leaf_form form = {.rows = leaf->kind == DR_ELEMENT_RAGGED ? dr_leaf_length(leaf) : -1, .var_len = leaf->var_len};
    for (; leaf->kind == DR_ELEMENT_RAGGED; leaf = leaf->parts[0]) form.depth++;
    form.values = leaf->array;
    return form;
}

static dr_status make_leaf(leaf_form form, dr_element **out, dr_error *err) {
    if (form.depth || form.var_len) form.values.shape[0] = -1;
    DR_TRY(dr_element_new_spec(form.values.dtype, form.values.rank, form.values.shape, out, err));
    (*out)->var_len = form.var_len;
    for (size_t level = form.depth; level > 0; level--) {
        dr_element *parts[2] = {*out};
        int64_t splits = level == 1 && form.rows >= 0 && form.rows < INT64_MAX ? form.rows + 1 : -1;
        dr_status st = dr_element_new_spec(DR_INT64, 1, &splits, &parts[1], err);
        if (st != DR_OK) dr_elements_free(out, 1);
        DR_TRY(st);
        DR_TRY(dr_element_wrap(DR_ELEMENT_RAGGED, NULL, parts, 2, out, err));
    }
    return DR_OK;
}

static void forget_lengths(leaf_form *form) {
    form->rows = -1;
    for (size_t axis = 0; axis < form->values.rank; axis++) form->values.shape[axis] = -1;
}

static dr_status leaf_spec(void *keep_lengths, const dr_element *const *leaves, size_t count, const dr_place *place,
                           dr_element **out, dr_error *err) {
    (void)count;
    (void)place;
    leaf_form form = form_of(leaves[0]);
    if (!*(bool *)keep_lengths) forget_lengths(&form);
    return make_leaf(form, out, err);
}

dr_status dr_spec_of(const dr_element *element, bool keep_lengths, dr_element **out, dr_error *err) {
    return dr_combine_leaves(&element, 1, leaf_spec, &keep_lengths, out, err);
}

typedef struct {
    int64_t rows;
    const dr_padding *padding;
} stacked_rows;

static dr_status stacked_leaf(void *context, const dr_element *const *leaves, size_t count, const dr_place *place,
                              dr_element **out, dr_error *err) {
    (void)count;
    const stacked_rows *stack = context;
    leaf_form form = form_of(leaves[0]);
    if (form.depth || (form.var_len && !stack->padding))
        return make_leaf((leaf_form){.values = form.values, .depth = form.depth + 1, .rows = stack->rows}, out, err);
    const dr_array *padded = stack->padding ? dr_element_array(dr_leaf_at(stack->padding->shapes, place)) : NULL;
    const int64_t *row_shape = padded && padded->rank == form.values.rank ? padded->shape : form.values.shape;
    int64_t shape[DR_MAX_RANK + 1] = {stack->rows};
    memcpy(shape + 1, row_shape, form.values.rank * sizeof *shape);
    return dr_element_new_spec(form.values.dtype, form.values.rank + 1, shape, out, err);
}

dr_status dr_spec_stacked(const dr_element *spec, int64_t rows, const dr_padding *padding, dr_element **out,
                          dr_error *err) {
    return dr_combine_leaves(&spec, 1, stacked_leaf, &(stacked_rows){.rows = rows, .padding = padding}, out, err);
}

static dr_status row_leaf(void *context, const dr_element *const *leaves, size_t count, const dr_place *place,
                          dr_element **out, dr_error *err) {
    (void)context;
    (void)count;
    (void)place;
    leaf_form form = form_of(leaves[0]);
    if (!form.depth)
        return dr_element_new_spec(form.values.dtype, form.values.rank - 1, form.values.shape + 1, out, err);
    leaf_form row = {.values = form.values, .depth = form.depth - 1, .rows = -1, .var_len = form.depth == 1};
    return make_leaf(row, out, err);
}

dr_status dr_spec_row(const dr_element *spec, dr_element **out, dr_error *err) {
    int64_t rows;
    DR_TRY(dr_row_count(spec, &rows, err));
    return dr_combine_leaves(&spec, 1, row_leaf, NULL, out, err);
}

/* With `strict`, the first leaf has to cover the second as it is. */
static dr_status merge_leaves(void *strict, const dr_element *const *leaves, size_t count, const dr_place *place,
                              dr_element **out, dr_error *err) {
    (void)count;
    (void)place;
    leaf_form a = form_of(leaves[0]), b = form_of(leaves[1]);
    bool widened = a.values.rank != b.values.rank;
    if (widened) forget_lengths(&a);
    if (a.rows != b.rows) a.rows = -1;
    for (size_t axis = 0; axis < a.values.rank; axis++) {
        if (a.values.shape[axis] < 0 || a.values.shape[axis] == b.values.shape[axis]) continue;
        a.values.shape[axis] = -1;
        widened = true;
    }
    if (a.values.dtype != b.values.dtype || a.depth != b.depth || (widened && *(bool *)strict))
        return dr_fail(err, DR_ERR_ARGUMENT, "%s does not go with %s", dr_describe(leaves[1]).text,
                       dr_describe(leaves[0]).text);
    return make_leaf(a, out, err);
}

dr_status dr_spec_merge(const dr_element *a, const dr_element *b, dr_element **out, dr_error *err) {
    return dr_combine_leaves((const dr_element *[]){a, b}, 2, merge_leaves, &(bool){false}, out, err);
}

dr_status dr_spec_check(const dr_element *spec, const dr_element *element, dr_error *err) {
    dr_element *merged;
    DR_TRY(dr_combine_leaves((const dr_element *[]){spec, element}, 2, merge_leaves, &(bool){true}, &merged, err));
    dr_element_free(merged);
    return DR_OK;
}

/* Counts and copies the rows of arrays and ragged arrays, at any nesting. */
#include "tensor/slice.h"

#include "tensor/leaves.h"

static dr_status count_rows(const dr_element *element, int64_t *rows, dr_error *err) {
    if (!dr_is_leaf(element)) {
        if (element->part_count == 0) return dr_fail(err, DR_ERR_ARGUMENT, "%s has no rows", dr_describe(element).text);
        for (size_t i = 0; i < element->part_count; i++) DR_TRY(count_rows(element->parts[i], rows, err));
        return DR_OK;
    }
    if (element->kind == DR_ELEMENT_ARRAY && element->array.rank == 0)
        return dr_fail(err, DR_ERR_ARGUMENT, "a scalar cannot be cut into rows");
    int64_t length = dr_leaf_length(element);
    if (*rows >= 0 && length >= 0 && length != *rows)
        return dr_fail(err, DR_ERR_ARGUMENT, "one part has %" PRId64 " rows and another %" PRId64, *rows, length);
    *rows = DR_MAX(*rows, length);
    return DR_OK;
}

dr_status dr_row_count(const dr_element *element, int64_t *out, dr_error *err) {
    *out = -1;
    return count_rows(element, out, err);
}

static const void *row_data(const dr_array *array, int64_t index) {
    size_t row_bytes = array->count ? array->count / (size_t)array->shape[0] * dr_dtype_size(array->dtype) : 0;
    return (const uint8_t *)array->data + (size_t)index * row_bytes;
}

static dr_status copy_rows(const dr_element *leaf, int64_t start, int64_t stop, dr_element **out, dr_error *err) {
    if (leaf->kind == DR_ELEMENT_ARRAY) {
        dr_array part = leaf->array;
        part.shape[0] = stop - start;
        DR_TRY(dr_element_new_array(part.dtype, part.rank, part.shape, row_data(&leaf->array, start), out, err));
        (*out)->var_len = true;
        return DR_OK;
    }
    const int64_t *ends = leaf->parts[1]->array.data;
    dr_element *parts[2] = {0};
    DR_TRY(copy_rows(leaf->parts[1], start, stop + 1, &parts[1], err));
    for (int64_t i = 0; i <= stop - start; i++) ((int64_t *)parts[1]->array.data)[i] -= ends[start];
    dr_status st = copy_rows(leaf->parts[0], ends[start], ends[stop], &parts[0], err);
    if (st == DR_OK) return dr_element_wrap(DR_ELEMENT_RAGGED, NULL, parts, 2, out, err);
    dr_element_free(parts[1]);
    return st;
}

static dr_status row_of_leaf(void *context, const dr_element *const *leaves, size_t count, const dr_place *place,
                             dr_element **out, dr_error *err) {
    (void)count;
    (void)place;
    int64_t index = *(const int64_t *)context;
    const dr_array *array = dr_element_array(leaves[0]);
    if (array)
        return dr_element_new_array(array->dtype, array->rank - 1, array->shape + 1, row_data(array, index), out, err);
    const int64_t *ends = leaves[0]->parts[1]->array.data;
    return copy_rows(leaves[0]->parts[0], ends[index], ends[index + 1], out, err);
}

dr_status dr_row(const dr_element *element, int64_t index, dr_element **out, dr_error *err) {
    return dr_combine_leaves(&element, 1, row_of_leaf, &index, out, err);
}

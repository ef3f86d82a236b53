/* Stacks each leaf in one of three ways: dense, ragged or padded. */
#include "tensor/stack.h"

#include "tensor/dtype.h"
#include "tensor/leaves.h"

typedef struct {
    const dr_padding *padding;
    dr_pool *pool;
} stack_context;

/* Axes before `same_from` may differ in length. */
static dr_status check_alike(const dr_element *const *leaves, size_t count, size_t same_from, dr_error *err) {
    const dr_array *first = &leaves[0]->array;
    for (size_t i = 1; i < count; i++) {
        const dr_array *array = &leaves[i]->array;
        bool alike = leaves[i]->kind == leaves[0]->kind && array->dtype == first->dtype && array->rank == first->rank;
        bool same_type = alike;
        for (size_t axis = same_from; alike && axis < first->rank; axis++)
            alike = array->shape[axis] == first->shape[axis];
        if (!alike)
            return dr_fail(err, DR_ERR_ARGUMENT, "cannot batch %s (row 0) with %s (row %zu)%s",
                           dr_describe(leaves[0]).text, dr_describe(leaves[i]).text, i,
                           same_type ? "; padded_batch can" : "");
    }
    return DR_OK;
}

/* Stacked byte strings still point into the rows, so this gives the array its own copies. */
static dr_status copy_strings(dr_element **array, dr_error *err) {
    dr_element *views = *array;
    if (views->array.dtype != DR_BYTES) return DR_OK;
    dr_status st = dr_element_copy(views, array, err);
    dr_element_free(views);
    return st;
}

static dr_status join_arrays(const dr_element *const *leaves, size_t count, size_t rank, const int64_t *shape,
                             dr_pool *pool, dr_element **out, dr_error *err) {
    size_t item = dr_dtype_size(leaves[0]->array.dtype);
    DR_TRY(dr_array_alloc(leaves[0]->array.dtype, rank, shape, pool, out, err));
    uint8_t *to = (*out)->array.data;
    for (size_t i = 0; i < count; i++) {
        memcpy(to, leaves[i]->array.data, leaves[i]->array.count * item);
        to += leaves[i]->array.count * item;
    }
    return copy_strings(out, err);
}

static dr_status concatenate(const dr_element *const *leaves, size_t count, dr_pool *pool, dr_element **out,
                             dr_error *err);

/* Takes over `splits`. */
static dr_status make_ragged(const dr_element *const *values, size_t count, dr_element *splits, dr_pool *pool,
                             dr_element **out, dr_error *err) {
    dr_element *parts[] = {NULL, splits};
    dr_status st = concatenate(values, count, pool, &parts[0], err);
    if (st == DR_OK) return dr_element_wrap(DR_ELEMENT_RAGGED, NULL, parts, 2, out, err);
    dr_element_free(splits);
    return st;
}

static dr_status concatenate_ragged(const dr_element *const *leaves, size_t count, int64_t length, dr_pool *pool,
                                    dr_element **out, dr_error *err) {
    const dr_element **values = calloc(count, sizeof(dr_element *));
    if (!values) return dr_fail_nomem(err);
    dr_element *splits;
    dr_status st = dr_element_new_array(DR_INT64, 1, (int64_t[]){length + 1}, NULL, &splits, err);
    if (st == DR_OK) {
        int64_t *end = splits->array.data;
        for (size_t i = 0; i < count; i++) {
            const dr_array *own = &leaves[i]->parts[1]->array;
            int64_t start = *end;
            for (size_t k = 1; k < own->count; k++) *++end = start + ((const int64_t *)own->data)[k];
            values[i] = leaves[i]->parts[0];
        }
        st = make_ragged(values, count, splits, pool, out, err);
    }
    free(values);
    return st;
}

/* Along the first axis that the leaves have already. */
static dr_status concatenate(const dr_element *const *leaves, size_t count, dr_pool *pool, dr_element **out,
                             dr_error *err) {
    DR_TRY(check_alike(leaves, count, 1, err));
    dr_array joined = leaves[0]->array;
    joined.shape[0] = 0;
    for (size_t i = 0; i < count; i++) joined.shape[0] += dr_leaf_length(leaves[i]);
    if (leaves[0]->kind == DR_ELEMENT_RAGGED) return concatenate_ragged(leaves, count, joined.shape[0], pool, out, err);
    return join_arrays(leaves, count, joined.rank, joined.shape, pool, out, err);
}

static dr_status stack_ragged(const dr_element *const *leaves, size_t count, dr_pool *pool, dr_element **out,
                              dr_error *err) {
    dr_element *splits;
    DR_TRY(dr_element_new_array(DR_INT64, 1, (int64_t[]){(int64_t)count + 1}, NULL, &splits, err));
    int64_t *ends = splits->array.data;
    for (size_t i = 0; i < count; i++) ends[i + 1] = ends[i] + dr_leaf_length(leaves[i]);
    return make_ragged(leaves, count, splits, pool, out, err);
}

typedef union {
    uint8_t raw[sizeof(dr_bytes)];
    int64_t integer;
    float single;
    double real;
} scalar;

static bool holds_integer(dr_dtype dtype, int64_t value) {
    unsigned bits = 8 * (unsigned)dr_dtype_size(dtype);
    if (dtype == DR_BOOL) return value == 0 || value == 1;
    if (dtype >= DR_INT8 && dtype <= DR_INT64) return value >> (bits - 1) == 0 || value >> (bits - 1) == -1;
    if (dtype >= DR_UINT8 && dtype <= DR_UINT64) return value >= 0 && value >> (bits - 1) <= 1;
    return dtype == DR_FLOAT16 && value == 0;
}

/* An int64 or a float64 serves any type that can hold it, since those are what literals become. */
static dr_status padding_value(const dr_element *given, dr_dtype dtype, scalar *out, dr_error *err) {
    const dr_array *array = dr_element_array(given);
    if (!array || array->rank != 0 || !array->data)
        return dr_fail(err, DR_ERR_ARGUMENT, "the padding values hold no scalar for this part");
    memcpy(out->raw, array->data, dr_dtype_size(array->dtype));
    if (array->dtype == dtype || (array->dtype == DR_INT64 && holds_integer(dtype, out->integer))) return DR_OK;
    if ((array->dtype != DR_INT64 && array->dtype != DR_FLOAT64) || (dtype != DR_FLOAT32 && dtype != DR_FLOAT64))
        return dr_fail(err, DR_ERR_ARGUMENT, "cannot pad %s with this %s", dr_dtype_name(dtype),
                       dr_dtype_name(array->dtype));
    if (array->dtype == DR_INT64) out->real = (double)out->integer;
    if (dtype == DR_FLOAT32) out->single = (float)out->real;
    return DR_OK;
}

static dr_status padded_shape(const dr_element *const *leaves, size_t count, const dr_array *wanted, int64_t *shape,
                              dr_error *err) {
    for (size_t axis = 0; axis < leaves[0]->array.rank; axis++) {
        bool fixed = wanted && wanted->shape[axis] >= 0;
        shape[axis] = fixed ? wanted->shape[axis] : 0;
        for (size_t i = 0; i < count; i++) {
            if (fixed && leaves[i]->array.shape[axis] > shape[axis])
                return dr_fail(err, DR_ERR_CORRUPT, "%s (row %zu) is longer than the %" PRId64 " to pad to",
                               dr_describe(leaves[i]).text, i, shape[axis]);
            shape[axis] = DR_MAX(shape[axis], leaves[i]->array.shape[axis]);
        }
    }
    return DR_OK;
}

/* Copies an array that is not empty into the first corner of a larger one. */
static void copy_corner(uint8_t *to, const int64_t *to_shape, size_t to_bytes, const uint8_t *from,
                        const int64_t *from_shape, size_t from_bytes, size_t rank) {
    size_t to_step = rank ? to_bytes / (size_t)*to_shape : 0, from_step = rank ? from_bytes / (size_t)*from_shape : 0;
    if (to_step == from_step) {
        memcpy(to, from, from_bytes);
        return;
    }
    for (size_t i = 0; i < (size_t)*from_shape; i++)
        copy_corner(to + i * to_step, to_shape + 1, to_step, from + i * from_step, from_shape + 1, from_step, rank - 1);
}

static dr_status stack_padded(const stack_context *s, const dr_element *const *leaves, size_t count,
                              const dr_place *place, dr_element **out, dr_error *err) {
    const dr_array *first = &leaves[0]->array, *wanted = dr_element_array(dr_leaf_at(s->padding->shapes, place));
    int64_t shape[DR_MAX_RANK + 1] = {(int64_t)count};
    scalar value = {0};
    DR_TRY(check_alike(leaves, count, DR_MAX_RANK, err));
    if (s->padding->shapes && (!wanted || wanted->rank != first->rank))
        return dr_fail(err, DR_ERR_ARGUMENT, "the padded shapes hold none that suits %s", dr_describe(leaves[0]).text);
    if (s->padding->values) DR_TRY(padding_value(dr_leaf_at(s->padding->values, place), first->dtype, &value, err));
    DR_TRY(padded_shape(leaves, count, wanted, shape + 1, err));
    DR_TRY(dr_array_alloc(first->dtype, first->rank + 1, shape, s->pool, out, err));

    uint8_t *to = (*out)->array.data;
    size_t item = dr_dtype_size(first->dtype), bytes = (*out)->array.count * item, row_bytes = bytes / count;
    if (bytes) memcpy(to, value.raw, item);
    for (size_t filled = item; filled < bytes; filled *= 2) memcpy(to + filled, to, DR_MIN(filled, bytes - filled));
    for (size_t i = 0; i < count; i++) {
        const dr_array *row = &leaves[i]->array;
        if (row->count)
            copy_corner(to + i * row_bytes, shape + 1, row_bytes, row->data, row->shape, row->count * item, row->rank);
    }
    return copy_strings(out, err);
}

static dr_status stack_leaves(void *context, const dr_element *const *leaves, size_t count, const dr_place *place,
                              dr_element **out, dr_error *err) {
    const stack_context *s = context;
    const dr_element *first = leaves[0];
    if (first->kind == DR_ELEMENT_RAGGED || (first->var_len && !s->padding))
        return stack_ragged(leaves, count, s->pool, out, err);
    if (s->padding) return stack_padded(s, leaves, count, place, out, err);
    DR_TRY(check_alike(leaves, count, 0, err));
    int64_t shape[DR_MAX_RANK + 1] = {(int64_t)count};
    memcpy(shape + 1, first->array.shape, sizeof first->array.shape);
    return join_arrays(leaves, count, first->array.rank + 1, shape, s->pool, out, err);
}

dr_status dr_stack(dr_element *const *rows, size_t count, const dr_padding *padding, dr_pool *pool, dr_element **out,
                   dr_error *err) {
    stack_context context = {.padding = padding, .pool = pool};
    return dr_combine_leaves((const dr_element *const *)rows, count, stack_leaves, &context, out, err);
}

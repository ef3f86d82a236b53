/* Makes, copies and frees elements: reference-counted arrays, tuples, dicts and ragged arrays. */
#include "tensor/element.h"

#include <stdio.h>

#include "tensor/dtype.h"

/* Frameworks take an array without a copy only if it starts on a cache line. Small ones are not worth the gap. */
enum { ALIGNMENT = 64, ALIGN_FROM = 1024, POOL_FROM = 64 << 10 };

dr_element *dr_element_alloc(dr_element_kind kind, size_t extra, dr_pool *pool) {
    if (extra > SIZE_MAX / 4) return NULL;
    size_t gap = extra >= ALIGN_FROM ? ALIGNMENT - 1 : 0, size = sizeof(dr_element) + gap + extra;
    bool pooled = pool && size >= POOL_FROM;
    dr_element *element = pooled ? dr_pool_take(pool, size) : malloc(size);
    if (!element) return NULL;
    uint8_t *data = (uint8_t *)(element + 1);
    data += -(uintptr_t)data & gap;
    *element = (dr_element){.references = 1, .kind = kind, .pooled = pooled, .bytes = size, .array.data = data};
    return element;
}

static dr_status check_type(dr_dtype dtype, size_t rank, dr_error *err) {
    if (!dr_dtype_size(dtype)) return dr_fail(err, DR_ERR_ARGUMENT, "unknown dtype %d", (int)dtype);
    if (rank > DR_MAX_RANK) return dr_fail(err, DR_ERR_ARGUMENT, "an array has at most %d dimensions", DR_MAX_RANK);
    return DR_OK;
}

static dr_status measure(dr_dtype dtype, size_t rank, const int64_t *shape, size_t *bytes, dr_error *err) {
    DR_TRY(check_type(dtype, rank, err));
    if (dr_array_bytes(dtype, shape, rank, bytes)) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "no array can be %s", dr_describe_array(dtype, rank, shape).text);
}

static dr_status make_array(dr_dtype dtype, size_t rank, const int64_t *shape, size_t bytes, dr_pool *pool,
                            dr_element **out, dr_error *err) {
    dr_element *element = *out = dr_element_alloc(DR_ELEMENT_ARRAY, bytes, pool);
    if (!element) return dr_fail(err, DR_ERR_NOMEM, "no memory for %s", dr_describe_array(dtype, rank, shape).text);
    element->array.dtype = dtype;
    element->array.rank = rank;
    element->array.count = 1;
    for (size_t i = 0; i < rank; i++) {
        element->array.shape[i] = shape[i];
        element->array.count *= (size_t)shape[i];
    }
    return DR_OK;
}

dr_status dr_array_alloc(dr_dtype dtype, size_t rank, const int64_t *shape, dr_pool *pool, dr_element **out,
                         dr_error *err) {
    size_t bytes;
    *out = NULL;
    DR_TRY(measure(dtype, rank, shape, &bytes, err));
    return make_array(dtype, rank, shape, bytes, pool, out, err);
}

dr_status dr_element_new_array(dr_dtype dtype, size_t rank, const int64_t *shape, const void *values, dr_element **out,
                               dr_error *err) {
    size_t bytes, text_bytes = 0;
    *out = NULL;
    DR_TRY(measure(dtype, rank, shape, &bytes, err));
    const dr_bytes *strings = values;
    size_t string_count = dtype == DR_BYTES && values ? bytes / sizeof *strings : 0;
    for (size_t i = 0; i < string_count; i++) text_bytes += strings[i].size;
    DR_TRY(make_array(dtype, rank, shape, bytes + text_bytes, NULL, out, err));
    void *data = (*out)->array.data;
    if (!values)
        memset(data, 0, bytes);
    else if (dtype != DR_BYTES)
        memcpy(data, values, bytes);
    uint8_t *text = (uint8_t *)data + bytes;
    for (size_t i = 0; i < string_count; i++) {
        if (strings[i].size) memcpy(text, strings[i].data, strings[i].size);
        ((dr_bytes *)data)[i] = (dr_bytes){text, strings[i].size};
        text += strings[i].size;
    }
    return DR_OK;
}

dr_status dr_element_new_spec(dr_dtype dtype, size_t rank, const int64_t *shape, dr_element **out, dr_error *err) {
    *out = NULL;
    DR_TRY(check_type(dtype, rank, err));
    for (size_t i = 0; i < rank; i++)
        if (shape[i] < -1) return dr_fail(err, DR_ERR_ARGUMENT, "a length cannot be %" PRId64, shape[i]);
    DR_TRY(make_array(dtype, rank, shape, 0, NULL, out, err));
    (*out)->array.count = 0;
    (*out)->array.data = NULL;
    return DR_OK;
}

static void free_parts(dr_element *const *parts, size_t count) {
    for (size_t i = 0; i < count; i++) dr_element_free(parts[i]);
}

dr_status dr_element_wrap(dr_element_kind kind, const char *const *keys, dr_element *const *parts, size_t count,
                          dr_element **out, dr_error *err) {
    size_t extra = count * sizeof(void *) * 2;
    for (size_t i = 0; keys && i < count; i++) extra += strlen(keys[i]) + 1;
    dr_element *element = *out = dr_element_alloc(kind, extra, NULL);
    if (!element) {
        free_parts(parts, count);
        return dr_fail_nomem(err);
    }
    element->part_count = count;
    element->parts = element->array.data;
    for (size_t i = 0; i < count; i++) element->parts[i] = parts[i];
    if (kind == DR_ELEMENT_DICT) element->keys = (const char **)(element->parts + count);
    char *text = (char *)(element->parts + 2 * count);
    for (size_t i = 0; keys && element->keys && i < count; i++) {
        element->keys[i] = text;
        text = stpcpy(text, keys[i]) + 1;
    }
    return DR_OK;
}

dr_status dr_element_new_tuple(dr_element *const *parts, size_t count, dr_element **out, dr_error *err) {
    return dr_element_wrap(DR_ELEMENT_TUPLE, NULL, parts, count, out, err);
}

/* Up to this many keys, going through them is faster than making a table. */
enum { FEW_KEYS = 64 };

static void free_key_numbers(dr_names *numbers) {
    if (numbers) dr_names_free(numbers);
    free(numbers);
}

/* NULL for a small dict, and where a key repeats or memory runs out. Threads may share a dict. */
static const dr_names *key_numbers_of(const dr_element *dict) {
    dr_names *known = dict->key_numbers;
    if (known || dict->part_count <= FEW_KEYS) return known;
    dr_names *numbers = calloc(1, sizeof *numbers);
    bool is_good = numbers != NULL;
    for (size_t i = 0; is_good && i < dict->part_count; i++) {
        uint32_t number;
        is_good = dr_names_add(numbers, dict->keys[i], &number, NULL) == DR_OK && number == i;
    }
    if (is_good && atomic_compare_exchange_strong(&((dr_element *)dict)->key_numbers, &known, numbers)) return numbers;
    free_key_numbers(numbers);
    return known;
}

dr_status dr_element_new_dict(const char *const *keys, dr_element *const *parts, size_t count, dr_element **out,
                              dr_error *err) {
    DR_TRY(dr_element_wrap(DR_ELEMENT_DICT, keys, parts, count, out, err));
    if (key_numbers_of(*out)) return DR_OK;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < i; k++) {
            if (!dr_streq(keys[i], keys[k])) continue;
            dr_elements_free(out, 1);
            return dr_fail(err, DR_ERR_ARGUMENT, "the key '%s' is given twice", keys[i]);
        }
    return DR_OK;
}

static bool splits_fit(const dr_element *values, const dr_array *splits) {
    if (!dr_is_leaf(values) || (values->kind == DR_ELEMENT_ARRAY && values->array.rank == 0)) return false;
    if (!splits || splits->dtype != DR_INT64 || splits->rank != 1 || splits->shape[0] == 0) return false;
    const int64_t *ends = splits->data;
    if (!ends) return true;
    for (size_t i = 1; i < splits->count; i++)
        if (ends[i] < ends[i - 1]) return false;
    return ends[0] == 0 && ends[splits->count - 1] == dr_leaf_length(values);
}

dr_status dr_element_new_ragged(dr_element *values, dr_element *splits, dr_element **out, dr_error *err) {
    dr_element *parts[] = {values, splits};
    *out = NULL;
    if (splits_fit(values, dr_element_array(splits)))
        return dr_element_wrap(DR_ELEMENT_RAGGED, NULL, parts, 2, out, err);
    free_parts(parts, 2);
    return dr_fail(err, DR_ERR_ARGUMENT, "row splits must be int64, and rise from 0 to the number of values");
}

size_t dr_element_bytes(const dr_element *element) {
    size_t bytes = element->bytes;
    for (size_t i = 0; i < element->part_count; i++) bytes += dr_element_bytes(element->parts[i]);
    return bytes;
}

dr_status dr_element_copy(const dr_element *element, dr_element **out, dr_error *err) {
    const dr_array *array = dr_element_array(element);
    if (array) {
        DR_TRY(dr_element_new_array(array->dtype, array->rank, array->shape, array->data, out, err));
        (*out)->var_len = element->var_len;
        return DR_OK;
    }
    for (size_t i = 0; i < element->part_count; i++) dr_element_retain(element->parts[i]);
    dr_status st = dr_element_wrap(element->kind, element->keys, element->parts, element->part_count, out, err);
    for (size_t i = 0; st == DR_OK && i < element->part_count; i++) {
        st = dr_element_copy(element->parts[i], &(*out)->parts[i], err);
        dr_element_free(element->parts[i]);
    }
    if (st != DR_OK) dr_elements_free(out, 1);
    return st;
}

dr_element_kind dr_element_kind_of(const dr_element *element) { return element->kind; }

const dr_array *dr_element_array(const dr_element *element) {
    return element && element->kind == DR_ELEMENT_ARRAY ? &element->array : NULL;
}

size_t dr_element_part_count(const dr_element *element) { return element->part_count; }

dr_element *dr_element_part(const dr_element *element, size_t index) {
    return index < element->part_count ? element->parts[index] : NULL;
}

const char *dr_element_key(const dr_element *element, size_t index) {
    return element->keys && index < element->part_count ? element->keys[index] : NULL;
}

dr_element *dr_element_find(const dr_element *element, const char *key) {
    const dr_names *numbers = element->keys ? key_numbers_of(element) : NULL;
    uint32_t number;
    if (numbers) return dr_names_find(numbers, key, &number) ? element->parts[number] : NULL;
    for (size_t i = 0; element->keys && i < element->part_count; i++)
        if (dr_streq(element->keys[i], key)) return element->parts[i];
    return NULL;
}

dr_element *dr_element_retain(dr_element *element) {
    if (element) atomic_fetch_add_explicit(&element->references, 1, memory_order_relaxed);
    return element;
}

void dr_element_free(dr_element *element) {
    /* A sole owner, which is the usual case, needs no locked instruction. */
    if (!element || (atomic_load(&element->references) != 1 && atomic_fetch_sub(&element->references, 1) != 1)) return;
    free_parts(element->parts, element->part_count);
    if (element->keys) free_key_numbers(element->key_numbers);
    if (element->pooled)
        dr_pool_give(element);
    else
        free(element);
}

void *dr_element_allocation(const dr_element *element) { return element->pooled ? dr_pool_handle(element) : NULL; }

void dr_elements_free(dr_element **elements, size_t count) {
    free_parts(elements, count);
    for (size_t i = 0; i < count; i++) elements[i] = NULL;
}

dr_description dr_describe_array(dr_dtype dtype, size_t rank, const int64_t *shape) {
    dr_description out;
    int used = snprintf(out.text, sizeof out.text, "%s [", dr_dtype_name(dtype));
    for (size_t i = 0; i < rank; i++)
        used += snprintf(out.text + used, sizeof out.text - (size_t)used, "%s%" PRId64, i ? ", " : "", shape[i]);
    snprintf(out.text + used, sizeof out.text - (size_t)used, "]");
    return out;
}

dr_description dr_describe(const dr_element *element) {
    const dr_array *array = dr_element_array(element);
    if (array) return dr_describe_array(array->dtype, array->rank, array->shape);
    dr_description out = {.text = "a ragged array"};
    if (element->kind != DR_ELEMENT_RAGGED)
        snprintf(out.text, sizeof out.text, "a %s of %zu", element->keys ? "dict" : "tuple", element->part_count);
    return out;
}

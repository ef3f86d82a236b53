/* The layout of dr_element, and the calls on it that only the library uses. */
#pragma once

#include <stdatomic.h>

#include <detrec/element.h>

#include "base/names.h"
#include "tensor/pool.h"

/* One allocation, with its data or its parts behind it. */
struct dr_element {
    atomic_uint references;
    dr_element_kind kind;
    bool pooled;
    bool var_len;   /* An array whose first length varies, so that a batch of such is ragged. */
    bool is_record; /* Stands for a byte string inside a pipeline; see pipeline/records.h. */
    size_t bytes;   /* Of this allocation. */
    size_t part_count;
    dr_element **parts;
    const char **keys;               /* NULL unless it is a dict. */
    _Atomic(dr_names *) key_numbers; /* Of a large dict. Whoever first needs it makes it. */
    dr_array array;
};

/* An element with `extra` uninitialised bytes at array.data, or NULL. `pool` may be NULL. */
dr_element *dr_element_alloc(dr_element_kind kind, size_t extra, dr_pool *pool);
/* An array of numbers that are yet to be written. */
dr_status dr_array_alloc(dr_dtype dtype, size_t rank, const int64_t *shape, dr_pool *pool, dr_element **out,
                         dr_error *err);
/* A tuple, dict or ragged element, unchecked. Takes over the parts even when it fails. */
dr_status dr_element_wrap(dr_element_kind kind, const char *const *keys, dr_element *const *parts, size_t count,
                          dr_element **out, dr_error *err);
/* The memory that it takes up, parts included. */
size_t dr_element_bytes(const dr_element *element);
/* A deep copy. */
dr_status dr_element_copy(const dr_element *element, dr_element **out, dr_error *err);
/* Frees each of `count` elements, and leaves NULL in its place. */
void dr_elements_free(dr_element **elements, size_t count);

static inline dr_status dr_scalar_new(dr_dtype dtype, const void *value, dr_element **out, dr_error *err) {
    return dr_element_new_array(dtype, 0, NULL, value, out, err);
}
/* Arrays and ragged elements are the leaves of a structure. */
static inline bool dr_is_leaf(const dr_element *element) {
    return element->kind == DR_ELEMENT_ARRAY || element->kind == DR_ELEMENT_RAGGED;
}
/* The length of a leaf's first axis, which it must have. -1 in a spec where it varies. */
static inline int64_t dr_leaf_length(const dr_element *leaf) {
    return leaf->kind == DR_ELEMENT_ARRAY ? leaf->array.shape[0] : DR_MAX(leaf->parts[1]->array.shape[0] - 1, -1);
}

/* Such as "float32 [2, 3]", or "a tuple of 2". */
typedef struct dr_description {
    char text[200];
} dr_description;
dr_description dr_describe_array(dr_dtype dtype, size_t rank, const int64_t *shape);
dr_description dr_describe(const dr_element *element);

/* What flows through a pipeline: arrays, and tuples and dicts of them. */
#ifndef DETREC_ELEMENT_H
#define DETREC_ELEMENT_H

#include <detrec/core.h>

/* Elements count their references, and any thread may retain or free one. */
typedef struct dr_element dr_element;

typedef enum dr_element_kind {
    DR_ELEMENT_ARRAY = 0,
    DR_ELEMENT_TUPLE = 1,
    DR_ELEMENT_DICT = 2,
    /* Rows of differing lengths, in two parts: the values of all rows (an array, or ragged again), and int64 splits.
     * Row i is values[splits[i] : splits[i + 1]]. */
    DR_ELEMENT_RAGGED = 3,
} dr_element_kind;

typedef struct dr_array {
    dr_dtype dtype;
    size_t rank;
    int64_t shape[DR_MAX_RANK];
    size_t count; /* The product of the shape. */
    void *data;   /* Row-major and writable; dr_bytes for DR_BYTES. NULL in a spec. */
} dr_array;

/* On success the caller ends *out with dr_element_free(); on failure it is NULL. */

/* Copies `values`, byte strings included. NULL gives zeros, or empty strings. */
DR_API dr_status dr_element_new_array(dr_dtype dtype, size_t rank, const int64_t *shape, const void *values,
                                      dr_element **out, dr_error *err);
/* A spec is an element whose arrays have no data. In its shapes, -1 is a length that may vary. */
DR_API dr_status dr_element_new_spec(dr_dtype dtype, size_t rank, const int64_t *shape, dr_element **out,
                                     dr_error *err);
/* These three take over the caller's references to the parts, even when they fail. Keys are copied. */
DR_API dr_status dr_element_new_tuple(dr_element *const *parts, size_t count, dr_element **out, dr_error *err);
DR_API dr_status dr_element_new_dict(const char *const *keys, dr_element *const *parts, size_t count, dr_element **out,
                                     dr_error *err);
DR_API dr_status dr_element_new_ragged(dr_element *values, dr_element *splits, dr_element **out, dr_error *err);

/* What these hand out lives as long as the element. */
DR_API dr_element_kind dr_element_kind_of(const dr_element *element);
/* NULL unless the element is an array. */
DR_API const dr_array *dr_element_array(const dr_element *element);
DR_API size_t dr_element_part_count(const dr_element *element);
/* NULL when there is no such part or key. */
DR_API dr_element *dr_element_part(const dr_element *element, size_t index);
DR_API const char *dr_element_key(const dr_element *element, size_t index);
DR_API dr_element *dr_element_find(const dr_element *element, const char *key);

/* Adds a reference and returns its argument. Both accept NULL. */
DR_API dr_element *dr_element_retain(dr_element *element);
DR_API void dr_element_free(dr_element *element);

#endif

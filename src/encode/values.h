/* Reading an encoder's input, whatever type of number it holds. */
#pragma once

#include "tensor/element.h"

dr_status dr_expect_numbers(const dr_array *array, dr_error *err);
dr_status dr_expect_strings(const dr_array *array, dr_error *err);

/* The rest are for an array that holds numbers. */

static inline double dr_real_at(const dr_array *array, size_t index) {
    switch (array->dtype) {
    case DR_FLOAT32: return ((const float *)array->data)[index];
    case DR_FLOAT64: return ((const double *)array->data)[index];
    case DR_INT8: return ((const int8_t *)array->data)[index];
    case DR_INT16: return ((const int16_t *)array->data)[index];
    case DR_INT32: return ((const int32_t *)array->data)[index];
    case DR_INT64: return (double)((const int64_t *)array->data)[index];
    case DR_UINT16: return ((const uint16_t *)array->data)[index];
    case DR_UINT32: return ((const uint32_t *)array->data)[index];
    case DR_UINT64: return (double)((const uint64_t *)array->data)[index];
    default: return ((const uint8_t *)array->data)[index];
    }
}

/* A float is truncated, as Keras does it. NaN, and what an int64 cannot hold, are errors. */
dr_status dr_integer_at(const dr_array *array, size_t index, int64_t *out, dr_error *err);

/* An array of that shape, with one more axis of `length` at its end, and zeroed. */
dr_status dr_zeros_with_axis(dr_dtype dtype, size_t rank, const int64_t *shape, int64_t length, dr_element **out,
                             dr_error *err);

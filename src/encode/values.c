/* Checks the type of an encoder's input, reads integers from it, and allocates the output. */
#include "encode/values.h"

static dr_status fail_type(const dr_array *array, const char *wanted, dr_error *err) {
    return dr_fail(err, DR_ERR_ARGUMENT, "takes %s, not %s", wanted,
                   dr_describe_array(array->dtype, array->rank, array->shape).text);
}

dr_status dr_expect_numbers(const dr_array *array, dr_error *err) {
    if (array->dtype == DR_FLOAT16) return fail_type(array, "integers, float32 or float64", err);
    return array->dtype != DR_BYTES && array->data ? DR_OK : fail_type(array, "numbers", err);
}

dr_status dr_expect_strings(const dr_array *array, dr_error *err) {
    /* An empty list has no type of its own. */
    return array->data && (array->dtype == DR_BYTES || array->count == 0) ? DR_OK : fail_type(array, "strings", err);
}

dr_status dr_integer_at(const dr_array *array, size_t index, int64_t *out, dr_error *err) {
    bool is_wide = array->dtype == DR_INT64 || array->dtype == DR_UINT64;
    if (is_wide) *out = ((const int64_t *)array->data)[index];
    if (is_wide && (array->dtype == DR_INT64 || *out >= 0)) return DR_OK;
    double value = dr_real_at(array, index);
    if (!(value >= -0x1p63 && value < 0x1p63)) return dr_fail(err, DR_ERR_DATA, "%g is not an int64", value);
    *out = (int64_t)value;
    return DR_OK;
}

dr_status dr_zeros_with_axis(dr_dtype dtype, size_t rank, const int64_t *shape, int64_t length, dr_element **out,
                             dr_error *err) {
    int64_t longer[DR_MAX_RANK + 1];
    memcpy(longer, shape, rank * sizeof *shape);
    longer[rank] = length;
    return dr_element_new_array(dtype, rank + 1, longer, NULL, out, err);
}

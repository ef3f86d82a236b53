/* Views a feature as an array of its field's type and shape, and prints such a type. */
#include "inspect/feature_array.h"

#include "tensor/dtype.h"
#include "tensor/element.h"

dr_status dr_feature_array_of(const dr_feature *feature, const dr_field *field, dr_feature_array *out, dr_error *err) {
    *out = (dr_feature_array){.dtype = dr_feature_kind_dtype(feature->kind),
                              .rank = 1,
                              .count = feature->count,
                              .shape = {(int64_t)feature->count},
                              .data = feature->values};
    if (!field) return DR_OK;
    bool raw = dr_field_is_raw(field);
    bool fits = (feature->kind == field->stored || feature->kind == DR_FEATURE_NONE) && (!raw || feature->count == 1);
    size_t item_size = dr_dtype_size(field->dtype), wanted = 0;
    dr_bytes bytes = fits && raw ? *(const dr_bytes *)feature->values
                                 : (dr_bytes){.data = feature->values, .size = feature->count * item_size};
    *out = (dr_feature_array){
        .dtype = field->dtype, .rank = field->rank, .count = bytes.size / item_size, .data = bytes.data};
    int64_t known = 1;
    for (size_t i = 0; i < field->rank; i++) known *= llabs(field->shape[i]);
    int64_t varying = known ? (int64_t)out->count / known : 0;
    for (size_t i = 0; i < field->rank; i++) out->shape[i] = field->shape[i] >= 0 ? field->shape[i] : varying;
    if (fits && dr_array_bytes(out->dtype, out->shape, out->rank, &wanted) && wanted == bytes.size) return DR_OK;
    return dr_fail(err, DR_ERR_CORRUPT,
                   "the feature '%s' does not have the type and shape that the sidecar gives it, %s", field->name,
                   dr_describe_array(field->dtype, field->rank, field->shape).text);
}

void dr_buf_type(dr_buf *out, dr_dtype dtype, const int64_t *shape, size_t rank) {
    dr_buf_puts(out, dr_dtype_name(dtype));
    for (size_t i = 0; i < rank; i++) {
        dr_buf_puts(out, i ? ", " : "[");
        if (shape[i] < 0)
            dr_buf_puts(out, "?");
        else
            dr_buf_printf(out, "%" PRId64, shape[i]);
    }
    if (rank) dr_buf_puts(out, "]");
}

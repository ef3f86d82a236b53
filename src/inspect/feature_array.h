/* A record's feature as a typed array, for the commands that show records. */
#pragma once

#include "store/schema.h"

/* A feature as the array that it stands for. `data` need not be aligned. */
typedef struct dr_feature_array {
    dr_dtype dtype;
    size_t rank, count;
    int64_t shape[DR_MAX_RANK];
    const uint8_t *data;
} dr_feature_array;

/* Without a field the array is flat. DR_ERR_CORRUPT if the feature does not fit the field. */
dr_status dr_feature_array_of(const dr_feature *feature, const dr_field *field, dr_feature_array *out, dr_error *err);

/* Appends a type such as "float32[20, 5]". */
void dr_buf_type(dr_buf *out, dr_dtype dtype, const int64_t *shape, size_t rank);

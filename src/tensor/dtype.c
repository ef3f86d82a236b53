/* The table of dtypes, with each one's name and size. */
#include "tensor/dtype.h"

#include "base/common.h"

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {
    [DR_BYTES] = {"bytes", sizeof(dr_bytes)},
    [DR_BOOL] = {"bool", 1},
    [DR_INT8] = {"int8", 1},
    [DR_INT16] = {"int16", 2},
    [DR_INT32] = {"int32", 4},
    [DR_INT64] = {"int64", 8},
    [DR_UINT8] = {"uint8", 1},
    [DR_UINT16] = {"uint16", 2},
    [DR_UINT32] = {"uint32", 4},
    [DR_UINT64] = {"uint64", 8},
    [DR_FLOAT16] = {"float16", 2},
    [DR_FLOAT32] = {"float32", 4},
    [DR_FLOAT64] = {"float64", 8},
};

const char *dr_dtype_name(dr_dtype dtype) { return (size_t)dtype < DR_COUNT(dtypes) ? dtypes[dtype].name : NULL; }

size_t dr_dtype_size(dr_dtype dtype) { return (size_t)dtype < DR_COUNT(dtypes) ? dtypes[dtype].size : 0; }

bool dr_dtype_from_name(const char *name, dr_dtype *out) {
    for (size_t i = 0; i < DR_COUNT(dtypes); i++) {
        if (!dr_streq(name, dtypes[i].name)) continue;
        *out = (dr_dtype)i;
        return true;
    }
    return false;
}

bool dr_array_bytes(dr_dtype dtype, const int64_t *shape, size_t rank, size_t *out) {
    int64_t total = (int64_t)dr_dtype_size(dtype);
    for (size_t i = 0; i < rank; i++)
        if (shape[i] < 0 || __builtin_mul_overflow(total, shape[i], &total)) return false;
    *out = (size_t)total;
    return true;
}

/* Looks a dtype up by name, and computes an array's size without overflow. */
#pragma once

#include <detrec/core.h>

/* The reverse of dr_dtype_name(). */
bool dr_dtype_from_name(const char *name, dr_dtype *out);

/* The size of an array in bytes. False if a dimension is negative or the size overflows. */
bool dr_array_bytes(dr_dtype dtype, const int64_t *shape, size_t rank, size_t *out);

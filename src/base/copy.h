/* memcpy() into memory that is not in the cache and that this thread will not read, such as a row of a large batch. */
#pragma once

#include "base/common.h"
#include "base/cpu.h"

typedef void *(*dr_copy_fn)(void *to, const void *from, size_t size);
dr_copy_fn dr_copy_out_select(dr_cpu_features features);

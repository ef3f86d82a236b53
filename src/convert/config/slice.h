/* A Python-style slice, whose ends may be percentages: ":-500", "80%:", "::10". */
#pragma once

#include "base/common.h"

typedef struct dr_slice_end {
    bool given, percent;
    int64_t value; /* A percentage is in millionths of a percent, so that it rounds down exactly. */
} dr_slice_end;

/* Zeros take everything. */
typedef struct dr_slice {
    dr_slice_end start, stop;
    int64_t step;
} dr_slice;

bool dr_slice_parse(const char *text, dr_slice *out);
/* Moves the items in the slice to the front, and gives their number. */
size_t dr_slice_apply(const dr_slice *slice, uint32_t *items, size_t count);

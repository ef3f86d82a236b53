/* Reservoir sampling: a uniform sample of a stream of unknown length, in fixed memory. */
#pragma once

#include "base/random.h"

typedef struct dr_reservoir {
    size_t capacity;
    dr_random random;
    uint64_t seen;
} dr_reservoir;

/* Whether the next item joins the sample, and in which slot. */
static inline bool dr_reservoir_admits(dr_reservoir *reservoir, size_t *slot) {
    uint64_t seen = ++reservoir->seen;
    *slot = (size_t)(seen <= reservoir->capacity ? seen - 1 : dr_random_below(&reservoir->random, seen));
    return *slot < reservoir->capacity;
}

static inline size_t dr_reservoir_count(const dr_reservoir *reservoir) {
    return (size_t)DR_MIN(reservoir->seen, reservoir->capacity);
}

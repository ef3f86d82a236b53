/* SplitMix64. Stored data depends on its sequence, so that must never change. */
#pragma once

#include "base/common.h"

typedef struct dr_random {
    uint64_t state;
} dr_random;

/* Each (seed, stream) pair gives its own sequence. */
dr_random dr_random_make(uint64_t seed, uint64_t stream);
uint64_t dr_random_next(dr_random *random);
/* From 0 up to, but not including, `bound`. */
uint64_t dr_random_below(dr_random *random, uint64_t bound);
double dr_random_between(dr_random *random, double low, double high);
static inline bool dr_random_chance(dr_random *random, double chance) {
    return dr_random_between(random, 0, 1) < chance;
}
void dr_random_shuffle(dr_random *random, void *items, size_t count, size_t item_size);

/* A number that differs between calls, processes and machines. */
uint64_t dr_entropy(void);

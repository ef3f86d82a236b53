/* Sets of numbers that can be joined. Each is known by its least member. Start with parents[i] = i. */
#pragma once

#include "base/common.h"

static inline uint32_t dr_set_of(uint32_t *parents, uint32_t member) {
    for (; parents[member] != member; member = parents[member]) parents[member] = parents[parents[member]];
    return member;
}

static inline void dr_sets_join(uint32_t *parents, uint32_t first, uint32_t second) {
    uint32_t a = dr_set_of(parents, first), b = dr_set_of(parents, second);
    parents[DR_MAX(a, b)] = DR_MIN(a, b);
}

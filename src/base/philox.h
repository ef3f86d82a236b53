/* Philox 4x32-10, drawn from as TensorFlow does, so that seeded shuffles give its order. */
#pragma once

#include "base/common.h"

/* Start from {.key = k, .stream = s}. Setting `position` at the start jumps to that word. */
typedef struct dr_philox {
    uint64_t key, stream, position;
    uint32_t words[4];
    bool has_words;
} dr_philox;

uint32_t dr_philox_next(dr_philox *philox);

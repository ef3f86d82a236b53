/* 8-bit samples as the floats that a model is fed. */
#pragma once

#include "base/common.h"
#include "base/cpu.h"

/* out = in * step - shift, each rounded to float. Samples take the three entries in turn. */
typedef struct dr_sample_scale {
    float step[3], shift[3];
} dr_sample_scale;

/* To 0..1, or where it `is_signed` to -1..1, with the values of detlec's reader. */
dr_sample_scale dr_plain_scale(bool is_signed);

typedef void (*dr_to_float_fn)(const uint8_t *in, size_t count, const dr_sample_scale *scale, float *out);
/* `past_cache` is for output that would not stay in the cache anyway, and saves reading its old contents. */
dr_to_float_fn dr_to_float_select(dr_cpu_features features, bool past_cache);

/* 8-bit samples as the floats that a model is fed. */
#pragma once

#include "base/common.h"
#include "base/cpu.h"

/* out = in * (1 / 255), and where `is_signed`, that * 2 - 1: each step rounded to float, as detlec's reader has it. */
typedef void (*dr_to_float_fn)(const uint8_t *in, size_t count, bool is_signed, float *out);
/* `past_cache` is for output that would not stay in the cache anyway, and saves reading its old contents. */
dr_to_float_fn dr_to_float_select(dr_cpu_features features, bool past_cache);

/* (H, W, C) to (C, H, W), for `pixels` = H * W. */
void dr_to_planes(const uint8_t *in, size_t pixels, size_t channels, uint8_t *out);

/* Changes the order of an image's channels or pixels. */
#pragma once

#include "base/cpu.h"
#include "image/image.h"

/* Turns RGB into BGR, or back, in place. */
void dr_image_swap_red_blue(dr_image image, dr_cpu_features cpu);
/* Mirrors it from left to right. */
void dr_image_mirror(dr_image image);
/* (H, W, C) to (C, H, W), for a run of `count` pixels. The planes lie `plane_bytes` apart. */
void dr_to_planes(const uint8_t *in, size_t count, size_t channels, uint8_t *out, size_t plane_bytes,
                  dr_cpu_features cpu);

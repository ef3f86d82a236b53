/* Fills, mixes and blends the colours of an image, in place. */
#pragma once

#include "base/cpu.h"
#include "image/image.h"

typedef struct dr_colour {
    uint8_t channels[3];
} dr_colour;

/* A new channel is its row's sum of the three old ones and of 1, kept within 0..255. */
typedef struct dr_colour_mix {
    float rows[3][4];
} dr_colour_mix;

void dr_image_fill(dr_image image, dr_colour colour);
void dr_image_mix_colours(dr_image image, const dr_colour_mix *mix, dr_cpu_features cpu);
/* Gives `other`, which has the same size, this share of each pixel. */
void dr_image_blend(dr_image image, dr_image other, double share, dr_cpu_features cpu);

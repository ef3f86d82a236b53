/* Changes an image's hue, saturation and value, for colour augmentation. */
#pragma once

#include "base/cpu.h"
#include "image/image.h"

typedef struct dr_hsv_change {
    float hue;               /* Added, in turns from -1 to 1. */
    float saturation, value; /* Factors. What would pass the top of its range stops there. */
} dr_hsv_change;

/* In place, on RGB pixels. */
void dr_image_change_hsv(dr_image image, dr_hsv_change change, dr_cpu_features cpu);

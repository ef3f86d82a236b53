/* The order of a pixel's channels. */
#pragma once

#include "base/cpu.h"
#include "image/image.h"

/* Turns RGB into BGR, or back, in place. */
void dr_image_swap_red_blue(dr_image image, dr_cpu_features cpu);

/* Draws a picture that is turned, sheared or in perspective, with two taps an axis. */
#pragma once

#include "base/cpu.h"
#include "image/image.h"
#include "image/matrix.h"

/* `back` leads from `to` into `from`, which has less than 2 GiB. Only the pixels whose centres it takes into `shown`
 * are written. */
void dr_image_warp(dr_image from, dr_area shown, const dr_matrix *back, dr_image to, dr_cpu_features cpu);

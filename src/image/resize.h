/* Resizing that gives the bytes of OpenCV's cv::resize. `from` and `to` must not overlap. */
#pragma once

#include "base/cpu.h"
#include "image/image.h"

/* INTER_LINEAR: two taps an axis, with no antialiasing. */
dr_status dr_resize_linear(dr_image from, dr_image to, dr_cpu_features cpu, dr_buf *scratch, dr_error *err);
/* INTER_AREA: the mean of the pixels that each output pixel covers. */
dr_status dr_resize_area(dr_image from, dr_image to, dr_cpu_features cpu, dr_buf *scratch, dr_error *err);
/* What INTER_AREA does once either axis grows: two taps, weighted by overlap. */
dr_status dr_resize_area_growing(dr_image from, dr_image to, dr_cpu_features cpu, dr_buf *scratch, dr_error *err);

/* Source pixels per output pixel. The double division is OpenCV's, and its rounding shows in the result. */
static inline double dr_resize_scale(size_t from, size_t to) { return 1.0 / ((double)to / (double)from); }

/* Resampling along the axes. `from` and `to` must not overlap. */
#pragma once

#include "base/cpu.h"
#include "image/image.h"

/* The output's edge 0 lies at `start` in the source, and each next one a `step` further. A negative step mirrors. */
typedef struct dr_axis {
    double start, step;
} dr_axis;

typedef struct dr_axes {
    dr_axis down, across;
} dr_axes;

/* Source pixels per output pixel. The double division is OpenCV's, and its rounding shows in the result. */
static inline double dr_resize_scale(size_t from, size_t to) { return 1.0 / ((double)to / (double)from); }
/* Those that spread all of one image over the other. */
static inline dr_axes dr_whole_axes(dr_image from, dr_image to) {
    return (dr_axes){.down.step = dr_resize_scale(from.height, to.height),
                     .across.step = dr_resize_scale(from.width, to.width)};
}

/* Two taps an axis, with no antialiasing. */
dr_status dr_resample_linear(dr_image from, dr_image to, dr_axes axes, dr_cpu_features cpu, dr_buf *scratch,
                             dr_error *err);
/* Pillow's bilinear filter, to within one level. */
dr_status dr_resample_antialias(dr_image from, dr_image to, dr_axes axes, dr_cpu_features cpu, dr_buf *scratch,
                                dr_error *err);

/* ---- These give the bytes of OpenCV's cv::resize. */

/* INTER_LINEAR. */
static inline dr_status dr_resize_linear(dr_image from, dr_image to, dr_cpu_features cpu, dr_buf *scratch,
                                         dr_error *err) {
    return dr_resample_linear(from, to, dr_whole_axes(from, to), cpu, scratch, err);
}
/* INTER_AREA: the mean of the pixels that each output pixel covers. */
dr_status dr_resize_area(dr_image from, dr_image to, dr_cpu_features cpu, dr_buf *scratch, dr_error *err);
/* What INTER_AREA does once either axis grows: two taps, weighted by overlap. */
dr_status dr_resize_area_growing(dr_image from, dr_image to, dr_cpu_features cpu, dr_buf *scratch, dr_error *err);

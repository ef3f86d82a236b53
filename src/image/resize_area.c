/* Shrinks an image by area averaging, in floats. */
#include "image/resize.h"

#include <float.h>
#include <math.h>

/* Sums are kept as four floats a pixel (one unused), and added in OpenCV's order, since that decides the rounding. */
enum { LANES = 4 };

/* The source pixels under one output pixel: `count` of them from `first`, with their weights from `weights` on. */
typedef struct {
    size_t first, count;
    const float *weights;
} span;

typedef struct {
    /* Adds a source row, resized across and multiplied by `weight`, to the sums. */
    void (*add_row)(const uint8_t *row, const span *columns, size_t width, float weight, float *sums);
    void (*finish_row)(const float *sums, size_t width, float factor, float bias, uint8_t *out);
} kernels;

static void add_row_portable(const uint8_t *row, const span *columns, size_t width, float weight, float *sums) {
    for (size_t x = 0; x < width; x++) {
        for (size_t c = 0; c < 3; c++) {
            float sum = 0;
            for (size_t i = 0; i < columns[x].count; i++)
                sum += (float)row[(columns[x].first + i) * 3 + c] * columns[x].weights[i];
            sums[x * LANES + c] += sum * weight;
        }
    }
}

static void finish_row_portable(const float *sums, size_t width, float factor, float bias, uint8_t *out) {
    for (size_t x = 0; x < width; x++)
        for (size_t c = 0; c < 3; c++) *out++ = (uint8_t)lrintf(fminf(sums[x * LANES + c] * factor + bias, 255));
}

#if DR_ARCH_X86_64
#include <immintrin.h>

DR_TARGET_AVX2 static void add_row_avx2(const uint8_t *row, const span *columns, size_t width, float weight,
                                        float *sums) {
    for (size_t x = 0; x < width; x++, sums += LANES) {
        const span column = columns[x];
        __m128 sum = _mm_setzero_ps();
        for (size_t i = 0; i < column.count; i++) {
            __m128i pixel = _mm_cvtepu8_epi32(_mm_cvtsi32_si128((int)dr_load_le32(row + (column.first + i) * 3)));
            sum = _mm_add_ps(sum, _mm_mul_ps(_mm_cvtepi32_ps(pixel), _mm_set1_ps(column.weights[i])));
        }
        _mm_storeu_ps(sums, _mm_add_ps(_mm_loadu_ps(sums), _mm_mul_ps(sum, _mm_set1_ps(weight))));
    }
}

DR_TARGET_AVX2 static void finish_row_avx2(const float *sums, size_t width, float factor, float bias, uint8_t *out) {
    for (size_t x = 0; x < width; x++) {
        __m128 value = _mm_add_ps(_mm_mul_ps(_mm_loadu_ps(sums + x * LANES), _mm_set1_ps(factor)), _mm_set1_ps(bias));
        __m128i words = _mm_packs_epi32(_mm_cvtps_epi32(value), _mm_setzero_si128());
        int pixel = _mm_cvtsi128_si32(_mm_packus_epi16(words, words));
        memcpy(out + x * 3, &pixel, 3);
    }
}
#endif

/* Fills `to` spans, with fewer than from + 2 * to weights in all. With `plain_sums` every weight is 1. */
static void lay_spans(size_t from, size_t to, bool plain_sums, span *spans, float *weights) {
    const double least_overlap = 1e-3; /* OpenCV ignores a pixel that is covered less. */
    double scale = dr_resize_scale(from, to);
    for (size_t at = 0; at < to; at++) {
        double start = (double)at * scale, end = start + scale;
        double cell = plain_sums ? 1 : fmin(scale, (double)from - start);
        double whole_end = fmin(floor(end), (double)from - 1), whole_start = fmin(ceil(start), whole_end);
        bool has_head = whole_start - start > least_overlap;
        spans[at] = (span){.first = (size_t)whole_start - has_head, .weights = weights};
        if (has_head) *weights++ = (float)((whole_start - start) / cell);
        for (size_t i = (size_t)whole_start; i < (size_t)whole_end; i++) *weights++ = (float)(1 / cell);
        if (end - whole_end > least_overlap) *weights++ = (float)(fmin(fmin(end - whole_end, 1), cell) / cell);
        spans[at].count = (size_t)(weights - spans[at].weights);
    }
}

static bool is_whole(double scale) { return fabs(scale - rint(scale)) < DBL_EPSILON; }

dr_status dr_resize_area(dr_image from, dr_image to, dr_cpu_features cpu, dr_buf *scratch, dr_error *err) {
    if (to.height > from.height || to.width > from.width) return dr_resize_area_growing(from, to, cpu, scratch, err);
    size_t column_weights = from.width + 2 * to.width, row_weights = from.height + 2 * to.height;
    span *columns = dr_buf_reset(scratch, (to.width + to.height) * sizeof(span) +
                                              (to.width * LANES + column_weights + row_weights) * sizeof(float));
    if (!columns) return dr_fail_nomem(err);
    span *rows = columns + to.width;
    float *sums = (float *)(rows + to.height), *weights = sums + to.width * LANES;

    /* For whole factors OpenCV adds up first and scales once. For 2x2 it also rounds halves up, not to even. */
    double down = dr_resize_scale(from.height, to.height), across = dr_resize_scale(from.width, to.width);
    bool plain_sums = is_whole(down) && is_whole(across);
    float factor = plain_sums ? 1 / (float)(down * across) : 1, bias = down == 2 && across == 2 ? 0.125f : 0;
    lay_spans(from.width, to.width, plain_sums, columns, weights);
    lay_spans(from.height, to.height, plain_sums, rows, weights + column_weights);
    kernels run = {.add_row = DR_IF_AVX2(cpu, add_row_avx2, add_row_portable),
                   .finish_row = DR_IF_AVX2(cpu, finish_row_avx2, finish_row_portable)};
    for (size_t y = 0; y < to.height; y++) {
        memset(sums, 0, to.width * LANES * sizeof *sums);
        for (size_t i = 0; i < rows[y].count; i++)
            run.add_row(dr_image_row(from, rows[y].first + i), columns, to.width, rows[y].weights[i], sums);
        run.finish_row(sums, to.width, factor, bias, dr_image_row(to, y));
    }
    return DR_OK;
}

/* Resizes with two taps an axis, in OpenCV's fixed-point arithmetic. */
#include "image/resize.h"

#include <math.h>

#include "image/rgb_avx2.h"

/* Rows are first resized across, into four 16-bit lanes a pixel (one unused), then blended down. */
enum { ONE = 2048, LANES = 4, GROUP = 8 };

typedef struct {
    uint32_t *offsets; /* Of the left tap in a source row. The right one is the next pixel. */
    int16_t *weights;  /* Left and right. */
    size_t count;      /* A multiple of GROUP. */
} column_taps;

typedef struct {
    void (*across)(const uint8_t *row, const column_taps *taps, int16_t *out);
    void (*down)(const int16_t *upper, const int16_t *lower, const int16_t weights[2], uint8_t *out, size_t width);
} kernels;

static void across_portable(const uint8_t *row, const column_taps *taps, int16_t *out) {
    for (size_t x = 0; x < taps->count; x++) {
        const uint8_t *left = row + taps->offsets[x];
        for (size_t c = 0; c < 3; c++)
            out[x * LANES + c] =
                (int16_t)((left[c] * taps->weights[2 * x] + left[c + 3] * taps->weights[2 * x + 1]) >> 4);
    }
}

static void down_portable(const int16_t *upper, const int16_t *lower, const int16_t weights[2], uint8_t *out,
                          size_t width) {
    for (size_t x = 0; x < width; x++, upper += LANES, lower += LANES)
        for (size_t c = 0; c < 3; c++)
            *out++ = (uint8_t)((((weights[0] * upper[c]) >> 16) + ((weights[1] * lower[c]) >> 16) + 2) >> 2);
}

#if DR_ARCH_X86_64
DR_TARGET_AVX2 static void across_avx2(const uint8_t *row, const column_taps *taps, int16_t *out) {
    const column_taps t = *taps;
    __m256i sums[2];
    for (size_t x = 0; x < t.count; x += 4) {
        dr_weigh_pairs(dr_load_pairs(row, t.offsets + x), t.weights + 2 * x, sums);
        _mm256_storeu_si256((__m256i *)(out + x * LANES),
                            _mm256_packs_epi32(_mm256_srai_epi32(sums[0], 4), _mm256_srai_epi32(sums[1], 4)));
    }
}

DR_TARGET_AVX2 static inline __m256i blend(const int16_t *upper, const int16_t *lower, __m256i above, __m256i below) {
    __m256i sum = _mm256_add_epi16(_mm256_mulhi_epi16(_mm256_loadu_si256((const __m256i *)upper), above),
                                   _mm256_mulhi_epi16(_mm256_loadu_si256((const __m256i *)lower), below));
    return _mm256_srai_epi16(_mm256_add_epi16(sum, _mm256_set1_epi16(2)), 2);
}

DR_TARGET_AVX2 static void down_avx2(const int16_t *upper, const int16_t *lower, const int16_t weights[2], uint8_t *out,
                                     size_t width) {
    const __m256i above = _mm256_set1_epi16(weights[0]), below = _mm256_set1_epi16(weights[1]);
    for (; width >= GROUP; width -= GROUP, upper += GROUP * LANES, lower += GROUP * LANES, out += GROUP * 3)
        dr_store_wide_rgb(out, blend(upper, lower, above, below), blend(upper + 16, lower + 16, above, below));
    down_portable(upper, lower, weights, out, width);
}
#endif

/* Gives the first of the two source pixels for output pixel `at`, and the share of the second. `growth` is the output's
 * length over the source's. */
typedef int64_t (*tap_fn)(size_t at, dr_axis axis, double growth, float *share);

static int64_t tap_by_centre(size_t at, dr_axis axis, double growth, float *share) {
    (void)growth;
    float position = (float)(axis.start + ((double)at + 0.5) * axis.step - 0.5);
    *share = position - floorf(position);
    return (int64_t)floorf(position);
}

static int64_t tap_by_overlap(size_t at, dr_axis axis, double growth, float *share) {
    double first = floor((double)at * axis.step);
    float overlap = (float)((double)(at + 1) - (first + 1) * growth);
    *share = overlap <= 0 ? 0 : overlap - floorf(overlap);
    return (int64_t)first;
}

static void set_weights(float share, int16_t weights[2]) {
    weights[0] = (int16_t)lrintf((1 - share) * ONE);
    weights[1] = (int16_t)lrintf(share * ONE);
}

static size_t clamp_index(int64_t index, size_t count) { return index < 0 ? 0 : DR_MIN((size_t)index, count - 1); }

static dr_status resize(dr_image from, dr_image to, dr_axes axes, tap_fn tap, dr_cpu_features cpu, dr_buf *scratch,
                        dr_error *err) {
    size_t count = (to.width + GROUP - 1) / GROUP * GROUP;
    uint32_t *memory = dr_buf_reset(scratch, count * (sizeof(uint32_t) + (2 + 2 * LANES) * sizeof(int16_t)));
    if (!memory) return dr_fail_nomem(err);
    column_taps taps = {.offsets = memory, .weights = (int16_t *)(memory + count), .count = count};
    float share;
    for (size_t x = 0; x < count; x++) {
        int64_t left = tap(x, axes.across, (double)to.width / (double)from.width, &share);
        taps.offsets[x] = (uint32_t)clamp_index(left, from.width) * 3;
        set_weights(left < 0 || (size_t)left >= from.width - 1 ? 0 : share, taps.weights + 2 * x);
    }
    /* The two rows in use are neighbours, so a row's parity tells which buffer holds it. */
    int16_t *rows[2] = {taps.weights + 2 * count, taps.weights + (2 + LANES) * count};
    size_t held[2] = {SIZE_MAX, SIZE_MAX};
    kernels run = {.across = DR_IF_AVX2(cpu, across_avx2, across_portable),
                   .down = DR_IF_AVX2(cpu, down_avx2, down_portable)};
    for (size_t y = 0; y < to.height; y++) {
        int64_t top = tap(y, axes.down, (double)to.height / (double)from.height, &share);
        size_t needed[2] = {clamp_index(top, from.height), clamp_index(top + 1, from.height)};
        for (size_t i = 0; i < 2; i++) {
            if (held[needed[i] % 2] != needed[i]) run.across(dr_image_row(from, needed[i]), &taps, rows[needed[i] % 2]);
            held[needed[i] % 2] = needed[i];
        }
        int16_t weights[2];
        set_weights(share, weights);
        run.down(rows[needed[0] % 2], rows[needed[1] % 2], weights, dr_image_row(to, y), to.width);
    }
    return DR_OK;
}

dr_status dr_resample_linear(dr_image from, dr_image to, dr_axes axes, dr_cpu_features cpu, dr_buf *scratch,
                             dr_error *err) {
    return resize(from, to, axes, tap_by_centre, cpu, scratch, err);
}

dr_status dr_resize_area_growing(dr_image from, dr_image to, dr_cpu_features cpu, dr_buf *scratch, dr_error *err) {
    return resize(from, to, dr_whole_axes(from, to), tap_by_overlap, cpu, scratch, err);
}

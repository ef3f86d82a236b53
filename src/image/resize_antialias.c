/* Resizes with a triangle filter that widens as the picture shrinks. Each output row is blended down, and then across.
 */
#include "image/resize.h"

#include <math.h>

#include "image/rgb_avx2.h"

enum { BITS = 14, HALF = 1 << (BITS - 1), GROUP = 8, ROW_PIECE = 32 };

/* The taps of all output columns, as pairs of neighbours. */
typedef struct {
    uint32_t *offsets; /* Of each column's first tap in the blended row. */
    int16_t *weights;  /* [pairs][count][2] */
    size_t count;      /* A multiple of GROUP. */
    size_t pairs;
} column_taps;

/* Some rows of the source, from one column on. Their weights end with a zero. */
typedef struct {
    const uint8_t *first;
    size_t stride, count, bytes;
    const int16_t *weights;
} row_taps;

static void down_portable(const row_taps *rows, uint8_t *out) {
    for (size_t at = 0; at < rows->bytes; at++) {
        int32_t sum = HALF;
        for (size_t i = 0; i < rows->count; i++) sum += rows->first[i * rows->stride + at] * rows->weights[i];
        out[at] = (uint8_t)(sum >> BITS);
    }
}

static void across_from(const uint8_t *row, const column_taps *taps, size_t x, size_t width, uint8_t *out) {
    for (; x < width; x++)
        for (size_t c = 0; c < 3; c++) {
            int32_t sum = HALF;
            for (size_t i = 0; i < 2 * taps->pairs; i++)
                sum += row[taps->offsets[x] + 3 * i + c] * taps->weights[(i / 2 * taps->count + x) * 2 + i % 2];
            out[3 * x + c] = (uint8_t)(sum >> BITS);
        }
}

static void across_portable(const uint8_t *row, const column_taps *taps, size_t width, uint8_t *out) {
    across_from(row, taps, 0, width, out);
}

#if DR_ARCH_X86_64
DR_TARGET_AVX2 static inline __m256i narrow(__m256i first, __m256i second) {
    return _mm256_packs_epi32(_mm256_srai_epi32(first, BITS), _mm256_srai_epi32(second, BITS));
}

DR_TARGET_AVX2 static void down_avx2(const row_taps *rows, uint8_t *out) {
    const row_taps r = *rows;
    const __m256i zero = _mm256_setzero_si256(), half = _mm256_set1_epi32(HALF);
    for (size_t at = 0; at < r.bytes; at += ROW_PIECE) {
        __m256i sums[4] = {half, half, half, half};
        for (size_t i = 0; i < r.count; i += 2) {
            __m256i upper = _mm256_loadu_si256((const __m256i *)(r.first + i * r.stride + at));
            __m256i lower = _mm256_loadu_si256((const __m256i *)(r.first + DR_MIN(i + 1, r.count - 1) * r.stride + at));
            __m256i weights = _mm256_set1_epi32((int32_t)dr_load_le32((const uint8_t *)(r.weights + i)));
            __m256i halves[2] = {_mm256_unpacklo_epi8(upper, lower), _mm256_unpackhi_epi8(upper, lower)};
            for (size_t k = 0; k < 2; k++) {
                sums[2 * k] =
                    _mm256_add_epi32(sums[2 * k], _mm256_madd_epi16(_mm256_unpacklo_epi8(halves[k], zero), weights));
                sums[2 * k + 1] = _mm256_add_epi32(sums[2 * k + 1],
                                                   _mm256_madd_epi16(_mm256_unpackhi_epi8(halves[k], zero), weights));
            }
        }
        _mm256_storeu_si256((__m256i *)(out + at),
                            _mm256_packus_epi16(narrow(sums[0], sums[1]), narrow(sums[2], sums[3])));
    }
}

DR_TARGET_AVX2 static inline __m256i four_across(const uint8_t *row, const column_taps *taps, size_t x) {
    __m256i first = _mm256_set1_epi32(HALF), second = first, sums[2];
    for (size_t pair = 0; pair < taps->pairs; pair++) {
        dr_weigh_pairs(dr_load_pairs(row + 6 * pair, taps->offsets + x), taps->weights + (pair * taps->count + x) * 2,
                       sums);
        first = _mm256_add_epi32(first, sums[0]);
        second = _mm256_add_epi32(second, sums[1]);
    }
    return narrow(first, second);
}

DR_TARGET_AVX2 static void across_avx2(const uint8_t *row, const column_taps *taps, size_t width, uint8_t *out) {
    const column_taps t = *taps;
    size_t x = 0;
    for (; x + GROUP <= width; x += GROUP)
        dr_store_wide_rgb(out + 3 * x, four_across(row, &t, x), four_across(row, &t, x + 4));
    across_from(row, taps, x, width, out);
}
#endif

static double reach_of(dr_axis axis) { return fmax(fabs(axis.step), 1); }
static size_t most_taps(dr_axis axis) { return (size_t)ceil(2 * reach_of(axis)); }

/* Gives the number of taps for output pixel `at`. Their weights add up exactly, so that a flat picture stays flat. */
static size_t find_taps(dr_axis axis, size_t at, size_t length, size_t *first, int16_t *weights) {
    double reach = reach_of(axis), total = 0, so_far = 0;
    double centre = fmin(fmax(axis.start + ((double)at + 0.5) * axis.step, 0.5), (double)length - 0.5);
    *first = (size_t)fmax(centre - reach + 0.5, 0);
    size_t count = DR_MIN(DR_MIN((size_t)(centre + reach + 0.5), length) - *first, most_taps(axis));
    double distance = (double)*first + 0.5 - centre;
    for (size_t i = 0; i < count; i++) total += reach - fabs(distance + (double)i);
    for (size_t i = 0, given = 0; i < count; i++) {
        so_far += reach - fabs(distance + (double)i);
        weights[i] = (int16_t)((size_t)(so_far / total * (1 << BITS) + 0.5) - given);
        given += (size_t)weights[i];
    }
    weights[count] = 0;
    return count;
}

/* Gives the columns of the source that the taps reach. */
static dr_rect find_columns(dr_axis axis, size_t from, size_t to, column_taps *taps, int16_t *weights) {
    size_t left = from, right = 0, first;
    for (size_t x = 0; x < to; x++) {
        size_t count = find_taps(axis, x, from, &first, weights);
        for (size_t i = 0; i < 2 * taps->pairs; i++)
            taps->weights[(i / 2 * taps->count + x) * 2 + i % 2] = (int16_t)(i < count ? weights[i] : 0);
        taps->offsets[x] = (uint32_t)first * 3;
        left = DR_MIN(left, first);
        right = DR_MAX(right, first + count);
    }
    for (size_t x = 0; x < to; x++) taps->offsets[x] -= (uint32_t)left * 3;
    return (dr_rect){.left = left, .width = right - left};
}

dr_status dr_resample_antialias(dr_image from, dr_image to, dr_axes axes, dr_cpu_features cpu, dr_buf *scratch,
                                dr_error *err) {
    column_taps taps = {.count = (to.width + GROUP - 1) / GROUP * GROUP, .pairs = (most_taps(axes.across) + 1) / 2};
    size_t weight_count = DR_MAX(most_taps(axes.across), most_taps(axes.down)) + 1;
    size_t row_bytes = (from.width + 2 * taps.pairs) * 3;
    taps.offsets = dr_buf_reset(scratch, taps.count * sizeof(uint32_t) * (1 + taps.pairs) +
                                             weight_count * sizeof(int16_t) + row_bytes);
    if (!taps.offsets) return dr_fail_nomem(err);
    taps.weights = (int16_t *)(taps.offsets + taps.count);
    int16_t *weights = taps.weights + 2 * taps.pairs * taps.count;
    uint8_t *blended = (uint8_t *)(weights + weight_count);
    dr_rect columns = find_columns(axes.across, from.width, to.width, &taps, weights);

    row_taps rows = {.stride = from.stride, .bytes = columns.width * 3, .weights = weights};
    for (size_t y = 0, first; y < to.height; y++) {
        rows.count = find_taps(axes.down, y, from.height, &first, weights);
        rows.first = dr_image_row(from, first) + columns.left * 3;
        DR_IF_AVX2(cpu, down_avx2, down_portable)(&rows, blended);
        DR_IF_AVX2(cpu, across_avx2, across_portable)(blended, &taps, to.width, dr_image_row(to, y));
    }
    return DR_OK;
}

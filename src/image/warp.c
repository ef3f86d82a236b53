/* Finds the run of each row that shows the picture, and samples it. Both paths take the same steps. */
#include "image/warp.h"

#include <math.h>

#include "image/rgb_avx2.h"

/* A position has this many bits after the point. */
enum { BITS = 6, ONE = 1 << BITS, GROUP = 8 };

/* For output column c, the source's x, y and divisor are start + c * step. Positions count from a pixel's centre. */
typedef struct {
    dr_image from;
    float start[3], step[3], highest[2];
} source_line;

static int32_t position_of(const source_line *line, size_t axis, float column, float scale) {
    float position = (line->start[axis] + column * line->step[axis]) * scale;
    position = position > 0 ? position : 0;
    return (int32_t)lrintf(position < line->highest[axis] ? position : line->highest[axis]);
}

static void sample_portable(const source_line *line, size_t column, size_t end, uint8_t *row) {
    for (; column < end; column++) {
        float scale = ONE / (line->start[2] + (float)column * line->step[2]);
        int32_t x = position_of(line, 0, (float)column, scale), y = position_of(line, 1, (float)column, scale);
        int32_t right = x % ONE, down = y % ONE;
        const uint8_t *upper = dr_image_row(line->from, (size_t)(y / ONE)) + (size_t)(x / ONE) * 3;
        const uint8_t *lower = down ? upper + line->from.stride : upper;
        for (size_t c = 0; c < 3; c++) {
            int32_t above = upper[c] * (ONE - right) + upper[c + 3] * right;
            int32_t below = lower[c] * (ONE - right) + lower[c + 3] * right;
            int32_t value = above + (((below - above) * down + ONE / 2) >> BITS);
            row[3 * column + c] = (uint8_t)((value + ONE / 2) >> BITS);
        }
    }
}

#if DR_ARCH_X86_64
/* Where some pixels of a row come from. Working this out first lets the loads start early. */
enum { PIECE = 128 };
typedef struct {
    uint32_t upper[PIECE], lower[PIECE];
    uint32_t weights[PIECE]; /* Left and right as bytes, and then the lower row's in 15 bits. */
} piece_taps;

DR_TARGET_AVX2 static inline __m256 along(const source_line *line, size_t axis, __m256 columns) {
    return _mm256_add_ps(_mm256_set1_ps(line->start[axis]), _mm256_mul_ps(columns, _mm256_set1_ps(line->step[axis])));
}

DR_TARGET_AVX2 static inline __m256i positions_of(const source_line *line, size_t axis, __m256 columns, __m256 scale) {
    __m256 positions = _mm256_max_ps(_mm256_mul_ps(along(line, axis, columns), scale), _mm256_setzero_ps());
    return _mm256_cvtps_epi32(_mm256_min_ps(positions, _mm256_set1_ps(line->highest[axis])));
}

DR_TARGET_AVX2 static inline void find_taps(const source_line *line, size_t column, size_t count, piece_taps *taps) {
    const __m256i stride = _mm256_set1_epi32((int32_t)line->from.stride), fraction = _mm256_set1_epi32(ONE - 1);
    __m256 columns = _mm256_add_ps(_mm256_set1_ps((float)column), _mm256_setr_ps(0, 1, 2, 3, 4, 5, 6, 7));
    for (size_t i = 0; i < count; i += GROUP, columns = _mm256_add_ps(columns, _mm256_set1_ps(GROUP))) {
        __m256 scale = _mm256_div_ps(_mm256_set1_ps(ONE), along(line, 2, columns));
        __m256i x = positions_of(line, 0, columns, scale), y = positions_of(line, 1, columns, scale);
        __m256i right = _mm256_and_si256(x, fraction), down = _mm256_and_si256(y, fraction);
        __m256i upper = _mm256_add_epi32(_mm256_mullo_epi32(_mm256_srli_epi32(y, BITS), stride),
                                         _mm256_mullo_epi32(_mm256_srli_epi32(x, BITS), _mm256_set1_epi32(3)));
        __m256i across = _mm256_or_si256(_mm256_sub_epi32(_mm256_set1_epi32(ONE), right), _mm256_slli_epi32(right, 8));
        _mm256_storeu_si256((__m256i *)(taps->upper + i), upper);
        _mm256_storeu_si256((__m256i *)(taps->lower + i), _mm256_add_epi32(upper, _mm256_sign_epi32(stride, down)));
        _mm256_storeu_si256((__m256i *)(taps->weights + i),
                            _mm256_or_si256(across, _mm256_slli_epi32(down, 31 - BITS)));
    }
}

DR_TARGET_AVX2 static inline __m256i sample_four(const uint8_t *pixels, const piece_taps *taps, size_t i) {
    const __m256i by_channel =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 3, 1, 4, 2, 5, -1, -1, 8, 11, 9, 12, 10, 13, -1, -1));
    const __m256i low_halves =
        _mm256_setr_epi64x(0x0100010001000100, 0x0504050405040504, 0x0908090809080908, 0x0d0c0d0c0d0c0d0c);
    __m256i weights = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(taps->weights + i)));
    __m256i across = _mm256_shuffle_epi8(weights, low_halves);
    __m256i down = _mm256_shuffle_epi8(weights, _mm256_add_epi8(low_halves, _mm256_set1_epi8(2)));
    __m256i above =
        _mm256_maddubs_epi16(_mm256_shuffle_epi8(dr_load_pairs(pixels, taps->upper + i), by_channel), across);
    __m256i below =
        _mm256_maddubs_epi16(_mm256_shuffle_epi8(dr_load_pairs(pixels, taps->lower + i), by_channel), across);
    __m256i values = _mm256_add_epi16(above, _mm256_mulhrs_epi16(_mm256_sub_epi16(below, above), down));
    return _mm256_mulhrs_epi16(values, _mm256_set1_epi16(1 << (15 - BITS)));
}

DR_TARGET_AVX2 static void sample_avx2(const source_line *line, size_t column, size_t end, uint8_t *row) {
    const source_line own = *line;
    piece_taps taps;
    if (end - column < GROUP) sample_portable(line, column, end, row);
    for (size_t first = column; end - first >= GROUP && column < end;) {
        column = DR_MIN(column, end - GROUP); /* The last group may overlap the one before. */
        size_t count = DR_MIN((end - column) / GROUP * GROUP, PIECE);
        find_taps(&own, column, count, &taps);
        for (size_t i = 0; i < count; i += GROUP, column += GROUP)
            dr_store_wide_rgb(row + 3 * column, sample_four(own.from.pixels, &taps, i),
                              sample_four(own.from.pixels, &taps, i + 4));
    }
}
#endif

/* Narrows a run of columns to those where start + column * step is not negative. */
static void keep_where_positive(double start, double step, double run[2]) {
    if (step > 0) run[0] = fmax(run[0], ceil(-start / step));
    if (step < 0) run[1] = fmin(run[1], floor(-start / step) + 1);
    if (step == 0 && start < 0) run[1] = 0;
}

void dr_image_warp(dr_image from, dr_area shown, const dr_matrix *back, dr_image to, dr_cpu_features cpu) {
    const double lowest[2] = {shown.left, shown.top}, highest[2] = {shown.right, shown.bottom};
    const double step[3] = {back->rows[0][0], back->rows[1][0], back->rows[2][0]};
    source_line line = {.from = from, .highest = {(float)((from.width - 1) * ONE), (float)((from.height - 1) * ONE)}};
    for (size_t y = 0; y < to.height; y++) {
        double start[3], run[2] = {0, (double)to.width};
        for (size_t i = 0; i < 3; i++) start[i] = step[i] / 2 + back->rows[i][1] * ((double)y + 0.5) + back->rows[i][2];
        for (size_t axis = 0; axis < 2; axis++) {
            keep_where_positive(start[axis] - lowest[axis] * start[2], step[axis] - lowest[axis] * step[2], run);
            keep_where_positive(highest[axis] * start[2] - start[axis], highest[axis] * step[2] - step[axis], run);
            line.start[axis] = (float)(start[axis] - start[2] / 2);
            line.step[axis] = (float)(step[axis] - step[2] / 2);
        }
        line.start[2] = (float)start[2];
        line.step[2] = (float)step[2];
        if (run[0] < run[1])
            DR_IF_AVX2(cpu, sample_avx2, sample_portable)(&line, (size_t)run[0], (size_t)run[1], dr_image_row(to, y));
    }
}

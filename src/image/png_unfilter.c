/* PNG's row filters. The AVX2 code does what it can of a row, and the portable code the rest. */
#include "image/png.h"

enum { NONE, SUB, UP, AVERAGE, PAETH };

static int paeth_predictor(int left, int up, int corner) {
    int to_left = abs(up - corner), to_up = abs(left - corner), to_corner = abs(left + up - 2 * corner);
    int other = to_up <= to_corner ? up : corner;
    return to_left <= DR_MIN(to_up, to_corner) ? left : other;
}

static void unfilter_from(size_t i, int filter, uint8_t *row, const uint8_t *above, size_t size) {
    /* The first pixel has zeros to its left, which leaves Paeth with the byte above. */
    for (; i < 3; i++)
        if (filter != SUB) row[i] += filter == AVERAGE ? above[i] / 2 : above[i];
    if (filter == SUB)
        for (; i < size; i++) row[i] += row[i - 3];
    else if (filter == UP)
        for (; i < size; i++) row[i] += above[i];
    else if (filter == AVERAGE)
        for (; i < size; i++) row[i] += (row[i - 3] + above[i]) / 2;
    else
        for (; i < size; i++) row[i] += paeth_predictor(row[i - 3], above[i], above[i - 3]);
}

#if DR_ARCH_X86_64
#include <immintrin.h>

/* Each of these returns how many bytes it has done. */

DR_TARGET_AVX2 static size_t sub_avx2(uint8_t *row, size_t size) {
    /* A running sum over every third byte. Byte j of a block goes on from byte 13 + j % 3 of the block before. */
    const __m128i carry = _mm_setr_epi8(13, 14, 15, 13, 14, 15, 13, 14, 15, 13, 14, 15, 13, 14, 15, 13);
    __m128i previous = _mm_setzero_si128();
    size_t i = 0;
    for (; i + 16 <= size; i += 16) {
        __m128i sums = _mm_loadu_si128((const __m128i *)(row + i));
        sums = _mm_add_epi8(sums, _mm_slli_si128(sums, 3));
        sums = _mm_add_epi8(sums, _mm_slli_si128(sums, 6));
        sums = _mm_add_epi8(sums, _mm_slli_si128(sums, 12));
        previous = _mm_add_epi8(sums, _mm_shuffle_epi8(previous, carry));
        _mm_storeu_si128((__m128i *)(row + i), previous);
    }
    return i;
}

DR_TARGET_AVX2 static size_t up_avx2(uint8_t *row, const uint8_t *above, size_t size) {
    size_t i = 0;
    for (; i + 32 <= size; i += 32) {
        __m256i up = _mm256_loadu_si256((const __m256i *)(above + i));
        _mm256_storeu_si256((__m256i *)(row + i), _mm256_add_epi8(_mm256_loadu_si256((const __m256i *)(row + i)), up));
    }
    return i;
}

DR_TARGET_AVX2 static inline __m128i load_pixel(const uint8_t *pixel) {
    return _mm_cvtepu8_epi16(_mm_cvtsi32_si128((int)dr_load_le32(pixel)));
}

DR_TARGET_AVX2 static inline __m128i paeth_avx2(__m128i left, __m128i up, __m128i corner) {
    __m128i rise = _mm_sub_epi16(up, corner), run = _mm_sub_epi16(left, corner);
    __m128i to_left = _mm_abs_epi16(rise), to_up = _mm_abs_epi16(run);
    __m128i to_corner = _mm_abs_epi16(_mm_add_epi16(rise, run));
    __m128i other = _mm_blendv_epi8(up, corner, _mm_cmpgt_epi16(to_up, to_corner));
    return _mm_blendv_epi8(left, other, _mm_cmpgt_epi16(to_left, _mm_min_epi16(to_up, to_corner)));
}

/* These two filters need the finished pixel to the left, so only its three channels go side by side. */
DR_TARGET_AVX2 static size_t by_pixel_avx2(int filter, uint8_t *row, const uint8_t *above, size_t size) {
    __m128i left = _mm_setzero_si128(), corner = left;
    for (size_t i = 0; i < size; i += 3) {
        __m128i up = load_pixel(above + i);
        __m128i predicted = filter == PAETH ? paeth_avx2(left, up, corner) : _mm_srli_epi16(_mm_add_epi16(left, up), 1);
        left = _mm_add_epi8(load_pixel(row + i), predicted);
        corner = up;
        int pixel = _mm_cvtsi128_si32(_mm_packus_epi16(left, left));
        memcpy(row + i, &pixel, 3);
    }
    return size;
}

static size_t unfilter_avx2(int filter, uint8_t *row, const uint8_t *above, size_t size) {
    if (filter == SUB) return sub_avx2(row, size);
    return filter == UP ? up_avx2(row, above, size) : by_pixel_avx2(filter, row, above, size);
}
#endif

bool dr_png_unfilter(dr_cpu_features cpu, int filter, uint8_t *row, const uint8_t *above, size_t size) {
    if (filter == NONE) return true;
    if (filter > PAETH) return false;
    size_t done = DR_IF_AVX2(cpu, unfilter_avx2(filter, row, above, size), 0);
    unfilter_from(done, filter, row, above, size);
    return true;
}

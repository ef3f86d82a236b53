/* Loads and stores of RGB pixels that the AVX2 kernels share. */
#pragma once

#include "base/common.h"
#include "base/cpu.h"

#if DR_ARCH_X86_64
#include <immintrin.h>

/* Eight pixels, so that each half starts with four. It reads 28 bytes. */
DR_TARGET_AVX2 static inline __m256i dr_load_rgb(const uint8_t *pixels) {
    return _mm256_loadu2_m128i((const __m128i *)(pixels + 12), (const __m128i *)pixels);
}

/* One channel of those. */
DR_TARGET_AVX2 static inline __m256 dr_channel_of(__m256i bytes, int channel) {
    __m256i places = _mm256_add_epi32(_mm256_setr_epi32(0, 3, 6, 9, 0, 3, 6, 9), _mm256_set1_epi32(channel - 256));
    return _mm256_cvtepi32_ps(_mm256_shuffle_epi8(bytes, places));
}

/* Writes eight pixels of four bytes as pixels of three. */
DR_TARGET_AVX2 static inline void dr_store_rgb(uint8_t *pixels, __m256i padded) {
    const __m256i drop_fourth =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1));
    __m256i bytes = _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(padded, drop_fourth),
                                                _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 7, 7));
    _mm_storeu_si128((__m128i *)pixels, _mm256_castsi256_si128(bytes));
    _mm_storel_epi64((__m128i *)(pixels + 16), _mm256_extracti128_si256(bytes, 1));
}

/* For each of four byte offsets, the pixel there and the next one, in eight bytes. */
DR_TARGET_AVX2 static inline __m256i dr_load_pairs(const uint8_t *pixels, const uint32_t *offsets) {
    __m256i pairs[4];
    for (int i = 0; i < 4; i++) pairs[i] = _mm256_set1_epi64x((int64_t)dr_load_le64(pixels + offsets[i]));
    return _mm256_blend_epi32(_mm256_blend_epi32(pairs[0], pairs[1], 0x0c),
                              _mm256_blend_epi32(pairs[2], pairs[3], 0xc0), 0xf0);
}

/* The weighted sums of the first and of the second pair in each half, with 32 bits a channel. `weights` has two 16-bit
 * numbers for each of the four pairs. */
DR_TARGET_AVX2 static inline void dr_weigh_pairs(__m256i pairs, const int16_t *weights, __m256i sums[2]) {
    const __m256i first =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, -1, 3, -1, 1, -1, 4, -1, 2, -1, 5, -1, -1, -1, -1, -1));
    const __m256i second =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(8, -1, 11, -1, 9, -1, 12, -1, 10, -1, 13, -1, -1, -1, -1, -1));
    const __m256i even = _mm256_setr_epi32(0, 0, 0, 0, 2, 2, 2, 2), odd = _mm256_setr_epi32(1, 1, 1, 1, 3, 3, 3, 3);
    __m256i all = _mm256_castsi128_si256(_mm_loadu_si128((const __m128i *)weights));
    sums[0] = _mm256_madd_epi16(_mm256_shuffle_epi8(pairs, first), _mm256_permutevar8x32_epi32(all, even));
    sums[1] = _mm256_madd_epi16(_mm256_shuffle_epi8(pairs, second), _mm256_permutevar8x32_epi32(all, odd));
}

/* Writes eight pixels that come as two runs of four, with 16 bits a channel. */
DR_TARGET_AVX2 static inline void dr_store_wide_rgb(uint8_t *pixels, __m256i first, __m256i second) {
    /* Packing interleaves the halves. */
    dr_store_rgb(pixels, _mm256_permute4x64_epi64(_mm256_packus_epi16(first, second), 0xd8));
}
#endif

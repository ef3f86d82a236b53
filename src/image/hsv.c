/* All paths take the same steps in float, so they give the same bytes. Hue is counted in sixths of a turn. */
#include "image/hsv.h"

#include <math.h>

#include "image/rgb_avx2.h"

/* The hue offsets of red, green and blue in the closed formula from HSV to RGB. */
static const float phases[3] = {5, 3, 1};

static void change_portable(uint8_t *pixel, size_t count, dr_hsv_change change) {
    for (; count > 0; count--, pixel += 3) {
        float red = pixel[0], green = pixel[1], blue = pixel[2];
        float high = DR_MAX(DR_MAX(red, green), blue), chroma = high - DR_MIN(DR_MIN(red, green), blue);
        float hue = (red - green) / DR_MAX(chroma, 1) + 4;
        if (high == green) hue = (blue - red) / DR_MAX(chroma, 1) + 2;
        if (high == red) hue = (green - blue) / DR_MAX(chroma, 1);
        float value = DR_MIN(high * change.value, 255);
        float new_chroma = value * DR_MIN(chroma / DR_MAX(high, 1) * change.saturation, 1);
        for (size_t c = 0; c < 3; c++) {
            float k = hue + (change.hue * 6 + phases[c]);
            k -= floorf(k * (1.0f / 6)) * 6;
            float share = DR_MIN(k, 4 - k);
            pixel[c] = (uint8_t)(value - new_chroma * DR_MAX(DR_MIN(share, 1), 0) + 0.5f);
        }
    }
}

#if DR_ARCH_X86_64
#define ALL _mm256_set1_ps

DR_TARGET_AVX2 static inline __m256i to_channel(__m256 k, __m256 value, __m256 new_chroma) {
    k = _mm256_sub_ps(k, _mm256_mul_ps(_mm256_floor_ps(_mm256_mul_ps(k, ALL(1.0f / 6))), ALL(6)));
    __m256 share = _mm256_max_ps(_mm256_min_ps(_mm256_min_ps(k, _mm256_sub_ps(ALL(4), k)), ALL(1)), ALL(0));
    return _mm256_cvttps_epi32(_mm256_add_ps(_mm256_sub_ps(value, _mm256_mul_ps(new_chroma, share)), ALL(0.5f)));
}

DR_TARGET_AVX2 static void change_avx2(uint8_t *pixel, size_t count, dr_hsv_change change) {
    for (; count >= 8; count -= 8, pixel += 24) {
        __m256i bytes = dr_load_rgb(pixel);
        __m256 red = dr_channel_of(bytes, 0), green = dr_channel_of(bytes, 1), blue = dr_channel_of(bytes, 2);
        __m256 high = _mm256_max_ps(_mm256_max_ps(red, green), blue);
        __m256 chroma = _mm256_sub_ps(high, _mm256_min_ps(_mm256_min_ps(red, green), blue));
        __m256 is_red = _mm256_cmp_ps(high, red, _CMP_EQ_OQ), is_green = _mm256_cmp_ps(high, green, _CMP_EQ_OQ);
        __m256 difference =
            _mm256_blendv_ps(_mm256_blendv_ps(_mm256_sub_ps(red, green), _mm256_sub_ps(blue, red), is_green),
                             _mm256_sub_ps(green, blue), is_red);
        __m256 hue = _mm256_add_ps(_mm256_div_ps(difference, _mm256_max_ps(chroma, ALL(1))),
                                   _mm256_andnot_ps(is_red, _mm256_blendv_ps(ALL(4), ALL(2), is_green)));
        __m256 value = _mm256_min_ps(_mm256_mul_ps(high, ALL(change.value)), ALL(255));
        __m256 saturation = _mm256_mul_ps(_mm256_div_ps(chroma, _mm256_max_ps(high, ALL(1))), ALL(change.saturation));
        __m256 new_chroma = _mm256_mul_ps(value, _mm256_min_ps(saturation, ALL(1)));
        bytes = _mm256_setzero_si256();
        for (size_t c = 3; c-- > 0;)
            bytes = _mm256_or_si256(_mm256_slli_epi32(bytes, 8),
                                    to_channel(_mm256_add_ps(hue, ALL(change.hue * 6 + phases[c])), value, new_chroma));
        dr_store_rgb(pixel, bytes);
    }
    change_portable(pixel, count, change);
}

#define WIDE _mm512_set1_ps

DR_TARGET_AVX512 static inline __m512i to_wide_channel(__m512 k, __m512 value, __m512 new_chroma) {
    /* A whole number times six is exact, so fusing changes no bit. */
    k = _mm512_fnmadd_ps(_mm512_floor_ps(_mm512_mul_ps(k, WIDE(1.0f / 6))), WIDE(6), k);
    __m512 share = _mm512_max_ps(_mm512_min_ps(_mm512_min_ps(k, _mm512_sub_ps(WIDE(4), k)), WIDE(1)), WIDE(0));
    return _mm512_cvttps_epi32(_mm512_add_ps(_mm512_sub_ps(value, _mm512_mul_ps(new_chroma, share)), WIDE(0.5f)));
}

/* Two passes over a piece of the row keep each chain of steps short enough for the CPU to overlap several. */
DR_TARGET_AVX512 static void change_avx512(uint8_t *pixel, size_t count, dr_hsv_change change) {
    enum { GROUP = 16, GROUPS = 16 };
    const __mmask64 low_bytes = 0x1111111111111111;
    const __m512i reds = _mm512_setr_epi32(0, 3, 6, 9, 12, 15, 18, 21, 24, 27, 30, 33, 36, 39, 42, 45);
    uint8_t order[64];
    for (size_t i = 0; i < sizeof order; i++) order[i] = (uint8_t)(i / 3 * 4 + i % 3);
    const __m512i drop_fourth = _mm512_loadu_si512(order);
    __m512 hues[GROUPS], values[GROUPS], chromas[GROUPS];
    for (size_t piece; count > 0; count -= piece, pixel += 3 * piece) {
        piece = DR_MIN(count, GROUP * GROUPS);
        for (size_t i = 0; i * GROUP < piece; i++) {
            __mmask64 present = _bzhi_u64(UINT64_MAX, 3 * DR_MIN(piece - i * GROUP, GROUP));
            __m512i bytes = _mm512_maskz_loadu_epi8(present, pixel + 3 * GROUP * i);
            __m512 rgb[3];
            for (int c = 0; c < 3; c++)
                rgb[c] = _mm512_cvtepi32_ps(
                    _mm512_maskz_permutexvar_epi8(low_bytes, _mm512_add_epi32(reds, _mm512_set1_epi32(c)), bytes));
            __m512 red = rgb[0], green = rgb[1], blue = rgb[2], high = _mm512_max_ps(_mm512_max_ps(red, green), blue);
            __m512 chroma = _mm512_sub_ps(high, _mm512_min_ps(_mm512_min_ps(red, green), blue));
            __mmask16 is_red = _mm512_cmpeq_ps_mask(high, red), is_green = _mm512_cmpeq_ps_mask(high, green);
            __m512 difference = _mm512_mask_sub_ps(_mm512_sub_ps(red, green), is_green, blue, red);
            __m512 hue =
                _mm512_div_ps(_mm512_mask_sub_ps(difference, is_red, green, blue), _mm512_max_ps(chroma, WIDE(1)));
            hues[i] =
                _mm512_mask_add_ps(hue, _knot_mask16(is_red), hue, _mm512_mask_blend_ps(is_green, WIDE(4), WIDE(2)));
            values[i] = _mm512_min_ps(_mm512_mul_ps(high, WIDE(change.value)), WIDE(255));
            __m512 saturation =
                _mm512_mul_ps(_mm512_div_ps(chroma, _mm512_max_ps(high, WIDE(1))), WIDE(change.saturation));
            chromas[i] = _mm512_mul_ps(values[i], _mm512_min_ps(saturation, WIDE(1)));
        }
        for (size_t i = 0; i * GROUP < piece; i++) {
            __m512i bytes = _mm512_setzero_si512();
            for (size_t c = 3; c-- > 0;) {
                __m512 k = _mm512_add_ps(hues[i], WIDE(change.hue * 6 + phases[c]));
                bytes = _mm512_or_si512(_mm512_slli_epi32(bytes, 8), to_wide_channel(k, values[i], chromas[i]));
            }
            __mmask64 present = _bzhi_u64(UINT64_MAX, 3 * DR_MIN(piece - i * GROUP, GROUP));
            _mm512_mask_storeu_epi8(pixel + 3 * GROUP * i, present, _mm512_permutexvar_epi8(drop_fourth, bytes));
        }
    }
}
#endif

void dr_image_change_hsv(dr_image image, dr_hsv_change change, dr_cpu_features cpu) {
    void (*change_row)(uint8_t *, size_t, dr_hsv_change) = DR_IF_AVX2(cpu, change_avx2, change_portable);
#if DR_ARCH_X86_64
    if (cpu.avx512) change_row = change_avx512;
#endif
    for (size_t y = 0; y < image.height; y++) change_row(dr_image_row(image, y), image.width, change);
}

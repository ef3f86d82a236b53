/* Both paths take the same steps in float, so they give the same bytes. Hue is counted in sixths of a turn. */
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
#endif

void dr_image_change_hsv(dr_image image, dr_hsv_change change, dr_cpu_features cpu) {
    void (*change_row)(uint8_t *, size_t, dr_hsv_change) = DR_IF_AVX2(cpu, change_avx2, change_portable);
    for (size_t y = 0; y < image.height; y++) change_row(dr_image_row(image, y), image.width, change);
}

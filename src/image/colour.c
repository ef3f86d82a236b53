/* Each portable loop takes the same steps as its AVX2 twin. */
#include "image/colour.h"

#include <math.h>

#include "image/rgb_avx2.h"

enum { BLEND_BITS = 15 };

void dr_image_fill(dr_image image, dr_colour colour) {
    if (image.height == 0) return;
    for (size_t x = 0; x < image.width; x++) memcpy(image.pixels + 3 * x, colour.channels, 3);
    for (size_t y = 1; y < image.height; y++) memcpy(dr_image_row(image, y), image.pixels, image.width * 3);
}

static void mix_portable(uint8_t *pixel, size_t count, const dr_colour_mix *mix) {
    for (; count > 0; count--, pixel += 3) {
        float red = pixel[0], green = pixel[1], blue = pixel[2];
        for (size_t c = 0; c < 3; c++) {
            const float *row = mix->rows[c];
            float value = (red * row[0] + green * row[1]) + (blue * row[2] + row[3]);
            pixel[c] = (uint8_t)lrintf(DR_MIN(DR_MAX(value, 0), 255));
        }
    }
}

static void blend_portable(uint8_t *bytes, const uint8_t *other, size_t count, int16_t share) {
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)(bytes[i] + (((other[i] - bytes[i]) * share + (1 << (BLEND_BITS - 1))) >> BLEND_BITS));
}

#if DR_ARCH_X86_64
DR_TARGET_AVX2 static inline __m256i mix_channel(const __m256 old[3], const float row[4]) {
    __m256 first =
        _mm256_add_ps(_mm256_mul_ps(old[0], _mm256_set1_ps(row[0])), _mm256_mul_ps(old[1], _mm256_set1_ps(row[1])));
    __m256 second = _mm256_add_ps(_mm256_mul_ps(old[2], _mm256_set1_ps(row[2])), _mm256_set1_ps(row[3]));
    return _mm256_cvtps_epi32(_mm256_add_ps(first, second));
}

DR_TARGET_AVX2 static void mix_avx2(uint8_t *pixel, size_t count, const dr_colour_mix *mix) {
    const __m256i by_pixel =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
    const dr_colour_mix own = *mix;
    for (; count >= 8; count -= 8, pixel += 24) {
        __m256i bytes = dr_load_rgb(pixel);
        __m256 old[3] = {dr_channel_of(bytes, 0), dr_channel_of(bytes, 1), dr_channel_of(bytes, 2)};
        __m256i blue = mix_channel(old, own.rows[2]);
        bytes = _mm256_packus_epi16(_mm256_packs_epi32(mix_channel(old, own.rows[0]), mix_channel(old, own.rows[1])),
                                    _mm256_packs_epi32(blue, blue));
        dr_store_rgb(pixel, _mm256_shuffle_epi8(bytes, by_pixel));
    }
    mix_portable(pixel, count, mix);
}

DR_TARGET_AVX2 static inline __m256i blend_wide(__m256i own, __m256i other, int16_t share) {
    return _mm256_add_epi16(own, _mm256_mulhrs_epi16(_mm256_sub_epi16(other, own), _mm256_set1_epi16(share)));
}

DR_TARGET_AVX2 static void blend_avx2(uint8_t *bytes, const uint8_t *other, size_t count, int16_t share) {
    const __m256i zero = _mm256_setzero_si256();
    for (; count >= 32; count -= 32, bytes += 32, other += 32) {
        __m256i a = _mm256_loadu_si256((const __m256i *)bytes), b = _mm256_loadu_si256((const __m256i *)other);
        __m256i low = blend_wide(_mm256_unpacklo_epi8(a, zero), _mm256_unpacklo_epi8(b, zero), share);
        __m256i high = blend_wide(_mm256_unpackhi_epi8(a, zero), _mm256_unpackhi_epi8(b, zero), share);
        _mm256_storeu_si256((__m256i *)bytes, _mm256_packus_epi16(low, high));
    }
    blend_portable(bytes, other, count, share);
}
#endif

void dr_image_mix_colours(dr_image image, const dr_colour_mix *mix, dr_cpu_features cpu) {
    for (size_t y = 0; y < image.height; y++)
        DR_IF_AVX2(cpu, mix_avx2, mix_portable)(dr_image_row(image, y), image.width, mix);
}

void dr_image_blend(dr_image image, dr_image other, double share, dr_cpu_features cpu) {
    int16_t fixed = (int16_t)fmin(round(share * (1 << BLEND_BITS)), INT16_MAX);
    for (size_t y = 0; y < image.height; y++) {
        uint8_t *row = dr_image_row(image, y);
        DR_IF_AVX2(cpu, blend_avx2, blend_portable)(row, dr_image_row(other, y), image.width * 3, fixed);
    }
}

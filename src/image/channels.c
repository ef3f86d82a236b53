/* Reorders the bytes of a row, with shuffles where there is AVX2. */
#include "image/channels.h"

static void swap_portable(uint8_t *row, size_t width) {
    for (; width > 0; width--, row += 3) {
        uint8_t first = row[0];
        row[0] = row[2];
        row[2] = first;
    }
}

static void split_portable(const uint8_t *restrict in, size_t count, uint8_t *restrict out, size_t plane_bytes) {
    /* Spelt out, so that the compiler makes vector code of it. */
    for (size_t i = 0; i < count; i++) {
        out[i] = in[3 * i];
        out[plane_bytes + i] = in[3 * i + 1];
        out[2 * plane_bytes + i] = in[3 * i + 2];
    }
}

#if DR_ARCH_X86_64
#include <immintrin.h>

DR_TARGET_AVX2 static void swap_avx2(uint8_t *row, size_t width) {
    /* Five pixels a step; the sixteenth byte stays. Loading ahead of the store that it overlaps avoids a stall. */
    const __m128i order = _mm_setr_epi8(2, 1, 0, 5, 4, 3, 8, 7, 6, 11, 10, 9, 14, 13, 12, 15);
    for (__m128i next = _mm_loadu_si128((const __m128i *)row); width > 5; width -= 5, row += 15) {
        __m128i swapped = _mm_shuffle_epi8(next, order);
        next = _mm_loadu_si128((const __m128i *)(row + 15));
        _mm_storeu_si128((__m128i *)row, swapped);
    }
    swap_portable(row, width);
}

DR_TARGET_AVX2 static void split_avx2(const uint8_t *in, size_t count, uint8_t *out, size_t plane_bytes) {
    /* Of three runs of 16 bytes, a channel has each place in exactly one. So two blends collect it, and a shuffle
     * sorts. */
    const __m256i thirds = _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0));
    const __m256i order =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 3, 6, 9, 12, 15, 2, 5, 8, 11, 14, 1, 4, 7, 10, 13));
    for (; count >= 32; count -= 32, in += 96, out += 32) {
        __m256i runs[3];
        for (size_t k = 0; k < 3; k++)
            runs[k] = _mm256_loadu2_m128i((const __m128i *)in + 3 + k, (const __m128i *)in + k);
        for (size_t c = 0; c < 3; c++) {
            __m256i plane = runs[0];
            for (size_t k = 1; k < 3; k++)
                plane = _mm256_blendv_epi8(plane, runs[k],
                                           _mm256_cmpeq_epi8(thirds, _mm256_set1_epi8((char)((c + 3 - k) % 3))));
            plane = _mm256_shuffle_epi8(plane, _mm256_add_epi8(order, _mm256_set1_epi8((char)c)));
            _mm256_storeu_si256((__m256i *)(out + c * plane_bytes), plane);
        }
    }
    split_portable(in, count, out, plane_bytes);
}
#endif

void dr_image_swap_red_blue(dr_image image, dr_cpu_features cpu) {
    void (*swap)(uint8_t *, size_t) = DR_IF_AVX2(cpu, swap_avx2, swap_portable);
    for (size_t y = 0; y < image.height; y++) swap(dr_image_row(image, y), image.width);
}

void dr_image_mirror(dr_image image) {
    for (size_t y = 0; y < image.height; y++)
        for (uint8_t *left = dr_image_row(image, y), *right = left + (image.width - 1) * 3; left < right;
             left += 3, right -= 3) {
            uint8_t kept[3];
            memcpy(kept, left, 3);
            memcpy(left, right, 3);
            memcpy(right, kept, 3);
        }
}

void dr_to_planes(const uint8_t *in, size_t count, size_t channels, uint8_t *out, size_t plane_bytes,
                  dr_cpu_features cpu) {
    if (channels == 3) {
        DR_IF_AVX2(cpu, split_avx2, split_portable)(in, count, out, plane_bytes);
        return;
    }
    for (size_t channel = 0; channel < channels; channel++)
        for (size_t i = 0; i < count; i++) out[channel * plane_bytes + i] = in[i * channels + channel];
}

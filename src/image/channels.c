/* Swaps red and blue row by row, with a byte shuffle where there is AVX2. */
#include "image/channels.h"

static void swap_portable(uint8_t *row, size_t width) {
    for (; width > 0; width--, row += 3) {
        uint8_t first = row[0];
        row[0] = row[2];
        row[2] = first;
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
#endif

void dr_image_swap_red_blue(dr_image image, dr_cpu_features cpu) {
    void (*swap)(uint8_t *, size_t) = DR_IF_AVX2(cpu, swap_avx2, swap_portable);
    for (size_t y = 0; y < image.height; y++) swap(dr_image_row(image, y), image.width);
}

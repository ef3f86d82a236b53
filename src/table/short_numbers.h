/* Parses numbers of up to eight bytes (a minus, digits and a decimal mark) four at a time, with AVX2. The scalar
 * version is in plain_row.c. */
#pragma once

#include "base/common.h"
#include "base/cpu.h"

enum { DR_FIELD_GROUP = 16 };

typedef struct dr_field_group {
    uint64_t heads[DR_FIELD_GROUP], sizes[DR_FIELD_GROUP]; /* A head is the eight bytes from a field's start. */
    double values[DR_FIELD_GROUP];
    unsigned parsed, whole; /* A bit for each field that has a value, and for each of those without a mark. */
} dr_field_group;

#if DR_ARCH_X86_64
#include <immintrin.h>

DR_TARGET_AVX2 static inline __m256i dr_each_word(int64_t value) { return _mm256_set1_epi64x(value); }

/* Each word holds eight digits, the highest in its first byte. */
DR_TARGET_AVX2 static inline __m256d dr_value_of_digits(__m256i digits) {
    __m256i pairs = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
    __m256i fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
    __m256i all = _mm256_mul_epu32(fours, dr_each_word(10000)) + _mm256_srli_epi64(fours, 32);
    __m256d offset = _mm256_set1_pd(0x1p52); /* Its last bit is worth 1. */
    return _mm256_or_pd(_mm256_castsi256_pd(all), offset) - offset;
}

DR_TARGET_AVX2 static inline __m256d dr_power_of_ten(__m256i places) {
    __m256i packed = _mm256_permutevar8x32_epi32(places, _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0));
    __m256 powers = _mm256_permutevar8x32_ps(_mm256_setr_ps(1, 1e1f, 1e2f, 1e3f, 1e4f, 1e5f, 1e6f, 1e7f), packed);
    return _mm256_cvtps_pd(_mm256_castps256_ps128(powers));
}

/* The fields up to the next multiple of four must be set too. A comparison gives -1 for true. */
DR_TARGET_AVX2 static inline void dr_parse_short_numbers(dr_field_group *group, size_t count, uint8_t decimal) {
    const __m256i zero = _mm256_setzero_si256(), first_byte = dr_each_word(0xff);
    for (size_t i = 0; i < count; i += 4) {
        __m256i text = _mm256_loadu_si256((const __m256i *)&group->heads[i]);
        __m256i size = _mm256_loadu_si256((const __m256i *)&group->sizes[i]);
        __m256i negative = (text & first_byte) == dr_each_word('-');
        /* The field goes to the top of its word, and zeros lead it. The minus becomes one more of them. */
        __m256i digits = (text ^ _mm256_set1_epi8('0')) & ~(negative & first_byte);
        digits = _mm256_sllv_epi64(digits, dr_each_word(64) - _mm256_slli_epi64(size, 3));
        __m256i marks = _mm256_cmpeq_epi8(digits, _mm256_set1_epi8((char)(decimal ^ '0'))), no_mark = marks == zero;
        __m256i through_mark = _mm256_slli_epi64(marks ^ _mm256_sub_epi64(marks, dr_each_word(1)), 7) | first_byte;
        __m256i places = _mm256_sad_epu8(~through_mark & _mm256_set1_epi8(1), zero);
        digits = _mm256_blendv_epi8(digits, _mm256_slli_epi64(digits, 8), through_mark & ~no_mark);
        __m256i parsed = (_mm256_subs_epu8(digits, _mm256_set1_epi8(9)) == zero) & (size < dr_each_word(9)) &
                         (size + negative + ~no_mark > zero);
        __m256d sign = _mm256_castsi256_pd(_mm256_slli_epi64(negative, 63));
        _mm256_storeu_pd(&group->values[i], _mm256_or_pd(dr_value_of_digits(digits) / dr_power_of_ten(places), sign));
        group->parsed |= (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(parsed)) << i;
        group->whole |= (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(parsed & no_mark)) << i;
    }
}
#endif

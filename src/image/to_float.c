/* Converts bytes to floats, with aligned or non-temporal stores. */
#include "image/to_float.h"

dr_sample_scale dr_plain_scale(bool is_signed) {
    /* Doubling is exact, so it can be folded into the step without changing a bit. */
    float step = (is_signed ? 2.0f : 1.0f) * (1.0f / 255), shift = is_signed;
    return (dr_sample_scale){.step = {step, step, step}, .shift = {shift, shift, shift}};
}

static void convert_range(const uint8_t *in, size_t first, size_t end, const dr_sample_scale *scale, float *out) {
    for (size_t i = first; i < end; i++) out[i] = (float)in[i] * scale->step[i % 3] - scale->shift[i % 3];
}

static void to_float_portable(const uint8_t *in, size_t count, const dr_sample_scale *scale, float *out) {
    /* Whole runs of a fixed length, so that the compiler makes vector code of them. */
    enum { RUN = 48 };
    float steps[RUN], shifts[RUN];
    for (size_t k = 0; k < RUN; k++) {
        steps[k] = scale->step[k % 3];
        shifts[k] = scale->shift[k % 3];
    }
    for (size_t i = 0; i + RUN <= count; i += RUN)
        for (size_t k = 0; k < RUN; k++) out[i + k] = (float)in[i + k] * steps[k] - shifts[k];
    convert_range(in, count - count % RUN, count, scale, out);
}

#if DR_ARCH_X86_64
#include <immintrin.h>

/* The entries for eight samples from `first` on. */
DR_TARGET_AVX2 static inline __m256 in_turn(const float entries[3], size_t first) {
    float a = entries[first % 3], b = entries[(first + 1) % 3], c = entries[(first + 2) % 3];
    return _mm256_setr_ps(a, b, c, a, b, c, a, b);
}

/* From the entries for three runs of eight samples to those that come two runs later. */
DR_TARGET_AVX2 static inline void move_on(__m256 entries[3]) {
    __m256 third = entries[2];
    entries[2] = entries[1];
    entries[1] = entries[0];
    entries[0] = third;
}

DR_TARGET_AVX2 static inline void convert_avx2(const uint8_t *in, size_t count, const dr_sample_scale *scale,
                                               float *out, bool past_cache) {
    size_t i = DR_MIN(count, (-(uintptr_t)out & 63) / sizeof *out);
    __m256 steps[3], shifts[3];
    for (size_t k = 0; k < 3; k++) {
        steps[k] = in_turn(scale->step, i + 8 * k);
        shifts[k] = in_turn(scale->shift, i + 8 * k);
    }
    convert_range(in, 0, i, scale, out);
    /* Whole cache lines only, since one that is written both ways is slow. */
    for (; i + 16 <= count; i += 16) {
        for (size_t k = 0; k < 2; k++) {
            __m256 samples =
                _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)(in + i + 8 * k))));
            __m256 values = _mm256_sub_ps(_mm256_mul_ps(samples, steps[k]), shifts[k]);
            if (past_cache)
                _mm256_stream_ps(out + i + 8 * k, values);
            else
                _mm256_store_ps(out + i + 8 * k, values);
        }
        move_on(steps);
        move_on(shifts);
    }
    convert_range(in, i, count, scale, out);
}

DR_TARGET_AVX2 static void to_float_avx2(const uint8_t *in, size_t count, const dr_sample_scale *scale, float *out) {
    convert_avx2(in, count, scale, out, false);
}

DR_TARGET_AVX2 static void to_float_streaming(const uint8_t *in, size_t count, const dr_sample_scale *scale,
                                              float *out) {
    convert_avx2(in, count, scale, out, true);
    _mm_sfence();
}
#endif

dr_to_float_fn dr_to_float_select(dr_cpu_features features, bool past_cache) {
    if (past_cache) return DR_IF_AVX2(features, to_float_streaming, to_float_portable);
    return DR_IF_AVX2(features, to_float_avx2, to_float_portable);
}

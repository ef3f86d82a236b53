/* Converts bytes to floats, with aligned or non-temporal stores, and splits pixels into planes. */
#include "image/to_float.h"

static const float STEP = 1.0f / 255;

/* Doubling is exact, so it can be folded into the step without changing a bit. */
static void to_float_portable(const uint8_t *in, size_t count, bool is_signed, float *out) {
    float step = is_signed ? 2 * STEP : STEP, shift = is_signed ? 1 : 0;
    for (size_t i = 0; i < count; i++) out[i] = (float)in[i] * step - shift;
}

#if DR_ARCH_X86_64
#include <immintrin.h>

DR_TARGET_AVX2 static inline void convert_avx2(const uint8_t *in, size_t count, bool is_signed, float *out,
                                               bool past_cache) {
    __m256 step = _mm256_set1_ps(is_signed ? 2 * STEP : STEP), shift = _mm256_set1_ps(is_signed ? 1 : 0);
    size_t i = DR_MIN(count, (-(uintptr_t)out & 63) / sizeof *out);
    to_float_portable(in, i, is_signed, out);
    for (; i + 8 <= count; i += 8) {
        __m256 samples = _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)(in + i))));
        __m256 values = _mm256_sub_ps(_mm256_mul_ps(samples, step), shift);
        if (past_cache)
            _mm256_stream_ps(out + i, values);
        else
            _mm256_store_ps(out + i, values);
    }
    to_float_portable(in + i, count - i, is_signed, out + i);
}

DR_TARGET_AVX2 static void to_float_avx2(const uint8_t *in, size_t count, bool is_signed, float *out) {
    convert_avx2(in, count, is_signed, out, false);
}

DR_TARGET_AVX2 static void to_float_streaming(const uint8_t *in, size_t count, bool is_signed, float *out) {
    convert_avx2(in, count, is_signed, out, true);
    _mm_sfence();
}
#endif

dr_to_float_fn dr_to_float_select(dr_cpu_features features, bool past_cache) {
    if (past_cache) return DR_IF_AVX2(features, to_float_streaming, to_float_portable);
    return DR_IF_AVX2(features, to_float_avx2, to_float_portable);
}

void dr_to_planes(const uint8_t *restrict in, size_t pixels, size_t channels, uint8_t *restrict out) {
    if (channels == 3) {
        /* Spelt out, so that the compiler makes vector code of it. */
        for (size_t i = 0; i < pixels; i++) {
            out[i] = in[3 * i];
            out[pixels + i] = in[3 * i + 1];
            out[2 * pixels + i] = in[3 * i + 2];
        }
        return;
    }
    for (size_t channel = 0; channel < channels; channel++)
        for (size_t i = 0; i < pixels; i++) out[channel * pixels + i] = in[i * channels + channel];
}

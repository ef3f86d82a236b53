/* Large copies use non-temporal stores, which bypass the cache and so need not read the old contents first. */
#include "base/copy.h"

#if DR_ARCH_X86_64
#include <immintrin.h>

enum { CACHE_LINE = 64, STREAM_FROM = 8 << 10 };

DR_TARGET_AVX2 static void *copy_streaming(void *to, const void *from, size_t size) {
    if (size < STREAM_FROM) return memcpy(to, from, size);
    uint8_t *out = to;
    const uint8_t *in = from;
    size_t at = -(uintptr_t)out % CACHE_LINE;
    memcpy(out, in, at);
    for (; at + sizeof(__m256i) <= size; at += sizeof(__m256i))
        _mm256_stream_si256((__m256i *)(out + at), _mm256_loadu_si256((const __m256i *)(in + at)));
    _mm_sfence();
    memcpy(out + at, in + at, size - at);
    return to;
}
#endif

dr_copy_fn dr_copy_out_select(dr_cpu_features features) { return DR_IF_AVX2(features, copy_streaming, memcpy); }

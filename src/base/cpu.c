/* Detects the CPU's features at run time. */
#include "base/cpu.h"

#include "base/common.h"

dr_cpu_features dr_cpu_detect(void) {
    dr_cpu_features features = {0};
    const char *simd = getenv("DETREC_SIMD");
    if (simd && dr_streq(simd, "0")) return features;
#if DR_ARCH_X86_64
    features.avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
    features.avx512 = features.avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi");
#endif
    return features;
}

/* What this CPU can do. Callers keep the answer, so tests can mask it to reach the portable paths. */
#pragma once

#include <stdbool.h>

#if defined(__x86_64__)
#define DR_ARCH_X86_64 1
#define DR_TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2")))
#define DR_TARGET_AVX512 __attribute__((target("avx512f,avx512bw,avx512vbmi,bmi2")))
/* Chooses between two versions of a function or a call. The first is compiled only on x86-64. */
#define DR_IF_AVX2(features, avx2_version, portable_version) ((features).avx2 ? (avx2_version) : (portable_version))
#else
#define DR_ARCH_X86_64 0
#define DR_IF_AVX2(features, avx2_version, portable_version) ((void)(features), (portable_version))
#endif

typedef struct dr_cpu_features {
    bool avx2;   /* With BMI1 and BMI2. */
    bool avx512; /* With BW and VBMI, which also leaves out the early CPUs that slow down for it. */
} dr_cpu_features;

/* DETREC_SIMD=0 in the environment switches every feature off. */
dr_cpu_features dr_cpu_detect(void);

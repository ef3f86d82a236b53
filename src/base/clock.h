/* The time, for pauses and time-outs. */
#pragma once

#include <time.h>

static inline double dr_monotonic_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

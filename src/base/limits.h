/* Bounds that are checked before allocating, so that a small hostile file cannot ask for much memory. */
#ifndef DR_BASE_LIMITS_H
#define DR_BASE_LIMITS_H

#include <stdint.h>

typedef struct dr_limits {
    int64_t record_bytes;
    int64_t image_pixels;
    int64_t boxes; /* In one frame. */
    int64_t line_bytes;
    int64_t depth; /* Nesting in JSON, YAML and XML. */
} dr_limits;

#define DR_DEFAULT_LIMITS ((dr_limits){1 << 30, 1 << 28, 100000, 64 << 20, 128})

#endif

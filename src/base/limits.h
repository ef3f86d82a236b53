/* Bounds that are checked before allocating, so that a small hostile file cannot ask for much memory. */
#pragma once

#include "base/common.h"

typedef struct dr_limits {
    int64_t record_bytes;
    int64_t image_pixels;
    int64_t mask_pixels; /* Of all the masks of one frame. */
    int64_t boxes;       /* In one frame. */
    int64_t line_bytes;  /* Of a line of text, or one value in JSON, YAML or XML. */
    int64_t depth;       /* Nesting in JSON, YAML, XML and label maps. */
} dr_limits;

#define DR_DEFAULT_LIMITS                                                                                              \
    ((dr_limits){.record_bytes = 1 << 30,                                                                              \
                 .image_pixels = 1 << 28,                                                                              \
                 .mask_pixels = (int64_t)1 << 32,                                                                      \
                 .boxes = 100000,                                                                                      \
                 .line_bytes = 64 << 20,                                                                               \
                 .depth = 128})

/* The ends of messages, which take the limit as their argument. */
#define DR_TOO_LONG "longer than the limit of %" PRId64 " bytes (limits.line_bytes)"
#define DR_TOO_DEEP "nested deeper than the limit of %" PRId64 " (limits.depth)"
#define DR_TOO_MANY_BOXES "more boxes in one frame than the limit of %" PRId64 " (limits.boxes)"

/* No deflate stream gives more bytes than this for each of its own. */
#define DR_DEFLATE_BEST_RATIO 1032

/* Decoders and resizing take memory for a few rows or columns before they have read any pixel. */
#define DR_MOST_SIDE 1000000

/* A class name is written again with every box and every note, so a long one would blow a small file up. */
#define DR_MOST_NAME_BYTES 1000
#define DR_NAME_TOO_LONG "the class name is longer than 1000 bytes"

/* The size of a file that is parsed whole and has no reason to be large: one frame's labels, YAML, or a label map. In
 * these a value can span lines, so only a bound on the file keeps an endless one out of memory. */
static inline uint64_t dr_document_bytes(const dr_limits *limits) {
    enum { ROOM_AROUND_A_VALUE = 1 << 20 };
    return (uint64_t)DR_MIN(DR_MAX(limits->line_bytes, DR_DEFAULT_LIMITS.line_bytes) + ROOM_AROUND_A_VALUE, INT32_MAX);
}

/* Small helpers that nearly every file needs. */
#pragma once

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <detrec/core.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "detrec stores arrays as they lie in memory, which must be little-endian"
#endif

#define DR_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define DR_MIN(a, b) ((a) < (b) ? (a) : (b))
#define DR_MAX(a, b) ((a) > (b) ? (a) : (b))
#define DR_COMPARE(a, b) (((a) > (b)) - ((a) < (b))) /* -1, 0 or 1, as qsort() wants. */
#define DR_PRINTF(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))

/* Returns from the calling function unless the call gives DR_OK. For code that holds nothing to release. */
#define DR_TRY(call)                                                                                                   \
    do {                                                                                                               \
        dr_status try_status = (call);                                                                                 \
        if (try_status != DR_OK) return try_status;                                                                    \
    } while (0)

static inline bool dr_streq(const char *a, const char *b) { return strcmp(a, b) == 0; }
static inline dr_bytes dr_bytes_of(const char *text) { return (dr_bytes){(const uint8_t *)text, strlen(text)}; }
static inline dr_bytes dr_bytes_after(dr_bytes bytes, size_t n) { return (dr_bytes){bytes.data + n, bytes.size - n}; }
static inline bool dr_bytes_equal(dr_bytes a, dr_bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}
static inline bool dr_bytes_start_with(dr_bytes bytes, const char *prefix) {
    return bytes.size >= strlen(prefix) && memcmp(bytes.data, prefix, strlen(prefix)) == 0;
}

static inline uint32_t dr_load_le32(const uint8_t *p) {
    uint32_t value;
    memcpy(&value, p, sizeof value);
    return value;
}
static inline uint64_t dr_load_le64(const uint8_t *p) {
    uint64_t value;
    memcpy(&value, p, sizeof value);
    return value;
}
static inline uint32_t dr_load_be32(const uint8_t *p) { return __builtin_bswap32(dr_load_le32(p)); }
static inline void dr_store_le32(uint8_t *p, uint32_t value) { memcpy(p, &value, sizeof value); }
static inline void dr_store_le64(uint8_t *p, uint64_t value) { memcpy(p, &value, sizeof value); }

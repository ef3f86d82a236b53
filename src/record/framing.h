/* One record: u64 length, u32 masked CRC of the length, the payload, u32 masked CRC of the payload. */
#pragma once

#include <detrec/example.h>

#include "base/buffer.h"
#include "base/cpu.h"

enum { DR_RECORD_HEADER = 12, DR_RECORD_FOOTER = 4, DR_RECORD_OVERHEAD = DR_RECORD_HEADER + DR_RECORD_FOOTER };

/* CRC-32C. Start from 0, or go on from an earlier result. */
uint32_t dr_crc32c(uint32_t crc, const void *data, size_t size);
/* The same function, but quicker for the few bytes of a header or a small payload. */
typedef uint32_t (*dr_crc_fn)(uint32_t crc, const void *data, size_t size);
dr_crc_fn dr_crc32c_select(dr_cpu_features features);
static inline uint32_t dr_crc_mask(uint32_t crc) { return (crc >> 15 | crc << 17) + 0xa282ead8u; }

void dr_record_header(uint64_t payload_size, uint8_t header[DR_RECORD_HEADER]);
void dr_record_footer(dr_bytes payload, uint8_t footer[DR_RECORD_FOOTER]);
static inline bool dr_header_intact(dr_crc_fn crc, const uint8_t header[DR_RECORD_HEADER]) {
    return dr_load_le32(header + 8) == dr_crc_mask(crc(0, header, 8));
}
static inline bool dr_record_header_valid(const uint8_t header[DR_RECORD_HEADER]) {
    return dr_header_intact(dr_crc32c, header);
}
/* Checks a payload against the footer that follows it in memory. */
dr_status dr_payload_check(dr_crc_fn crc, const uint8_t *payload, size_t size, dr_error *err);

/* Replaces the contents of `out` with a whole record that holds an Example. */
dr_status dr_record_of_example(const dr_feature *features, size_t count, dr_buf *out, dr_error *err);

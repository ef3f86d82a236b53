#include "record/framing.h"

#include <isa-l/crc.h>

uint32_t dr_crc32c(uint32_t crc, const void *data, size_t size) {
    crc = ~crc;
    /* ISA-L counts in int. */
    for (size_t at = 0, piece; at < size; at += piece) {
        piece = DR_MIN(size - at, (size_t)1 << 30);
        crc = crc32_iscsi((uint8_t *)data + at, (int)piece, crc);
    }
    return ~crc;
}

void dr_record_header(uint64_t payload_size, uint8_t header[DR_RECORD_HEADER]) {
    dr_store_le64(header, payload_size);
    dr_store_le32(header + 8, dr_crc_mask(dr_crc32c(0, header, 8)));
}

void dr_record_footer(dr_bytes payload, uint8_t footer[DR_RECORD_FOOTER]) {
    dr_store_le32(footer, dr_crc_mask(dr_crc32c(0, payload.data, payload.size)));
}

bool dr_record_header_valid(const uint8_t header[DR_RECORD_HEADER]) {
    return dr_load_le32(header + 8) == dr_crc_mask(dr_crc32c(0, header, 8));
}

dr_status dr_payload_check(const uint8_t *payload, size_t size, dr_error *err) {
    if (dr_load_le32(payload + size) == dr_crc_mask(dr_crc32c(0, payload, size))) return DR_OK;
    return dr_fail(err, DR_ERR_CORRUPT, "corrupted payload: it fails its checksum");
}

dr_status dr_record_of_example(const dr_feature *features, size_t count, dr_buf *out, dr_error *err) {
    size_t size = dr_example_size(features, count);
    uint8_t *record = dr_buf_reset(out, size + DR_RECORD_OVERHEAD);
    if (!record) return dr_fail_nomem(err);
    uint8_t *payload = record + DR_RECORD_HEADER;
    dr_record_header(size, record);
    dr_example_encode(features, count, payload);
    dr_record_footer((dr_bytes){payload, size}, payload + size);
    return DR_OK;
}

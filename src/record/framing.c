/* Makes and checks a record's header and footer, with CRC-32C from ISA-L or from the CPU's own instruction. */
#include "record/framing.h"

#include <isa-l/crc.h>
#if DR_ARCH_X86_64
#include <immintrin.h>
#endif

uint32_t dr_crc32c(uint32_t crc, const void *data, size_t size) {
    crc = ~crc;
    /* ISA-L counts in int. */
    for (size_t at = 0, piece; at < size; at += piece) {
        piece = DR_MIN(size - at, (size_t)1 << 30);
        crc = crc32_iscsi((uint8_t *)data + at, (int)piece, crc);
    }
    return ~crc;
}

#if DR_ARCH_X86_64
/* Below this size ISA-L spends longer setting up than the instruction needs for the whole job. */
enum { SHORT_INPUT = 256 };

DR_TARGET_AVX2 static uint32_t crc32c_by_instruction(uint32_t crc, const void *data, size_t size) {
    if (size >= SHORT_INPUT) return dr_crc32c(crc, data, size);
    const uint8_t *at = data;
    uint64_t state = ~crc;
    for (; size >= 8; at += 8, size -= 8) state = _mm_crc32_u64(state, dr_load_le64(at));
    for (; size > 0; size--) state = _mm_crc32_u8((uint32_t)state, *at++);
    return ~(uint32_t)state;
}
#endif

dr_crc_fn dr_crc32c_select(dr_cpu_features features) { return DR_IF_AVX2(features, crc32c_by_instruction, dr_crc32c); }

void dr_record_header(uint64_t payload_size, uint8_t header[DR_RECORD_HEADER]) {
    dr_store_le64(header, payload_size);
    dr_store_le32(header + 8, dr_crc_mask(dr_crc32c(0, header, 8)));
}

void dr_record_footer(dr_bytes payload, uint8_t footer[DR_RECORD_FOOTER]) {
    dr_store_le32(footer, dr_crc_mask(dr_crc32c(0, payload.data, payload.size)));
}

dr_status dr_payload_check(dr_crc_fn crc, const uint8_t *payload, size_t size, dr_error *err) {
    if (dr_load_le32(payload + size) == dr_crc_mask(crc(0, payload, size))) return DR_OK;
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

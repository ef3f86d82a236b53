/* Parses zlib's wrapper and deflate's block headers (RFC 1950, 1951). literal_lanes.c decodes the blocks. */
#include "image/inflate.h"

#include <isa-l/igzip_lib.h>

#include "image/literal_lanes.h"

enum { STORED, FIXED, DYNAMIC };
enum { REPEAT_LAST = 16, SHORT_ZERO_RUN, LONG_ZERO_RUN }; /* Symbols among a block's code lengths. */
enum { MOST_LITERAL_CODES = 286, MOST_DISTANCE_CODES = 30, LENGTH_CODES = 19, LENGTH_CODE_BITS = 7 };
/* In literals: zlib's usual block, and one so short that building its table takes longer than the table saves. */
enum { USUAL_BLOCK = 16383, SHORT_BLOCK = 1000 };

/* Deflate, a window of 32 KiB at most (ISA-L does not look), no dictionary, and the header's own check. */
static bool has_zlib_header(dr_bytes stream) {
    return stream.size >= 2 && (stream.data[0] & 0x8f) == 8 && !(stream.data[1] & 0x20) &&
           (stream.data[0] << 8 | stream.data[1]) % 31 == 0;
}

bool dr_inflate_any(dr_bytes stream, uint8_t *out, size_t size) {
    if (!has_zlib_header(stream) || stream.size > INT32_MAX || size > INT32_MAX) return false;
    struct inflate_state state;
    isal_inflate_init(&state);
    state.crc_flag = ISAL_ZLIB;
    state.next_in = (uint8_t *)stream.data;
    state.avail_in = (uint32_t)stream.size;
    state.next_out = out;
    state.avail_out = (uint32_t)size;
    return isal_inflate_stateless(&state) == ISAL_DECOMP_OK && state.total_out == size;
}

static unsigned take_bits(dr_inflater *inflater, unsigned count) {
    uint64_t bits = dr_peek_bits(inflater->stream, inflater->position);
    inflater->position += count;
    return (unsigned)bits & ((1U << count) - 1);
}

/* From the next whole byte on. NULL if the stream ends first. */
static const uint8_t *take_bytes(dr_inflater *inflater, size_t count) {
    size_t at = (inflater->position + 7) / 8;
    inflater->position = (at + count) * 8;
    return at + count <= inflater->stream.size ? inflater->stream.data + at : NULL;
}

static bool copy_stored_block(dr_inflater *inflater) {
    const uint8_t *header = take_bytes(inflater, 4);
    if (!header || (header[0] ^ header[2]) != 0xff || (header[1] ^ header[3]) != 0xff) return false;
    size_t size = dr_load_le32(header) & 0xffff;
    const uint8_t *bytes = take_bytes(inflater, size);
    if (!bytes || size > (size_t)(inflater->out_end - inflater->out)) return false;
    memcpy(inflater->out, bytes, size);
    inflater->out += size;
    return true;
}

static bool make_fixed_code(dr_huffman *code) {
    uint8_t lengths[DR_HUFFMAN_SYMBOLS];
    memset(lengths, 8, sizeof lengths); /* The ranges are those of RFC 1951, 3.2.6. */
    memset(lengths + 144, 9, 256 - 144);
    memset(lengths + 256, 7, 280 - 256);
    return dr_huffman_make(code, lengths, DR_HUFFMAN_SYMBOLS);
}

static bool read_lengths(dr_inflater *inflater, uint8_t *lengths, size_t count) {
    static const uint8_t order[LENGTH_CODES] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    uint8_t own_lengths[LENGTH_CODES] = {0};
    for (unsigned i = 0, given = 4 + take_bits(inflater, 4); i < given; i++)
        own_lengths[order[i]] = (uint8_t)take_bits(inflater, 3);
    dr_huffman code;
    dr_lookup table[1 << LENGTH_CODE_BITS];
    if (!dr_huffman_make(&code, own_lengths, LENGTH_CODES)) return false;
    dr_huffman_fill_single(&code, LENGTH_CODE_BITS, table);
    for (size_t i = 0; i < count;) {
        dr_lookup found = table[dr_peek_bits(inflater->stream, inflater->position) % DR_COUNT(table)];
        uint8_t symbol = found.literals[0];
        inflater->position += found.sizes % DR_ONE_LITERAL;
        if (symbol <= DR_HUFFMAN_LONGEST) {
            lengths[i++] = symbol;
            continue;
        }
        bool repeats = symbol == REPEAT_LAST;
        size_t run = symbol == LONG_ZERO_RUN ? 11 + take_bits(inflater, 7) : 3 + take_bits(inflater, repeats ? 2 : 3);
        if (run > count - i || (repeats && i == 0)) return false;
        memset(lengths + i, repeats ? lengths[i - 1] : 0, run);
        i += run;
    }
    return true;
}

/* Encoders leave an unused distance code empty, or give it one or two codes of one bit. */
static bool is_unused_distance_code(const uint8_t *lengths, size_t count) {
    unsigned codes = 0;
    for (size_t i = 0; i < count; i++) {
        if (lengths[i] > 1) return false;
        codes += lengths[i];
    }
    return codes <= 2;
}

static bool read_dynamic_code(dr_inflater *inflater) {
    uint8_t lengths[MOST_LITERAL_CODES + MOST_DISTANCE_CODES] = {0};
    size_t literals = 257 + take_bits(inflater, 5);
    size_t distances = 1 + take_bits(inflater, 5);
    if (literals > MOST_LITERAL_CODES || distances > MOST_DISTANCE_CODES) return false;
    if (!read_lengths(inflater, lengths, literals + distances)) return false;
    for (size_t i = DR_END_OF_BLOCK + 1; i < literals; i++)
        if (lengths[i]) return false;
    return is_unused_distance_code(lengths + literals, distances) &&
           dr_huffman_make(&inflater->code.huffman, lengths, literals);
}

static bool inflate_blocks(dr_inflater *inflater) {
    uint32_t adler = 1;
    size_t expected = USUAL_BLOCK;
    for (bool last = false; !last;) {
        uint8_t *start = inflater->out;
        last = take_bits(inflater, 1);
        unsigned type = take_bits(inflater, 2);
        if (type == STORED) {
            if (!copy_stored_block(inflater)) return false;
        } else {
            if (type != FIXED && type != DYNAMIC) return false;
            bool has_code = type == FIXED ? make_fixed_code(&inflater->code.huffman) : read_dynamic_code(inflater);
            if (!has_code) return false;
            dr_literal_code_fill(&inflater->code);
            if (!dr_inflate_block_literals(inflater, expected)) return false;
            expected = (size_t)(inflater->out - start);
            if (expected < SHORT_BLOCK && inflater->out_end - inflater->out >= SHORT_BLOCK) return false;
            if (expected == 0 && !last) return false;
        }
        adler = isal_adler32(adler, start, (uint64_t)(inflater->out - start));
    }
    const uint8_t *stated = take_bytes(inflater, 4);
    return stated && dr_load_be32(stated) == adler && inflater->out == inflater->out_end;
}

bool dr_inflate_literals(dr_cpu_features cpu, dr_bytes stream, uint8_t *out, size_t size) {
    dr_inflater *inflater = has_zlib_header(stream) && stream.size <= SIZE_MAX / 16 ? malloc(sizeof *inflater) : NULL;
    if (!inflater) return false;
    inflater->cpu = cpu;
    inflater->stream = stream;
    inflater->position = 16; /* Past the zlib header. */
    inflater->out = out;
    inflater->out_end = out + size;
    bool whole = inflate_blocks(inflater);
    free(inflater);
    return whole;
}

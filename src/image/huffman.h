/* The prefix codes of deflate (RFC 1951), and tables that decode several literals in one step. */
#pragma once

#include "base/common.h"

enum { DR_HUFFMAN_SYMBOLS = 288, DR_HUFFMAN_LONGEST = 15, DR_END_OF_BLOCK = 256, DR_LOOKUP_BITS = 11 };
enum { DR_ONE_LITERAL = 64 };

typedef struct dr_huffman {
    uint8_t lengths[DR_HUFFMAN_SYMBOLS];
    /* The symbols in the order of their codes, and each one's code as it lies in the stream. */
    uint16_t sorted[DR_HUFFMAN_SYMBOLS], codes[DR_HUFFMAN_SYMBOLS];
    /* By length: how many codes are that long or shorter, and the first code above those, widened to 15 bits. */
    uint16_t count_up_to[DR_HUFFMAN_LONGEST + 1], limit[DR_HUFFMAN_LONGEST + 1];
} dr_huffman;

/* What some bits of a stream start with. All is 0 if that is a longer code, or no literal. */
typedef union dr_lookup {
    struct {
        uint8_t literals[3];
        uint8_t sizes; /* The bits that they take, plus DR_ONE_LITERAL for each. */
    };
    uint32_t whole;
} dr_lookup;

typedef struct dr_literal_code {
    dr_lookup table[1 << DR_LOOKUP_BITS];
    dr_huffman huffman;
} dr_literal_code;

/* False unless the lengths use up every pattern of bits, so that any bits decode to something. */
bool dr_huffman_make(dr_huffman *code, const uint8_t *lengths, size_t count);
/* Fills 2^width lookups of one literal each. */
void dr_huffman_fill_single(const dr_huffman *code, unsigned width, dr_lookup *table);
void dr_literal_code_fill(dr_literal_code *code);

static inline unsigned dr_reverse_15_bits(unsigned bits) {
    bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
    bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
    bits = (bits & 0x0f0f) << 4 | (bits >> 4 & 0x0f0f);
    return __builtin_bswap16((uint16_t)bits) >> 1;
}

/* The symbol that `bits` start with, whose code is known to have `shortest` bits or more. */
static inline unsigned dr_huffman_search(const dr_huffman *code, uint64_t bits, unsigned shortest) {
    unsigned value = dr_reverse_15_bits((unsigned)bits), length = shortest;
    for (unsigned i = shortest; i < DR_HUFFMAN_LONGEST; i++) length += value >= code->limit[i];
    unsigned rank_in_length = (value - code->limit[length - 1]) >> (DR_HUFFMAN_LONGEST - length);
    return code->sorted[code->count_up_to[length - 1] + rank_in_length];
}

/* The next 57 bits or more, with zeros past the end. Positions count bits. */
static inline uint64_t dr_peek_bits(dr_bytes stream, size_t position) {
    size_t at = position / 8;
    if (at + 8 <= stream.size) return dr_load_le64(stream.data + at) >> position % 8;
    uint64_t bits = 0;
    if (at < stream.size) memcpy(&bits, stream.data + at, stream.size - at);
    return bits >> position % 8;
}

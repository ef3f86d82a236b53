/* Builds canonical codes from their lengths, and lookup tables of up to three literals an entry. */
#include "image/huffman.h"

bool dr_huffman_make(dr_huffman *code, const uint8_t *lengths, size_t count) {
    unsigned of_length[DR_HUFFMAN_LONGEST + 1] = {0}, next[DR_HUFFMAN_LONGEST + 1], used = 0, placed = 0;
    for (size_t i = 0; i < count; i++) of_length[lengths[i]]++;
    code->count_up_to[0] = code->limit[0] = 0;
    for (unsigned length = 1; length <= DR_HUFFMAN_LONGEST; length++) {
        next[length] = placed;
        placed += of_length[length];
        used += of_length[length] << (DR_HUFFMAN_LONGEST - length);
        code->count_up_to[length] = (uint16_t)placed;
        code->limit[length] = (uint16_t)used;
    }
    if (used != 1U << DR_HUFFMAN_LONGEST) return false;
    next[0] = placed;
    memcpy(code->lengths, lengths, count);
    for (size_t i = 0; i < count; i++) code->sorted[next[lengths[i]]++] = (uint16_t)i;
    for (unsigned i = 0, value = 0; i < code->count_up_to[DR_LOOKUP_BITS]; i++) {
        code->codes[i] = (uint16_t)dr_reverse_15_bits(value);
        value += 1U << (DR_HUFFMAN_LONGEST - lengths[code->sorted[i]]);
    }
    return true;
}

/* Puts a literal at `place` of each lookup, and after it what `later` has for the bits that remain. `later` holds its
 * table for n bits from index 2^n on, and is NULL for the last place. */
static inline void fill(const dr_huffman *code, unsigned width, unsigned place, const dr_lookup *later,
                        dr_lookup *table) {
    memset(table, 0, sizeof *table << width);
    for (unsigned i = 0; i < code->count_up_to[width]; i++) {
        unsigned symbol = code->sorted[i], length = code->lengths[symbol];
        if (symbol >= DR_END_OF_BLOCK) continue;
        uint32_t own = symbol << 8 * place | (DR_ONE_LITERAL + length) << 24;
        size_t patterns = (size_t)1 << (width - length), step = (size_t)1 << length;
        for (size_t rest = 0, at = code->codes[i]; rest < patterns; rest++, at += step)
            table[at].whole = own + (later ? later[patterns + rest].whole : 0);
    }
}

void dr_huffman_fill_single(const dr_huffman *code, unsigned width, dr_lookup *table) {
    fill(code, width, 0, NULL, table);
}

void dr_literal_code_fill(dr_literal_code *code) {
    const dr_huffman *huffman = &code->huffman;
    dr_lookup third[1 << (DR_LOOKUP_BITS - 1)], second[1 << DR_LOOKUP_BITS];
    unsigned shortest = huffman->lengths[huffman->sorted[0]];
    for (unsigned width = 0; width + 2 * shortest <= DR_LOOKUP_BITS; width++)
        fill(huffman, width, 2, NULL, third + (1 << width));
    for (unsigned width = 0; width + shortest <= DR_LOOKUP_BITS; width++)
        fill(huffman, width, 1, third, second + (1 << width));
    fill(huffman, DR_LOOKUP_BITS, 0, second, code->table);
}

/* A mask is mostly long runs that are known beforehand, so its deflate stream is written straight from them, in
 * codes that suit every mask (RFC 1951). A compressor would have to read every pixel of the picture, for each of its
 * objects. */
#include "image/png_mask.h"

#include <isa-l/crc.h>

#include "image/png.h"

enum { SHORTEST_MATCH = 3, LONGEST_MATCH = 258, END_OF_BLOCK = 256, LONGEST_MATCH_SYMBOL = 285, DISTANCE_BITS = 1 };
enum { ADLER_MODULUS = 65521 };

typedef struct {
    dr_buf *out;
    uint64_t bits;
    unsigned bit_count;
    uint64_t sum, sum_of_sums; /* Adler-32 */
} run_stream;

static void put_bits(run_stream *s, unsigned bits, unsigned count) {
    s->bits |= (uint64_t)bits << s->bit_count;
    s->bit_count += count;
    if (s->bit_count < 32) return;
    dr_buf_append(s->out, &s->bits, 4);
    s->bits >>= 32;
    s->bit_count -= 32;
}

/* Unlike other numbers, a code goes highest bit first. */
static void put_code(run_stream *s, unsigned code, unsigned length) {
    code = (code & 0x0f) << 4 | code >> 4;
    code = (code & 0x33) << 2 | (code >> 2 & 0x33);
    code = (code & 0x55) << 1 | (code >> 1 & 0x55);
    put_bits(s, code >> (8 - length), length);
}

/* The longest match takes one bit, the literals 0 and 1 three, and the other symbols seven. A code must be complete, so
 * three more literals get the codes that are left over. */
enum { SPARE_LITERALS = 3 };

static void put_symbol(run_stream *s, unsigned symbol) {
    if (symbol == LONGEST_MATCH_SYMBOL)
        put_bits(s, 0, 1);
    else if (symbol < END_OF_BLOCK)
        put_code(s, 0x4 + symbol, 3);
    else
        put_code(s, 0x60 + SPARE_LITERALS + symbol - END_OF_BLOCK, 7);
}

/* Starts the only block, with the lengths of those codes. These have codes of two bits in turn. */
static void put_block_header(run_stream *s) {
    enum { ONE_BIT, THREE_BITS, SEVEN_BITS, UNUSED_SYMBOLS };
    enum { LAST_BLOCK_OF_OWN_CODES = 5, DISTANCES = 2, FEWEST_UNUSED = 11, MOST_UNUSED = 138 };
    static const uint8_t in_deflates_order[] = {0, 0, 2, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 2};
    static const struct {
        unsigned code, count;
    } lengths[] = {{THREE_BITS, 2},
                   {SEVEN_BITS, SPARE_LITERALS},
                   {UNUSED_SYMBOLS, MOST_UNUSED},
                   {UNUSED_SYMBOLS, END_OF_BLOCK - 2 - SPARE_LITERALS - MOST_UNUSED},
                   {SEVEN_BITS, LONGEST_MATCH_SYMBOL - END_OF_BLOCK},
                   {ONE_BIT, 1 + DISTANCES}};
    put_bits(s, LAST_BLOCK_OF_OWN_CODES, 3);
    put_bits(s, LONGEST_MATCH_SYMBOL - END_OF_BLOCK, 5);
    put_bits(s, DISTANCES - 1, 5);
    put_bits(s, DR_COUNT(in_deflates_order) - 4, 4);
    for (size_t i = 0; i < DR_COUNT(in_deflates_order); i++) put_bits(s, in_deflates_order[i], 3);
    for (size_t i = 0; i < DR_COUNT(lengths); i++) {
        bool is_gap = lengths[i].code == UNUSED_SYMBOLS;
        for (size_t k = 0; k < (is_gap ? 1 : lengths[i].count); k++) put_code(s, lengths[i].code, 2);
        if (is_gap) put_bits(s, lengths[i].count - FEWEST_UNUSED, 7);
    }
}

/* Repeats the last byte. */
static void put_match(run_stream *s, unsigned length) {
    unsigned beyond = length - SHORTEST_MATCH;
    unsigned extra_bits = beyond < 8 || length == LONGEST_MATCH ? 0 : 29 - (unsigned)__builtin_clz(beyond);
    put_symbol(s, length == LONGEST_MATCH ? LONGEST_MATCH_SYMBOL
                                          : END_OF_BLOCK + 1 + 4 * extra_bits + (beyond >> extra_bits));
    put_bits(s, beyond & ((1u << extra_bits) - 1), extra_bits + DISTANCE_BITS);
}

static void put_run(run_stream *s, unsigned value, uint64_t length) {
    s->sum_of_sums =
        (s->sum_of_sums + length % ADLER_MODULUS * s->sum + value * length * (length + 1) / 2) % ADLER_MODULUS;
    s->sum = (s->sum + value * length) % ADLER_MODULUS;
    for (uint64_t done = 0; done < length;) {
        unsigned piece = (unsigned)DR_MIN(length - done, LONGEST_MATCH);
        if (done == 0 || piece < SHORTEST_MATCH) {
            put_symbol(s, value);
            done++;
        } else {
            put_match(s, piece);
            done += piece;
        }
    }
}

static void put_be32(dr_buf *out, uint32_t value) { dr_buf_append(out, &(uint32_t){__builtin_bswap32(value)}, 4); }

/* Each row starts with a byte for its filter, which is 0 too. */
static void put_pixels(const uint8_t *pixels, dr_rect place, const size_t size[2], dr_buf *out) {
    run_stream s = {.out = out, .sum = 1};
    size_t row_bytes = size[1] + 1, done = 0;
    dr_buf_puts(out, "\x78\x01");
    put_block_header(&s);
    for (size_t y = 0; y < place.height; y++) {
        const uint8_t *row = pixels + y * place.width, *end = row + place.width;
        for (const uint8_t *ones = row; (ones = memchr(ones, 1, (size_t)(end - ones)));) {
            const uint8_t *zero = memchr(ones, 0, (size_t)(end - ones));
            size_t start = (place.top + y) * row_bytes + 1 + place.left + (size_t)(ones - row);
            size_t length = (size_t)((zero ? zero : end) - ones);
            put_run(&s, 0, start - done);
            put_run(&s, 1, length);
            done = start + length;
            ones += length;
        }
    }
    put_run(&s, 0, size[0] * row_bytes - done);
    put_symbol(&s, END_OF_BLOCK);
    dr_buf_append(out, &s.bits, (s.bit_count + 7) / 8);
    put_be32(out, (uint32_t)(s.sum_of_sums << 16 | s.sum));
}

static size_t start_chunk(dr_buf *out, const char *type) {
    put_be32(out, 0);
    dr_buf_puts(out, type);
    return out->size;
}

static void finish_chunk(dr_buf *out, size_t body) {
    if (out->failed) return;
    dr_store_le32(out->data + body - 8, __builtin_bswap32((uint32_t)(out->size - body)));
    put_be32(out, crc32_gzip_refl(0, out->data + body - 4, out->size - body + 4));
}

void dr_png_mask_encode(const uint8_t *pixels, dr_rect place, const size_t size[2], dr_buf *out) {
    static const uint8_t eight_bit_grey[] = {8, 0, 0, 0, 0};
    dr_buf_puts(out, DR_PNG_SIGNATURE);
    size_t body = start_chunk(out, "IHDR");
    put_be32(out, (uint32_t)size[1]);
    put_be32(out, (uint32_t)size[0]);
    dr_buf_append(out, eight_bit_grey, sizeof eight_bit_grey);
    finish_chunk(out, body);
    body = start_chunk(out, "IDAT");
    put_pixels(pixels, place, size, out);
    finish_chunk(out, body);
    finish_chunk(out, start_chunk(out, "IEND"));
}

/* ---- Reading */

dr_status dr_png_mask_read_header(dr_bytes file, int64_t max_pixels, dr_image_header *out, dr_error *err) {
    if (!dr_png_codec.recognises(file)) return dr_fail(err, DR_ERR_DATA, "it is no PNG file");
    return dr_image_read_header(file, DR_MIN(max_pixels, UINT32_MAX), out, err);
}

dr_status dr_png_mask_decode(dr_bytes file, const dr_image_header *header, dr_buf *out, dr_error *err) {
    enum { DEPTH_AT = 24, COLOUR_TYPE_AT = 25, RGB = 2, RGBA = 6 };
    int colour_type = file.data[COLOUR_TYPE_AT];
    size_t pixel_bytes =
        (size_t)(colour_type == RGB || colour_type == RGBA ? 3 : 1) * (file.data[DEPTH_AT] == 16 ? 2 : 1);
    DR_TRY(dr_libpng_decode_samples(file, header, pixel_bytes, out, err));
    out->size = header->height * header->width;
    for (size_t i = 0; pixel_bytes > 1 && i < out->size; i++) {
        uint8_t any = 0;
        for (size_t k = 0; k < pixel_bytes; k++) any |= out->data[i * pixel_bytes + k];
        out->data[i] = any;
    }
    return DR_OK;
}

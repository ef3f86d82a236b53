/* Windows bitmaps: palettes of 1, 4 or 8 bits, plain or run-length coded, and 16, 24 or 32 bits of colour. */
#include "image/channels.h"
#include "image/codec.h"

enum { PLAIN, RUNS_OF_8, RUNS_OF_4, MASKED, MASKED_WITH_ALPHA = 6 };
enum { PIXELS_OFFSET_AT = 10, FILE_HEADER_BYTES = 14, OS2_HEADER_BYTES = 12, INFO_HEADER_BYTES = 40 };

typedef struct {
    size_t height, width, bits, coding, pixels_at;
    bool top_down;
    uint32_t masks[3];
    uint8_t palette[256][3];
} bitmap;

static bool recognises(dr_bytes file) {
    return file.size >= FILE_HEADER_BYTES + OS2_HEADER_BYTES && dr_bytes_start_with(file, "BM");
}

static dr_status fail_cut(dr_error *err) { return dr_fail(err, DR_ERR_DATA, "broken BMP: it is cut short"); }

static void read_palette(dr_bytes file, size_t at, size_t entry_size, bitmap *bmp) {
    for (size_t i = 0; i < 256 && at + 3 <= DR_MIN(bmp->pixels_at, file.size); i++, at += entry_size)
        for (int c = 0; c < 3; c++) bmp->palette[i][c] = file.data[at + 2 - c];
}

static dr_status parse(dr_bytes file, bitmap *bmp, dr_error *err) {
    const uint8_t *info = file.data + FILE_HEADER_BYTES;
    size_t info_size = dr_load_le32(info);
    bool os2 = info_size == OS2_HEADER_BYTES;
    if (!os2 && file.size < FILE_HEADER_BYTES + INFO_HEADER_BYTES) return fail_cut(err);
    *bmp = (bitmap){.pixels_at = dr_load_le32(file.data + PIXELS_OFFSET_AT), .masks = {0xff0000, 0xff00, 0xff}};
    /* After its size the header has the width, height, planes and bits, and then, but for OS/2's, the coding. */
    int64_t width = os2 ? dr_load_le32(info + 4) & 0xffff : (int64_t)(int32_t)dr_load_le32(info + 4);
    int64_t height = os2 ? dr_load_le32(info + 4) >> 16 : (int64_t)(int32_t)dr_load_le32(info + 8);
    bmp->width = (size_t)DR_MAX(width, 0);
    bmp->height = (size_t)llabs(height);
    bmp->top_down = height < 0;
    bmp->bits = dr_load_le32(info + (os2 ? 8 : 12)) >> 16;
    bmp->coding = os2 ? PLAIN : dr_load_le32(info + 16);
    size_t bits = bmp->bits, coding = bmp->coding;
    bool masked = (coding == MASKED || coding == MASKED_WITH_ALPHA) && (bits == 16 || bits == 32);
    bool runs = (coding == RUNS_OF_8 && bits == 8) || (coding == RUNS_OF_4 && bits == 4);
    bool plain = coding == PLAIN && (bits == 1 || bits == 4 || (bits % 8 == 0 && bits >= 8 && bits <= 32));
    if (!masked && !runs && !plain)
        return dr_fail(err, DR_ERR_DATA, "a BMP of %zu bits in coding %zu, which cannot be decoded", bits, coding);
    if (bits == 16) memcpy(bmp->masks, (uint32_t[]){0x7c00, 0x3e0, 0x1f}, sizeof bmp->masks);
    if (masked && file.size < FILE_HEADER_BYTES + INFO_HEADER_BYTES + sizeof bmp->masks) return fail_cut(err);
    if (masked) memcpy(bmp->masks, info + INFO_HEADER_BYTES, sizeof bmp->masks);
    if (bits <= 8) read_palette(file, FILE_HEADER_BYTES + info_size, os2 ? 3 : 4, bmp);
    return DR_OK;
}

static dr_status read_header(dr_bytes file, dr_image_header *header, dr_error *err) {
    bitmap bmp;
    DR_TRY(parse(file, &bmp, err));
    header->height = bmp.height;
    header->width = bmp.width;
    return DR_OK;
}

static uint8_t *row_of(const bitmap *bmp, dr_image out, size_t y) {
    return dr_image_row(out, bmp->top_down ? y : bmp->height - 1 - y);
}

static const uint8_t *palette_colour(const bitmap *bmp, const uint8_t *indices, size_t x) {
    size_t bit = x * bmp->bits;
    return bmp->palette[indices[bit / 8] >> (8 - bmp->bits - bit % 8) & ((1u << bmp->bits) - 1)];
}

static uint8_t masked_channel(uint32_t pixel, uint32_t mask) {
    return mask ? (uint8_t)((uint64_t)(pixel & mask) * 255 / mask) : 0;
}

static void convert_row(const bitmap *bmp, const uint8_t *in, uint8_t *out) {
    for (size_t x = 0; x < bmp->width; x++, out += 3) {
        if (bmp->bits <= 8) {
            memcpy(out, palette_colour(bmp, in, x), 3);
        } else if (bmp->coding == PLAIN && bmp->bits >= 24) {
            for (int c = 0; c < 3; c++) out[c] = in[x * bmp->bits / 8 + 2 - c];
        } else {
            uint32_t pixel = bmp->bits == 16 ? (uint32_t)(in[x * 2] | in[x * 2 + 1] << 8) : dr_load_le32(in + x * 4);
            for (int c = 0; c < 3; c++) out[c] = masked_channel(pixel, bmp->masks[c]);
        }
    }
}

static dr_status decode_runs(const bitmap *bmp, dr_bytes data, dr_image out, dr_error *err) {
    enum { END_OF_ROW, END_OF_BITMAP, JUMP };
    for (size_t i = 0; i < out.height * out.width; i++) memcpy(out.pixels + i * 3, bmp->palette[0], 3);
    for (size_t at = 0, x = 0, y = 0; y < out.height;) {
        if (at + 2 > data.size) return fail_cut(err);
        const uint8_t *code = data.data + at;
        bool repeats = code[0] > 0, jumps = !repeats && code[1] == JUMP;
        size_t literals = !repeats && code[1] > JUMP ? code[1] : 0, count = repeats ? code[0] : literals;
        at += (jumps ? 4 : 2) + (literals * bmp->bits + 15) / 16 * 2; /* Literal pixels are padded to 16 bits. */
        if (at > data.size) return fail_cut(err);
        for (size_t i = 0; i < count && x < out.width; i++, x++)
            memcpy(row_of(bmp, out, y) + x * 3,
                   repeats ? palette_colour(bmp, code + 1, i % (8 / bmp->bits)) : palette_colour(bmp, code + 2, i), 3);
        if (count > 0) continue;
        if (code[1] == END_OF_BITMAP) break;
        x = jumps ? x + code[2] : 0;
        y += jumps ? code[3] : 1;
    }
    return DR_OK;
}

static dr_status decode(dr_decoder *decoder, dr_bytes file, const dr_image_header *header, dr_image *out,
                        dr_error *err) {
    bitmap bmp;
    DR_TRY(parse(file, &bmp, err));
    if (bmp.pixels_at > file.size) return fail_cut(err);
    dr_bytes data = dr_bytes_after(file, bmp.pixels_at);
    size_t row_size = (bmp.width * bmp.bits + 31) / 32 * 4;
    bool runs = bmp.coding == RUNS_OF_8 || bmp.coding == RUNS_OF_4;
    if (!runs && data.size < row_size * bmp.height) return fail_cut(err);
    DR_TRY(dr_image_make(&decoder->memory->pixels, header->height, header->width, out, err));
    if (runs) return decode_runs(&bmp, data, *out, err);
    for (size_t y = 0; y < bmp.height; y++) convert_row(&bmp, data.data + y * row_size, row_of(&bmp, *out, y));
    return DR_OK;
}

dr_status dr_bmp_encode(const uint8_t *pixels, size_t height, size_t width, dr_buf *out, dr_error *err) {
    enum { PIXELS_AT = FILE_HEADER_BYTES + INFO_HEADER_BYTES, ONE_PLANE_OF_24_BITS = 24 << 16 | 1 };
    size_t row_size = (width * 3 + 3) / 4 * 4;
    uint8_t *file = dr_buf_reset(out, PIXELS_AT + height * row_size);
    if (!file) return dr_fail_nomem(err);
    memset(file, 0, out->size);
    file[0] = 'B';
    file[1] = 'M';
    const uint32_t numbers[] = {
        (uint32_t)out->size, 0, PIXELS_AT, INFO_HEADER_BYTES, (uint32_t)width, -(uint32_t)height, ONE_PLANE_OF_24_BITS};
    memcpy(file + 2, numbers, sizeof numbers);
    dr_image rows = {.pixels = file + PIXELS_AT, .height = height, .width = width, .stride = row_size};
    for (size_t y = 0; y < height; y++) memcpy(dr_image_row(rows, y), pixels + y * width * 3, width * 3);
    dr_image_swap_red_blue(rows, dr_cpu_detect());
    return DR_OK;
}

const dr_codec dr_bmp_codec = {.name = "bmp", .recognises = recognises, .read_header = read_header, .decode = decode};

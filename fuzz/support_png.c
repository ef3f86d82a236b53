#include "support.h"

#include <isa-l/crc.h>

#include "image/png.h"

static void append_chunk(dr_buf *file, const char *type, dr_bytes body) {
    dr_store_le32(dr_buf_extend(file, 4), __builtin_bswap32((uint32_t)body.size));
    dr_buf_puts(file, type);
    dr_buf_append(file, body.data, body.size);
    dr_buf_extend(file, 4);
}

void fuzz_make_png(dr_bytes input, dr_buf *file) {
    static dr_buf stream;
    uint8_t header[13] = {0};
    for (const int *at = (const int[]){3, 7, 8, 9, 12, 0}; *at; at++) header[*at] = fuzz_take_byte(&input);
    size_t chunk_size = fuzz_take_byte(&input) * 4;
    if (chunk_size) {
        dr_buf_clear(&stream);
        fuzz_append_compressed(&stream, input, DR_COMPRESSION_ZLIB);
        input = dr_buf_bytes(&stream);
    }
    dr_buf_clear(file);
    dr_buf_puts(file, DR_PNG_SIGNATURE);
    append_chunk(file, "IHDR", (dr_bytes){header, sizeof header});
    for (size_t at = 0, piece; at < input.size; at += piece) {
        piece = chunk_size ? DR_MIN(chunk_size, input.size - at) : input.size;
        append_chunk(file, "IDAT", (dr_bytes){input.data + at, piece});
    }
    append_chunk(file, "IEND", (dr_bytes){0});
    fuzz_mend_png(file);
}

void fuzz_mend_png(dr_buf *file) {
    if (!dr_bytes_start_with(dr_buf_bytes(file), DR_PNG_SIGNATURE)) return;
    dr_png_chunk chunk;
    for (size_t at = DR_PNG_FIRST_CHUNK; dr_png_next_chunk(dr_buf_bytes(file), &at, &chunk);)
        dr_store_le32(file->data + at - 4, __builtin_bswap32(crc32_gzip_refl(0, chunk.type, chunk.body.size + 4)));
}

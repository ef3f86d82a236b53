/* Decodes the most common kind of PNG without libpng: one call inflates it, and rows are unfiltered in place. */
#include "image/png.h"

#include "base/words.h"
#include "image/inflate.h"

static bool is_plain_rgb(const dr_png_chunk *header) {
    /* Bit depth, colour type, compression, filter method, interlace. */
    return memcmp(header->body.data + 8, (const uint8_t[]){8, 2, 0, 0, 0}, 5) == 0;
}

static bool can_be_ignored(const dr_png_chunk *chunk) {
    for (int i = 0; i < 4; i++)
        if (dr_lower(chunk->type[i]) < 'a' || dr_lower(chunk->type[i]) > 'z') return false;
    return !dr_png_chunk_is_critical(chunk);
}

/* Joins the IDAT chunks, since inflating is fastest on one unbroken input. */
static bool join_idat_chunks(dr_bytes file, dr_buf *data) {
    size_t at = DR_PNG_FIRST_CHUNK;
    dr_png_chunk chunk;
    if (!dr_png_next_chunk(file, &at, &chunk) || !is_plain_rgb(&chunk)) return false;
    dr_buf_clear(data);
    if (!dr_buf_reserve(data, file.size)) return false;
    for (bool data_ended = false; dr_png_next_chunk(file, &at, &chunk) && dr_png_chunk_intact(&chunk);) {
        if (dr_png_chunk_is(&chunk, "IEND")) return chunk.body.size == 0;
        if (dr_png_chunk_is(&chunk, "IDAT") && !data_ended)
            dr_buf_append(data, chunk.body.data, chunk.body.size);
        else if (can_be_ignored(&chunk))
            data_ended = data->size > 0;
        else
            break;
    }
    return false;
}

bool dr_png_decode_fast(dr_decoder *decoder, dr_bytes file, const dr_image_header *header, dr_image *out) {
    /* Each row stays behind its filter byte, and a row of zeros stands above the first. */
    size_t stride = 1 + header->width * 3, size = header->height * stride;
    if (!join_idat_chunks(file, &decoder->memory->scratch)) return false;
    uint8_t *rows = dr_buf_reset(&decoder->memory->pixels, stride + size);
    if (!rows) return false;
    dr_bytes data = dr_buf_bytes(&decoder->memory->scratch);
    if (!dr_inflate_literals(decoder->cpu, data, rows + stride, size) && !dr_inflate_any(data, rows + stride, size))
        return false;
    memset(rows, 0, stride);
    *out = (dr_image){.pixels = rows + stride + 1, .height = header->height, .width = header->width, .stride = stride};
    for (size_t y = 0; y < out->height; y++) {
        uint8_t *row = dr_image_row(*out, y);
        if (!dr_png_unfilter(decoder->cpu, row[-1], row, row - stride, stride - 1)) return false;
    }
    return true;
}

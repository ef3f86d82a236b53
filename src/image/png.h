/* The parts of the PNG codec. */
#pragma once

#include "image/codec.h"

#define DR_PNG_SIGNATURE "\x89PNG\r\n\x1a\n"
enum { DR_PNG_FIRST_CHUNK = 8 };

typedef struct dr_png_chunk {
    const uint8_t *type; /* Four letters. */
    dr_bytes body;
} dr_png_chunk;

/* Reads the chunk at *at and moves past it. False if the file ends first. */
bool dr_png_next_chunk(dr_bytes file, size_t *at, dr_png_chunk *chunk);
bool dr_png_chunk_intact(const dr_png_chunk *chunk);
static inline bool dr_png_chunk_is(const dr_png_chunk *chunk, const char *type) {
    return memcmp(chunk->type, type, 4) == 0;
}
static inline bool dr_png_chunk_is_critical(const dr_png_chunk *chunk) { return !(chunk->type[0] & 0x20); }

/* Decodes a flawless 8-bit RGB file that is not interlaced. False for any other, which libpng then judges. */
bool dr_png_decode_fast(dr_decoder *decoder, dr_bytes file, const dr_image_header *header, dr_image *out);

/* Undoes the filter of a row of RGB pixels, in place. False for an unknown one. Reads the byte after each row. */
bool dr_png_unfilter(dr_cpu_features cpu, int filter, uint8_t *row, const uint8_t *above, size_t size);

dr_status dr_libpng_decode(dr_decoder *decoder, dr_bytes file, const dr_image_header *header, dr_image *out,
                           dr_error *err);
/* Gives the 16-bit samples of a greyscale file, row by row, in `out`. */
dr_status dr_libpng_decode_grey16(dr_bytes file, const dr_image_header *header, dr_buf *out, dr_error *err);
/* Gives the colour samples or palette indexes as they are stored, in at least a byte each. */
dr_status dr_libpng_decode_samples(dr_bytes file, const dr_image_header *header, size_t pixel_bytes, dr_buf *out,
                                   dr_error *err);
dr_status dr_libpng_encode(dr_image rgb, int quality, dr_buf *out, dr_error *err);

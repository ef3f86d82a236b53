/* A PNG's chunks, which tell its size and whether it is whole, and the choice between the two decoders. */
#include "image/png.h"

#include <isa-l/crc.h>

#include "image/orientation.h"

/* A chunk is its length, its type, its body and a CRC of the last two. */
enum { TYPE_AT = 4, BODY_AT = 8, CHUNK_OVERHEAD = 12, IHDR_BYTES = 13 };

bool dr_png_next_chunk(dr_bytes file, size_t *at, dr_png_chunk *chunk) {
    dr_bytes rest = dr_bytes_after(file, *at);
    if (rest.size < CHUNK_OVERHEAD || dr_load_be32(rest.data) > rest.size - CHUNK_OVERHEAD) return false;
    *chunk = (dr_png_chunk){.type = rest.data + TYPE_AT, .body = {rest.data + BODY_AT, dr_load_be32(rest.data)}};
    *at += chunk->body.size + CHUNK_OVERHEAD;
    return true;
}

bool dr_png_chunk_intact(const dr_png_chunk *chunk) {
    return crc32_gzip_refl(0, chunk->type, chunk->body.size + 4) == dr_load_be32(chunk->body.data + chunk->body.size);
}

static bool recognises(dr_bytes file) { return dr_bytes_start_with(file, DR_PNG_SIGNATURE); }

static dr_status fail_cut(dr_bytes file, dr_error *err) {
    return dr_fail(err, DR_ERR_DATA, "broken PNG: it is cut short, at %zu bytes", file.size);
}

static dr_status read_header(dr_bytes file, dr_image_header *header, dr_error *err) {
    size_t at = DR_PNG_FIRST_CHUNK;
    dr_png_chunk chunk;
    if (!dr_png_next_chunk(file, &at, &chunk)) return fail_cut(file, err);
    if (!dr_png_chunk_is(&chunk, "IHDR") || chunk.body.size != IHDR_BYTES || !dr_png_chunk_intact(&chunk))
        return dr_fail(err, DR_ERR_DATA, "broken PNG: its header is damaged");
    header->width = dr_load_be32(chunk.body.data);
    header->height = dr_load_be32(chunk.body.data + 4);
    /* The header ends where the pixels start, which need not be in `file`. */
    while (file.size - at < BODY_AT || memcmp(file.data + at + TYPE_AT, "IDAT", 4) != 0) {
        if (!dr_png_next_chunk(file, &at, &chunk)) return fail_cut(file, err);
        if (dr_png_chunk_is(&chunk, "IEND")) return dr_fail(err, DR_ERR_DATA, "broken PNG: it has no pixel data");
        if (dr_png_chunk_is(&chunk, "eXIf")) header->orientation = dr_exif_orientation(chunk.body);
    }
    return DR_OK;
}

static dr_status check_whole(dr_bytes file, dr_error *err) {
    dr_png_chunk chunk;
    for (size_t at = DR_PNG_FIRST_CHUNK; dr_png_next_chunk(file, &at, &chunk);) {
        if (dr_png_chunk_is_critical(&chunk) && !dr_png_chunk_intact(&chunk))
            return dr_fail(err, DR_ERR_DATA, "broken PNG: the chunk at byte %td fails its checksum",
                           chunk.type - TYPE_AT - file.data);
        if (dr_png_chunk_is(&chunk, "IEND")) return DR_OK;
    }
    return fail_cut(file, err);
}

static dr_status decode(dr_decoder *decoder, dr_bytes file, const dr_image_header *header, dr_image *out,
                        dr_error *err) {
    if (dr_png_decode_fast(decoder, file, header, out)) return DR_OK;
    DR_TRY(check_whole(file, err));
    return dr_libpng_decode(decoder, file, header, out, err);
}

const dr_codec dr_png_codec = {.name = "png",
                               .recognises = recognises,
                               .read_header = read_header,
                               .decode = decode,
                               .check_whole = check_whole,
                               .encode = dr_libpng_encode};

/* Keeps the ends of members away from TensorFlow's boundaries, and finds one that lies there. */
#include "record/tensorflow_gzip.h"

#include "record/stream.h"

enum {
    PIECE_BYTES = 256 << 10,
    HEADER_BYTES = 10, /* Of our members. */
    /* What gives nothing is the trailer of 8 bytes, the code that ends a block, and perhaps an empty last block. */
    BARREN_BYTES = 16,
    EMPTY_BLOCKS = 7,
};

dr_status dr_gzip_member_write(dr_output *output, dr_bytes member, dr_error *err) {
    static const uint8_t empty_block[] = {0, 0, 0, 0xff, 0xff};
    uint64_t end = output->size + member.size;
    /* Any boundary may turn out to be the last. */
    if (end < PIECE_BYTES || (end - 1) % PIECE_BYTES >= BARREN_BYTES)
        return dr_output_write(output, member.data, member.size, err);
    DR_TRY(dr_output_write(output, member.data, HEADER_BYTES, err));
    for (int i = 0; i < EMPTY_BLOCKS; i++) DR_TRY(dr_output_write(output, empty_block, sizeof empty_block, err));
    return dr_output_write(output, member.data + HEADER_BYTES, member.size - HEADER_BYTES, err);
}

/* Leaves *start 0 unless a member seems to start just after the boundary. */
static dr_status find_member(const dr_pin *file, uint64_t boundary, uint64_t *start, dr_error *err) {
    dr_stream *stream;
    uint8_t bytes[BARREN_BYTES + sizeof "\x1f\x8b\x08" - 1];
    size_t got;
    DR_TRY(dr_stream_open(file, &stream, err));
    dr_stream_seek(stream, boundary);
    dr_status st = dr_stream_read(stream, bytes, sizeof bytes, &got, err);
    dr_stream_free(stream);
    const uint8_t *magic = st == DR_OK ? memmem(bytes + 1, got - 1, "\x1f\x8b\x08", 3) : NULL;
    *start = magic ? boundary + (uint64_t)(magic - bytes) : 0;
    return st == DR_END ? DR_OK : st;
}

/* What the file's first `size` bytes inflate to. *is_whole says that they end with a sound member. */
static dr_status inflated_size(const dr_pin *file, uint64_t size, uint64_t *out, bool *is_whole, dr_error *err) {
    dr_stream *stream;
    uint8_t bytes[32 << 10];
    DR_TRY(dr_stream_open(file, &stream, err));
    dr_stream_end_at(stream, size);
    dr_status st = dr_stream_set_compression(stream, DR_COMPRESSION_GZIP, err);
    while (st == DR_OK) {
        size_t got = 0;
        st = dr_stream_read(stream, bytes, sizeof bytes, &got, err);
        *out += got;
    }
    dr_stream_free(stream);
    *is_whole = st == DR_END;
    return st == DR_END || st == DR_ERR_CORRUPT ? DR_OK : st;
}

dr_status dr_gzip_cuts_tensorflow(const dr_pin *file, bool *is_cut, dr_error *err) {
    uint64_t last = DR_MAX(file->stamp.size, 1) - 1, boundary = last - last % PIECE_BYTES;
    uint64_t start = 0, before = 0, with_member = 0;
    bool is_whole = false;
    *is_cut = false;
    if (boundary) DR_TRY(find_member(file, boundary, &start, err));
    if (!start) return DR_OK;
    DR_TRY(inflated_size(file, boundary, &before, &is_whole, err));
    DR_TRY(inflated_size(file, start, &with_member, &is_whole, err));
    *is_cut = is_whole && with_member == before;
    return DR_OK;
}

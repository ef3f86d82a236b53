/* Drives ISA-L's compressor so that the same input always gives the same bytes. */
#include "record/deflate.h"

#include <isa-l/igzip_lib.h>

/* ISA-L's blocks end where its buffers do, so fixed pieces make the output a function of the input alone. */
enum { INPUT_PIECE_BYTES = 1 << 30, OUTPUT_PIECE_BYTES = 256 << 10 };

struct dr_deflater {
    struct isal_zstream stream;
    uint8_t workspace[ISAL_DEF_LVL3_DEFAULT];
    dr_compression compression;
    bool inside_member;
};

dr_status dr_deflater_new(dr_compression compression, dr_deflater **out, dr_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return dr_fail_nomem(err);
    (*out)->compression = compression;
    return DR_OK;
}

static void start_member(dr_deflater *deflater) {
    /* Whatever an earlier member left here could steer the search for matches. */
    memset(&deflater->stream, 0, sizeof deflater->stream);
    memset(deflater->workspace, 0, sizeof deflater->workspace);
    isal_deflate_init(&deflater->stream);
    /* Levels 1 and 2 of ISA-L 2.30 hash the stream's address by mistake, so their output differs from run to run. */
    deflater->stream.level = 3;
    deflater->stream.level_buf = deflater->workspace;
    deflater->stream.level_buf_size = sizeof deflater->workspace;
    deflater->stream.gzip_flag = deflater->compression == DR_COMPRESSION_GZIP ? IGZIP_GZIP : IGZIP_ZLIB;
}

dr_status dr_deflate(dr_deflater *deflater, dr_bytes input, bool finish, dr_buf *out, dr_error *err) {
    struct isal_zstream *stream = &deflater->stream;
    if (!deflater->inside_member) start_member(deflater);
    deflater->inside_member = !finish;
    while (input.size > 0 || (finish && stream->internal_state.state != ZSTATE_END)) {
        if (!dr_buf_reserve(out, OUTPUT_PIECE_BYTES)) return dr_fail_nomem(err);
        uint32_t piece = (uint32_t)DR_MIN(input.size, INPUT_PIECE_BYTES);
        stream->next_in = input.size ? (uint8_t *)input.data : out->data;
        stream->avail_in = piece;
        stream->end_of_stream = finish && piece == input.size;
        stream->next_out = out->data + out->size;
        stream->avail_out = OUTPUT_PIECE_BYTES;
        if (isal_deflate(stream) != COMP_OK) return dr_fail(err, DR_ERR_IO, "the compressor failed");
        input = (dr_bytes){stream->next_in, input.size - (piece - stream->avail_in)};
        out->size += OUTPUT_PIECE_BYTES - stream->avail_out;
    }
    return DR_OK;
}

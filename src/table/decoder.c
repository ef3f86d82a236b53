/* Reads a text file through decompression and iconv, and detects its byte order mark. */
#include "table/decoder.h"

#include <errno.h>
#include <stdio.h>

#include "text/text.h"

enum { READ_BYTES = 64 << 10, LONGEST_BOM = 4 };

static dr_status read_raw(dr_text_decoder *decoder, dr_buf *out, dr_error *err) {
    size_t got;
    if (!dr_buf_reserve(out, READ_BYTES)) return dr_fail_nomem(err);
    DR_TRY(dr_stream_read(decoder->stream, out->data + out->size, READ_BYTES, &got, err));
    out->size += got;
    return DR_OK;
}

static void drop_front(dr_buf *buf, size_t count) {
    buf->size -= count;
    memmove(buf->data, buf->data + count, buf->size);
}

/* Takes a byte order mark off, and leaves its encoding in *encoding. */
static void take_bom(dr_buf *start, const char **encoding) {
    static const struct {
        const char *bytes, *encoding;
        size_t size;
    } marks[] = {
        {.bytes = DR_UTF8_BOM, .size = DR_UTF8_BOM_BYTES},
        {.bytes = "\xff\xfe\0\0", .size = 4, .encoding = "UTF-32LE"},
        {.bytes = "\0\0\xfe\xff", .size = 4, .encoding = "UTF-32BE"},
        {.bytes = "\xff\xfe", .size = 2, .encoding = "UTF-16LE"},
        {.bytes = "\xfe\xff", .size = 2, .encoding = "UTF-16BE"},
    };
    for (size_t i = 0; i < DR_COUNT(marks); i++) {
        if (start->size < marks[i].size || memcmp(start->data, marks[i].bytes, marks[i].size) != 0) continue;
        drop_front(start, marks[i].size);
        *encoding = marks[i].encoding;
        return;
    }
}

dr_status dr_text_decoder_open(dr_text_decoder *decoder, const dr_pin *file, dr_compression compression,
                               const char *encoding, dr_error *err) {
    *decoder = (dr_text_decoder){0};
    DR_TRY(dr_stream_open(file, &decoder->stream, err));
    if (!compression && dr_compression_from_magic(dr_stream_head(decoder->stream)) == DR_COMPRESSION_GZIP)
        compression = DR_COMPRESSION_GZIP;
    DR_TRY(dr_stream_set_compression(decoder->stream, compression, err));
    dr_status st = DR_OK;
    while (st == DR_OK && decoder->pending.size < LONGEST_BOM) st = read_raw(decoder, &decoder->pending, err);
    if (st > DR_END && st != DR_ERR_CORRUPT) return st; /* Damage is met again by a read, which knows the line. */
    take_bom(&decoder->pending, &encoding);
    if (!encoding) return DR_OK;
    snprintf(decoder->encoding, sizeof decoder->encoding, "%s", encoding);
    decoder->converter = iconv_open("UTF-8", encoding);
    decoder->converts = (intptr_t)decoder->converter != -1;
    return decoder->converts ? DR_OK : dr_fail(err, DR_ERR_ARGUMENT, "this system knows no encoding '%s'", encoding);
}

/* Converts what is pending. `is_valid` is false if that stopped at bytes which no further input can mend. */
static dr_status convert(dr_text_decoder *decoder, bool flush, dr_buf *out, bool *is_valid, dr_error *err) {
    size_t in_left = decoder->pending.size, room = in_left * 4 + 64, out_left = room;
    if (!dr_buf_reserve(out, room)) return dr_fail_nomem(err);
    char *in = (char *)decoder->pending.data, *to = (char *)out->data + out->size;
    *is_valid =
        iconv(decoder->converter, flush ? NULL : &in, &in_left, &to, &out_left) != (size_t)-1 || errno != EILSEQ;
    out->size += room - out_left;
    drop_front(&decoder->pending, decoder->pending.size - in_left);
    return DR_OK;
}

dr_status dr_text_decoder_read(dr_text_decoder *decoder, dr_buf *out, dr_error *err) {
    if (!decoder->converts) {
        if (decoder->pending.size == 0) return read_raw(decoder, out, err);
        dr_buf_append(out, decoder->pending.data, decoder->pending.size);
        dr_buf_free(&decoder->pending);
        return dr_buf_status(out, err);
    }
    size_t before = out->size;
    for (bool ended = false, is_valid;;) {
        /* Some converters hold a letter back in case an accent follows. */
        DR_TRY(convert(decoder, ended, out, &is_valid, err));
        if (out->size > before) return DR_OK;
        if (!is_valid || (ended && decoder->pending.size))
            return dr_fail(err, DR_ERR_DATA, "byte 0x%02x is not %s text; set encoding to the file's own",
                           decoder->pending.data[0], decoder->encoding);
        if (ended) return DR_END;
        dr_status st = read_raw(decoder, &decoder->pending, err);
        if (st > DR_END) return st;
        ended = st == DR_END;
    }
}

void dr_text_decoder_close(dr_text_decoder *decoder) {
    if (decoder->converts) iconv_close(decoder->converter);
    dr_stream_free(decoder->stream);
    dr_buf_free(&decoder->pending);
    *decoder = (dr_text_decoder){0};
}

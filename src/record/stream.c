#include "record/stream.h"

#include <isa-l/igzip_lib.h>
#include <unistd.h>

#include "base/file.h"

enum {
    INPUT_BYTES = 256 << 10,
    HEAD_BYTES = 4096,
    /* ISA-L reads up to 8 bytes past a member's end. They stay before the input so that we can step back. */
    LOOK_BACK_BYTES = 8,
    /* ISA-L 2.30 forgets a gzip header's flags between calls, so a member starts with its whole header in memory. */
    MEMBER_HEADER_BYTES = 80 << 10,
};

struct dr_stream {
    char *path;
    int fd;
    uint64_t size; /* 0 for a pipe. */
    dr_compression compression;
    struct inflate_state *inflater; /* NULL when plain. */
    uint8_t *next, *end;            /* The unread input. */
    bool file_ended, inside_member;
    const char *damage;
    uint8_t input[LOOK_BACK_BYTES + INPUT_BYTES];
};

static size_t unread(const dr_stream *s) { return (size_t)(s->end - s->next); }

static dr_status fill(dr_stream *s, size_t total, dr_error *err) {
    size_t kept = unread(s), got;
    memmove(s->input, s->next - LOOK_BACK_BYTES, LOOK_BACK_BYTES + kept);
    s->next = s->input + LOOK_BACK_BYTES;
    s->end = s->next + kept;
    DR_TRY(dr_file_read(s->fd, s->path, s->end, total - kept, &got, err));
    s->end += got;
    s->file_ended = kept + got < total;
    return DR_OK;
}

dr_status dr_stream_open(const char *path, dr_stream **out, dr_error *err) {
    *out = NULL;
    dr_stream *s = malloc(sizeof *s);
    if (!s) return dr_fail_nomem(err);
    memset(s, 0, offsetof(dr_stream, input) + LOOK_BACK_BYTES);
    s->next = s->end = s->input + LOOK_BACK_BYTES;
    s->path = strdup(path);
    dr_status st = dr_file_open(path, &s->fd, &s->size, err);
    if (st == DR_OK) st = s->path ? fill(s, HEAD_BYTES, err) : dr_fail_nomem(err);
    if (st != DR_OK) {
        dr_stream_free(s);
        return st;
    }
    *out = s;
    return DR_OK;
}

dr_bytes dr_stream_head(const dr_stream *stream) { return (dr_bytes){stream->next, unread(stream)}; }

dr_status dr_stream_set_compression(dr_stream *stream, dr_compression compression, dr_error *err) {
    stream->compression = compression;
    if (compression != DR_COMPRESSION_GZIP && compression != DR_COMPRESSION_ZLIB) return DR_OK;
    stream->inflater = calloc(1, sizeof *stream->inflater);
    return stream->inflater ? DR_OK : dr_fail_nomem(err);
}

static dr_status read_plain(dr_stream *s, uint8_t *data, size_t size, size_t *got, dr_error *err) {
    *got = DR_MIN(size, unread(s));
    memcpy(data, s->next, *got);
    s->next += *got;
    if (*got == 0) DR_TRY(dr_file_read(s->fd, s->path, data, size, got, err));
    return *got ? DR_OK : DR_END;
}

static dr_status start_member(dr_stream *s, dr_error *err) {
    if (unread(s) < MEMBER_HEADER_BYTES && !s->file_ended) DR_TRY(fill(s, INPUT_BYTES, err));
    if (unread(s) == 0) return DR_END;
    if (dr_compression_from_magic(dr_stream_head(s)) != s->compression) s->damage = "has bytes that are not part of it";
    isal_inflate_init(s->inflater);
    s->inflater->crc_flag = s->compression == DR_COMPRESSION_GZIP ? ISAL_GZIP : ISAL_ZLIB;
    s->inside_member = true;
    return DR_OK;
}

static void inflate_some(dr_stream *s, uint8_t *data, size_t size, size_t *got) {
    struct inflate_state *inflater = s->inflater;
    inflater->next_in = s->next;
    inflater->avail_in = (uint32_t)unread(s);
    inflater->next_out = data;
    inflater->avail_out = (uint32_t)DR_MIN(size, (size_t)1 << 30);
    int result = isal_inflate(inflater);
    s->next = inflater->next_in;
    *got = (size_t)(inflater->next_out - data);
    if (result != ISAL_DECOMP_OK) {
        s->damage = result == ISAL_INCORRECT_CHECKSUM ? "has a wrong checksum" : "is damaged";
    } else if (inflater->block_state == ISAL_BLOCK_FINISH) {
        s->next -= inflater->read_in_length / 8;
        s->inside_member = false;
    } else if (*got == 0 && unread(s) == 0 && s->file_ended) {
        s->damage = "is truncated";
    }
}

dr_status dr_stream_read(dr_stream *stream, uint8_t *data, size_t size, size_t *got, dr_error *err) {
    if (!stream->inflater) return read_plain(stream, data, size, got, err);
    for (*got = 0; *got == 0;) {
        if (stream->damage)
            return dr_fail(err, DR_ERR_CORRUPT, "the %s stream %s", dr_compression_name(stream->compression),
                           stream->damage);
        if (!stream->inside_member)
            DR_TRY(start_member(stream, err));
        else if (unread(stream) == 0 && !stream->file_ended)
            DR_TRY(fill(stream, INPUT_BYTES, err));
        else
            inflate_some(stream, data, size, got);
    }
    return DR_OK;
}

uint64_t dr_stream_seekable_size(const dr_stream *stream) { return stream->inflater ? 0 : stream->size; }

dr_status dr_stream_seek(dr_stream *stream, uint64_t offset, dr_error *err) {
    stream->next = stream->end;
    return lseek(stream->fd, (off_t)offset, SEEK_SET) < 0 ? dr_fail_errno(err, stream->path, "seek") : DR_OK;
}

void dr_stream_free(dr_stream *stream) {
    if (!stream) return;
    if (stream->fd >= 0) close(stream->fd);
    free(stream->inflater);
    free(stream->path);
    free(stream);
}

dr_compression dr_compression_from_magic(dr_bytes head) {
    const uint8_t *b = head.data;
    if (head.size >= 3 && b[0] == 0x1f && b[1] == 0x8b && b[2] == 8) return DR_COMPRESSION_GZIP;
    if (head.size >= 2 && (b[0] & 0x8f) == 8 && (b[0] << 8 | b[1]) % 31 == 0) return DR_COMPRESSION_ZLIB;
    return DR_COMPRESSION_NONE;
}

const char *dr_compression_name(dr_compression compression) {
    return compression == DR_COMPRESSION_GZIP ? "gzip" : compression == DR_COMPRESSION_ZLIB ? "zlib" : "none";
}

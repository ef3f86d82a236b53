/* Buffers a file's input, inflates it member by member, and finds the next member after damage. */
#include "record/stream.h"

#include <isa-l/igzip_lib.h>

#include "base/poll.h"
#include "record/members.h"

enum {
    INPUT_BYTES = 256 << 10,
    HEAD_BYTES = 4096,
    /* ISA-L reads up to 8 bytes past a member's end. They stay before the input so that we can step back. */
    LOOK_BACK_BYTES = 8,
    /* ISA-L 2.30 forgets a gzip header's flags between calls, so a member starts with its whole header in memory. */
    MEMBER_HEADER_BYTES = 80 << 10,
};

struct dr_stream {
    dr_file *file;
    uint64_t size;     /* 0 for a pipe. */
    uint64_t limit;    /* Where reading ends, if the file does not end first. */
    uint64_t position; /* In the file, of `end`. */
    dr_compression compression;
    struct inflate_state *inflater; /* NULL when plain. */
    uint8_t *next, *end;            /* The unread input. */
    bool file_ended, inside_member;
    const char *damage;
    uint64_t member_start, member_output; /* Where the member lies in the file, and how much it has given. */
    uint64_t reread;                      /* Bytes that resuming has stepped back over. */
    dr_members members;                   /* Unused while it has no threads. */
    dr_bytes inflated;                    /* The rest of a run that `members` inflated. */
    uint8_t input[LOOK_BACK_BYTES + INPUT_BYTES];
};

static size_t unread(const dr_stream *s) { return (size_t)(s->end - s->next); }

static dr_status read_file(dr_stream *s, uint8_t *data, size_t size, size_t *got, dr_error *err) {
    size = DR_MIN(size, s->limit - s->position);
    if (s->position > 0) DR_TRY(dr_thread_poll_check(err));
    DR_TRY(dr_file_read_at(s->file, s->position, data, size, got, err));
    s->position += *got;
    return dr_file_check(s->file, err);
}

static dr_status fill(dr_stream *s, size_t total, dr_error *err) {
    size_t kept = unread(s), got;
    memmove(s->input, s->next - LOOK_BACK_BYTES, LOOK_BACK_BYTES + kept);
    s->next = s->input + LOOK_BACK_BYTES;
    s->end = s->next + kept;
    DR_TRY(read_file(s, s->end, total - kept, &got, err));
    s->end += got;
    s->file_ended = kept + got < total;
    return DR_OK;
}

static dr_status start(dr_stream *s, const dr_pin *file, dr_error *err) {
    DR_TRY(dr_pin_open(file, &s->file, err));
    s->size = dr_file_length(s->file);
    s->limit = UINT64_MAX;
    return fill(s, HEAD_BYTES, err);
}

dr_status dr_stream_open(const dr_pin *file, dr_stream **out, dr_error *err) {
    *out = NULL;
    dr_stream *s = malloc(sizeof *s);
    if (!s) return dr_fail_nomem(err);
    memset(s, 0, offsetof(dr_stream, input) + LOOK_BACK_BYTES);
    s->next = s->end = s->input + LOOK_BACK_BYTES;
    dr_status st = start(s, file, err);
    if (st != DR_OK) {
        dr_stream_free(s);
        return st;
    }
    *out = s;
    return DR_OK;
}

const dr_pin *dr_stream_file(const dr_stream *stream) { return dr_file_pin(stream->file); }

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
    if (*got == 0) DR_TRY(read_file(s, data, size, got, err));
    return *got ? DR_OK : DR_END;
}

/* Leaves `inflated` empty if the next member has to be inflated here. */
static dr_status take_members(dr_stream *s, dr_error *err) {
    uint64_t start = dr_stream_position(s), end = start;
    bool needs_more = start >= s->members.limit && start < s->size;
    if (needs_more) {
        dr_buf *input = &s->members.input;
        if (!dr_buf_reset(input, DR_MIN(s->size - start, DR_MEMBERS_INPUT_BYTES))) return dr_fail_nomem(err);
        dr_stream_seek(s, start);
        DR_TRY(read_file(s, input->data, input->size, &input->size, err));
        DR_TRY(dr_members_inflate(&s->members, start, s->position == s->size, err));
    }
    s->inflated = dr_members_take(&s->members, &end);
    if (needs_more || end != start) dr_stream_seek(s, end);
    return DR_OK;
}

static dr_status start_member(dr_stream *s, dr_error *err) {
    if (s->members.threads) DR_TRY(take_members(s, err));
    if (s->inflated.size) return DR_OK;
    if (unread(s) < MEMBER_HEADER_BYTES && !s->file_ended) DR_TRY(fill(s, INPUT_BYTES, err));
    if (unread(s) == 0) return DR_END;
    s->member_start = dr_stream_position(s);
    s->member_output = 0;
    if (dr_compression_from_magic(dr_stream_head(s)) != s->compression) s->damage = "has bytes that are not part of it";
    isal_inflate_init(s->inflater);
    s->inflater->crc_flag = s->compression == DR_COMPRESSION_GZIP ? ISAL_GZIP : ISAL_ZLIB;
    s->inside_member = true;
    return DR_OK;
}

static void give_inflated(dr_stream *s, uint8_t *data, size_t size, size_t *got) {
    *got = DR_MIN(size, s->inflated.size);
    memcpy(data, s->inflated.data, *got);
    s->inflated = dr_bytes_after(s->inflated, *got);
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
    s->member_output += *got;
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
        if (stream->inflated.size)
            give_inflated(stream, data, size, got);
        else if (!stream->inside_member)
            DR_TRY(start_member(stream, err));
        else if (unread(stream) == 0 && !stream->file_ended)
            DR_TRY(fill(stream, INPUT_BYTES, err));
        else
            inflate_some(stream, data, size, got);
    }
    return DR_OK;
}

void dr_stream_use_threads(dr_stream *stream, size_t threads) {
    if (stream->compression == DR_COMPRESSION_GZIP && stream->size) stream->members.threads = threads;
}

uint64_t dr_stream_position(const dr_stream *stream) { return stream->position - unread(stream); }

static dr_status move_to(dr_stream *s, uint64_t offset, dr_error *err) {
    if (s->position - offset <= (size_t)(s->end - (s->input + LOOK_BACK_BYTES))) {
        s->next = s->end - (s->position - offset);
        return DR_OK;
    }
    /* The bytes before the place come too, since they may hold the size of the member that ends there. */
    size_t before = DR_MIN(offset, LOOK_BACK_BYTES);
    dr_stream_seek(s, offset - before);
    DR_TRY(fill(s, INPUT_BYTES, err));
    s->next += DR_MIN(before, unread(s));
    return DR_OK;
}

static dr_status find_member(dr_stream *s, dr_error *err) {
    for (;;) {
        uint8_t *magic = memmem(s->next, unread(s), "\x1f\x8b\x08", 3);
        s->next = magic ? magic : s->end - DR_MIN(unread(s), 2);
        if (magic || s->file_ended) return magic ? DR_OK : DR_END;
        DR_TRY(fill(s, INPUT_BYTES, err));
    }
}

dr_status dr_stream_resume(dr_stream *stream, dr_stream_gap *gap, dr_error *err) {
    uint64_t stopped = DR_MAX(dr_stream_position(stream), stream->member_start + 1);
    *gap = (dr_stream_gap){
        .start = stream->member_start, .stopped = stopped, .end = stream->size, .output = stream->member_output};
    if (stream->compression != DR_COMPRESSION_GZIP || !stream->size) return DR_END;
    /* A damaged member can swallow sound ones, so the search starts over inside it. Doing that without a bound would
     * take quadratic time on a file made of false starts. */
    stream->reread += stopped - stream->member_start;
    DR_TRY(move_to(stream, stream->reread / 8 <= stream->size ? stream->member_start + 1 : stopped, err));
    DR_TRY(find_member(stream, err));
    gap->end = dr_stream_position(stream);
    gap->stated_output = dr_load_le32(stream->next - 4);
    stream->damage = NULL;
    stream->inside_member = false;
    return DR_OK;
}

uint64_t dr_stream_seekable_size(const dr_stream *stream) {
    return stream->inflater || !dr_file_seeks_cheaply(stream->file) ? 0 : stream->size;
}

void dr_stream_seek(dr_stream *stream, uint64_t offset) {
    stream->next = stream->end;
    stream->position = offset;
    stream->file_ended = false;
}

void dr_stream_end_at(dr_stream *stream, uint64_t offset) { stream->limit = DR_MAX(offset, stream->position); }

void dr_stream_free(dr_stream *stream) {
    if (!stream) return;
    dr_file_close(stream->file);
    dr_members_free(&stream->members);
    free(stream->inflater);
    free(stream);
}

dr_compression dr_compression_from_magic(dr_bytes head) {
    const uint8_t *b = head.data;
    if (head.size >= 3 && b[0] == 0x1f && b[1] == 0x8b && b[2] == 8) return DR_COMPRESSION_GZIP;
    if (head.size >= 2 && (b[0] & 0x8f) == 8 && (b[0] << 8 | b[1]) % 31 == 0) return DR_COMPRESSION_ZLIB;
    return DR_COMPRESSION_NONE;
}

const char *dr_compression_name(dr_compression compression) {
    if (compression == DR_COMPRESSION_GZIP) return "gzip";
    return compression == DR_COMPRESSION_ZLIB ? "zlib" : "none";
}

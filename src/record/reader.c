/* Reads a record file from start to end through a window, and seeks past payloads that are not wanted. */
#include "record/reader.h"

#include "base/limits.h"
#include "record/causes.h"
#include "record/framing.h"
#include "record/stream.h"

enum { READ_AHEAD_BYTES = 128 << 10, FIRST_PIECE_BYTES = 8 << 20 };

struct dr_reader {
    dr_reader_options options;
    dr_stream *stream;
    const dr_pin *file; /* The stream's. */
    dr_crc_fn crc;
    dr_buf window;   /* Bytes read from the stream. */
    size_t consumed; /* Of the window. */
    uint64_t record, offset, next_offset;
    bool ended;
    bool skipped; /* The last payload was left unread, so the next may be too. */
};

/* A plain file can start with gzip's or zlib's magic bytes, so the header's checksum is tried first. */
dr_compression dr_detect_compression(dr_bytes head) {
    if (head.size >= DR_RECORD_HEADER && dr_record_header_valid(head.data)) return DR_COMPRESSION_NONE;
    return dr_compression_from_magic(head);
}

dr_status dr_reader_open(const char *path, const dr_reader_options *options, dr_reader **out, dr_error *err) {
    dr_pin file = dr_unpinned(path);
    return dr_reader_open_pinned(&file, options, out, err);
}

dr_status dr_reader_open_pinned(const dr_pin *file, const dr_reader_options *options, dr_reader **out, dr_error *err) {
    *out = NULL;
    dr_reader *r = calloc(1, sizeof *r);
    if (!r) return dr_fail_nomem(err);
    r->crc = dr_crc32c_select(dr_cpu_detect());
    dr_status st = dr_copy_options(&r->options, sizeof r->options, options, err);
    if (st == DR_OK && r->options.compression > DR_COMPRESSION_ZLIB)
        st = dr_fail(err, DR_ERR_ARGUMENT, "%s: unknown compression %" PRIu32, file->name, r->options.compression);
    if (st == DR_OK) st = dr_stream_open(file, &r->stream, err);
    if (st == DR_OK) {
        r->file = dr_stream_file(r->stream);
        if (!r->options.max_record_bytes) r->options.max_record_bytes = (uint64_t)DR_DEFAULT_LIMITS.record_bytes;
        if (!r->options.compression) r->options.compression = dr_detect_compression(dr_stream_head(r->stream));
        st = dr_stream_set_compression(r->stream, r->options.compression, err);
    }
    if (st != DR_OK) {
        dr_reader_free(r);
        return st;
    }
    *out = r;
    return DR_OK;
}

static size_t available(const dr_reader *r) { return r->window.size - r->consumed; }

static dr_status refill_window(dr_reader *r, size_t wanted, dr_error *err) {
    if (r->consumed) memmove(r->window.data, r->window.data + r->consumed, available(r));
    r->window.size -= r->consumed;
    r->consumed = 0;
    while (r->window.size < wanted) {
        /* Memory follows the bytes that really come, whatever the header claims. */
        size_t missing = DR_MIN(wanted - r->window.size + DR_RECORD_HEADER, r->window.size + FIRST_PIECE_BYTES);
        size_t piece = r->skipped ? missing : DR_MAX(missing, READ_AHEAD_BYTES), got;
        if (!dr_buf_reserve(&r->window, piece)) return dr_fail_nomem(err);
        dr_status st = dr_stream_read(r->stream, r->window.data + r->window.size, piece, &got, err);
        if (st != DR_OK) return st == DR_END ? DR_OK : st;
        r->window.size += got;
    }
    return DR_OK;
}

/* Makes `wanted` bytes available, or fewer if the stream ends first. */
static inline dr_status fill_window(dr_reader *r, size_t wanted, dr_error *err) {
    return available(r) >= wanted ? DR_OK : refill_window(r, wanted, err);
}

static dr_status fail_header(const dr_reader *r, dr_error *err) {
    if (r->offset > 0) return dr_fail(err, DR_ERR_CORRUPT, "corrupted header: the length fails its checksum");
    const char *wrong_file = dr_wrong_file_cause(dr_buf_bytes(&r->window));
    if (wrong_file) return dr_fail(err, DR_ERR_CORRUPT, "%s", wrong_file);
    return dr_fail(err, DR_ERR_CORRUPT, "not a TFRecord file, or a corrupted header: the length fails its checksum");
}

static dr_status load_header(dr_reader *r, size_t *payload_size, dr_error *err) {
    DR_TRY(fill_window(r, DR_RECORD_HEADER, err));
    if (available(r) == 0) return DR_END;
    if (available(r) < DR_RECORD_HEADER)
        return dr_fail(err, DR_ERR_CORRUPT, "truncated: %zu bytes are left where a header of 12 should be",
                       available(r));
    if (!dr_header_intact(r->crc, r->window.data + r->consumed)) return fail_header(r, err);
    uint64_t size = dr_load_le64(r->window.data + r->consumed);
    if (size > r->options.max_record_bytes || size > SIZE_MAX / 2)
        return dr_fail(err, DR_ERR_CORRUPT, "a length of %" PRIu64 " bytes is over the limit of %" PRIu64, size,
                       r->options.max_record_bytes);
    *payload_size = size;
    return DR_OK;
}

static dr_status load_payload(dr_reader *r, size_t size, dr_error *err) {
    r->skipped = false;
    DR_TRY(fill_window(r, size + DR_RECORD_OVERHEAD, err));
    if (available(r) >= size + DR_RECORD_OVERHEAD) return DR_OK;
    return dr_fail(err, DR_ERR_CORRUPT, "truncated: the file ends %zu bytes into a record of %zu", available(r),
                   size + DR_RECORD_OVERHEAD);
}

static void skip_payload(dr_reader *r, size_t size) {
    r->next_offset += size + DR_RECORD_OVERHEAD;
    if (available(r) >= size + DR_RECORD_OVERHEAD) {
        r->consumed += size + DR_RECORD_OVERHEAD;
        return;
    }
    r->consumed = r->window.size = 0;
    r->skipped = size >= DR_LARGE_RECORD;
    dr_stream_seek(r->stream, r->next_offset);
}

static dr_status take_payload(dr_reader *r, dr_record *record, dr_error *err) {
    const uint8_t *data = r->window.data + r->consumed + DR_RECORD_HEADER;
    r->consumed += record->size + DR_RECORD_OVERHEAD;
    r->next_offset += record->size + DR_RECORD_OVERHEAD;
    if (record->check_crc) DR_TRY(dr_payload_check(r->crc, data, record->size, err));
    record->payload = data;
    return DR_OK;
}

dr_status dr_reader_locate(dr_reader *reader, size_t unread_from, dr_record *record, dr_error *err) {
    *record = (dr_record){.file = reader->file, .number = reader->record, .offset = reader->next_offset};
    record->check_crc = !reader->options.skip_payload_crc;
    if (reader->ended) return DR_END;
    reader->offset = reader->next_offset;
    reader->record++;
    dr_status st = load_header(reader, &record->size, err);
    /* A record that the file cuts short is read, so that it is reported here. */
    bool unread = st == DR_OK && record->size >= unread_from &&
                  record->offset + record->size + DR_RECORD_OVERHEAD <= dr_stream_seekable_size(reader->stream);
    if (unread) skip_payload(reader, record->size);
    if (st == DR_OK && !unread) st = load_payload(reader, record->size, err);
    reader->ended = st != DR_OK;
    if (st == DR_OK && !unread) st = take_payload(reader, record, err);
    return st == DR_ERR_CORRUPT ? dr_record_fail(record, st, err) : st;
}

dr_status dr_reader_next(dr_reader *reader, dr_bytes *payload, dr_error *err) {
    dr_record record;
    dr_status st = dr_reader_locate(reader, SIZE_MAX, &record, err);
    *payload = (dr_bytes){record.payload, st == DR_OK ? record.size : 0};
    return st;
}

bool dr_reader_ended(const dr_reader *reader) { return reader->ended; }

const dr_pin *dr_reader_file(const dr_reader *reader) { return reader->file; }

uint64_t dr_reader_position(const dr_reader *reader) { return dr_stream_position(reader->stream); }

uint64_t dr_reader_offset(const dr_reader *reader) { return reader->offset; }

dr_compression dr_reader_compression(const dr_reader *reader) { return reader->options.compression; }

void dr_reader_free(dr_reader *reader) {
    if (!reader) return;
    dr_stream_free(reader->stream);
    dr_buf_free(&reader->window);
    free(reader);
}

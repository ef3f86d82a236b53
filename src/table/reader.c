/* Reads CSV records through a window of decoded text that grows to hold the longest. */
#include "table/reader.h"

#include "base/limits.h"

dr_status dr_csv_open(dr_csv_reader *reader, const dr_pin *file, dr_compression compression, const char *encoding,
                      uint64_t max_record_bytes, dr_error *err) {
    uint64_t limit = max_record_bytes ? max_record_bytes : (uint64_t)DR_DEFAULT_LIMITS.line_bytes;
    *reader = (dr_csv_reader){.path = file->name, .limit_name = "max_record_bytes", .max_record_bytes = limit};
    if (!dr_buf_reserve(&reader->window, 0)) return dr_fail_nomem(err);
    return dr_text_decoder_open(&reader->decoder, file, compression, encoding, err);
}

static dr_bytes unread(const dr_csv_reader *reader) {
    return (dr_bytes){reader->window.data + reader->consumed, reader->window.size - reader->consumed};
}

/* A fault is reported only once no text comes before it. */
static dr_status fill(dr_csv_reader *reader, size_t size, dr_error *err) {
    dr_buf *window = &reader->window;
    if (reader->file_ended) return DR_OK;
    window->size -= reader->consumed;
    if (reader->consumed) memmove(window->data, window->data + reader->consumed, window->size);
    reader->consumed = 0;
    for (size_t before = window->size; window->size < size && !reader->file_ended;) {
        dr_status st = dr_text_decoder_read(&reader->decoder, window, err);
        reader->file_ended = st == DR_END;
        if (st == DR_ERR_DATA || st == DR_ERR_CORRUPT) return window->size > before ? DR_OK : st;
        if (st > DR_END) return st;
    }
    /* DOS tools mark the end of a file with Ctrl-Z. */
    if (reader->file_ended && reader->syntax.lenient && window->size && window->data[window->size - 1] == 0x1a)
        window->size--;
    return DR_OK;
}

static dr_status read_record(dr_csv_reader *reader, dr_error *err) {
    dr_csv_record *record = &reader->record;
    for (;;) {
        dr_bytes text = unread(reader);
        if (text.size == 0 && reader->file_ended) return DR_END;
        record->line_count = 1;
        record->incomplete = !reader->file_ended && dr_is_one_long_line(text);
        if (!record->incomplete) DR_TRY(dr_csv_tokenize(reader->syntax, text, reader->file_ended, record, err));
        /* An incomplete record may end in the CR of its line end. */
        size_t least_size = record->incomplete ? DR_MAX(text.size, 1) - 1 : record->raw.size;
        if (least_size > reader->max_record_bytes)
            return dr_fail(err, DR_ERR_DATA, "the record is longer than the limit of %" PRIu64 " bytes (%s)%s",
                           reader->max_record_bytes, reader->limit_name,
                           record->line_count > 1 ? "; is a quote left open?" : "");
        if (!record->incomplete) return DR_OK;
        /* Doubling keeps a long record from being cut again and again. */
        DR_TRY(fill(reader, DR_MIN(text.size * 2, reader->max_record_bytes) + 2, err));
    }
}

dr_status dr_csv_read(dr_csv_reader *reader, dr_error *err) {
    reader->line = reader->lines_passed + 1;
    dr_status st = read_record(reader, err);
    if (st == DR_OK) {
        dr_csv_consume(reader, reader->record.size, reader->record.line_count);
        return st;
    }
    reader->consumed = reader->window.size;
    reader->file_ended = true;
    if (st != DR_ERR_DATA && st != DR_ERR_CORRUPT) return st;
    return dr_fail_within(err, st, "%s:%" PRIu64, reader->path, reader->line);
}

dr_status dr_csv_peek(dr_csv_reader *reader, size_t size, dr_bytes *out, dr_error *err) {
    dr_status st = fill(reader, size, err);
    *out = unread(reader);
    return st == DR_ERR_DATA || st == DR_ERR_CORRUPT ? DR_OK : st;
}

dr_status dr_csv_skip_lines(dr_csv_reader *reader, uint64_t count, dr_error *err) {
    dr_csv_syntax syntax = reader->syntax;
    dr_status st = DR_OK;
    reader->syntax = (dr_csv_syntax){.separator = ','};
    for (; st == DR_OK && count > 0; count--) st = dr_csv_read(reader, err);
    reader->syntax = syntax;
    return st == DR_END ? DR_OK : st;
}

void dr_csv_close(dr_csv_reader *reader) {
    dr_text_decoder_close(&reader->decoder);
    dr_csv_record_free(&reader->record);
    dr_buf_free(&reader->window);
    *reader = (dr_csv_reader){0};
}

dr_excerpt dr_excerpt_of(dr_bytes text) {
    dr_excerpt out = {{0}};
    size_t size = DR_MIN(text.size, sizeof out.text - sizeof "...");
    while (size > 0 && size < text.size && (text.data[size] & 0xc0) == 0x80) size--;
    for (size_t i = 0; i < size; i++) out.text[i] = (char)(text.data[i] ? text.data[i] : '?');
    if (size < text.size) memcpy(out.text + size, "...", sizeof "...");
    return out;
}

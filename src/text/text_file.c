/* Loading text files within the limits. */
#include "text/text.h"

#include "io/file.h"

enum { PIECE_BYTES = 1 << 20 };

static dr_status fail_long_line(const dr_limits *limits, dr_error *err) {
    return dr_fail(err, DR_ERR_DATA, "the line is " DR_TOO_LONG, limits->line_bytes);
}

dr_status dr_text_check_lines(dr_buf *text, const dr_limits *limits, uint32_t *line, dr_error *err) {
    const char *at = dr_buf_text(text), *end = at + text->size;
    for (*line = 1; end - at > limits->line_bytes && *at; ++*line) {
        size_t length = strcspn(at, "\r\n");
        if (length > (size_t)limits->line_bytes) return fail_long_line(limits, err);
        at += length + dr_line_end_length(at + length);
    }
    return DR_OK;
}

dr_status dr_text_read_document(const char *path, const dr_limits *limits, dr_buf *out, dr_error *err) {
    dr_status st = dr_file_load(path, dr_document_bytes(limits), out, err);
    if (st != DR_ERR_DATA) return st;
    return dr_fail(err, st, "the file is larger than the limit of %" PRIu64 " bytes (limits.line_bytes)",
                   dr_document_bytes(limits));
}

static dr_status read_pieces(dr_file *file, const char *path, const dr_limits *limits, dr_buf *out, uint32_t *line,
                             dr_error *err) {
    uint64_t size = dr_file_length(file);
    size_t piece = size ? DR_MIN(size + 1, PIECE_BYTES) : PIECE_BYTES, got = piece, unbroken = 0;
    while (DR_MAX(size, out->size) <= DR_MAX_TEXT_FILE_BYTES) {
        if (got < piece) return DR_OK;
        if (!dr_buf_reserve(out, piece)) return dr_fail(err, DR_ERR_NOMEM, "%s: no memory to read it", path);
        uint8_t *fresh = out->data + out->size;
        DR_TRY(dr_file_read(file, fresh, piece, &got, err));
        out->size += got;
        unbroken = got < PIECE_BYTES || memchr(fresh, '\n', got) || memchr(fresh, '\r', got) ? 0 : unbroken + got;
        if (unbroken > (size_t)limits->line_bytes * (dr_is_utf16(dr_buf_bytes(out)) ? 2 : 1) + sizeof DR_UTF8_BOM) {
            *line = 1 + (uint32_t)dr_count_newlines(dr_buf_bytes(out));
            return fail_long_line(limits, err);
        }
    }
    return dr_fail(err, DR_ERR_DATA, "the file is larger than the limit of %" PRIu64 " bytes", DR_MAX_TEXT_FILE_BYTES);
}

dr_status dr_text_read_list(const char *path, const dr_limits *limits, dr_buf *out, uint32_t *line, dr_error *err) {
    dr_file *file;
    *line = 0;
    dr_buf_clear(out);
    DR_TRY(dr_file_open(path, &file, err));
    dr_status st = read_pieces(file, path, limits, out, line, err);
    dr_file_close(file);
    return st;
}

static dr_status prefix_location(dr_status st, const char *path, uint32_t line, dr_error *err) {
    if (st != DR_ERR_DATA) return st;
    return line ? dr_fail_within(err, st, "%s:%" PRIu32, path, line) : dr_fail_within(err, st, "%s", path);
}

static dr_status decode(const char *path, dr_buf *text, dr_error *err) {
    uint32_t line;
    dr_status st = dr_text_decode(text, &line, err);
    return prefix_location(st, path, line, err);
}

dr_status dr_text_load(const char *path, dr_buf *out, dr_error *err) {
    DR_TRY(dr_file_load(path, DR_MAX_TEXT_FILE_BYTES, out, err));
    return decode(path, out, err);
}

dr_status dr_text_load_document(const char *path, const dr_limits *limits, dr_buf *out, dr_error *err) {
    DR_TRY(prefix_location(dr_text_read_document(path, limits, out, err), path, 0, err));
    return decode(path, out, err);
}

dr_status dr_text_load_list(const char *path, const dr_limits *limits, dr_buf *out, dr_error *err) {
    uint32_t line;
    dr_status st = dr_text_read_list(path, limits, out, &line, err);
    if (st == DR_OK) st = dr_text_decode(out, &line, err);
    if (st == DR_OK) st = dr_text_check_lines(out, limits, &line, err);
    return prefix_location(st, path, line, err);
}

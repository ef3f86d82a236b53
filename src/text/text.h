/* Text files as people save them: with a BOM, in UTF-16, with any line ends and any spacing. */
#pragma once

#include "base/buffer.h"
#include "base/limits.h"
#include "base/utf8.h"

#define DR_MAX_TEXT_FILE_BYTES ((uint64_t)1 << 30)

static inline bool dr_is_utf16(dr_bytes text) {
    return dr_bytes_start_with(text, "\xff\xfe") || dr_bytes_start_with(text, "\xfe\xff");
}

/* Converts bytes to UTF-8 from an encoding that iconv knows. With DR_ERR_DATA they stay as they were; the message has
 * the cause and `line` the place. */
dr_status dr_text_convert(dr_buf *text, const char *encoding, uint32_t *line, dr_error *err);
/* Turns a file's bytes into UTF-8 without a BOM, with a NUL after it. UTF-16 is converted when it has a BOM. Other
 * bytes that are not UTF-8, and NUL, are DR_ERR_DATA; the message has the cause and `line` the place. */
dr_status dr_text_decode(dr_buf *text, uint32_t *line, dr_error *err);
/* Fails in the same way if a line of a decoded text is over the limit. */
dr_status dr_text_check_lines(dr_buf *text, const dr_limits *limits, uint32_t *line, dr_error *err);

/* These give a file's bytes. A document may have dr_document_bytes(). A list may have DR_MAX_TEXT_FILE_BYTES, but is
 * given up once a line is clearly too long. With DR_ERR_DATA the message has the cause only, and `line` is 0 if that is
 * the file's size. */
dr_status dr_text_read_document(const char *path, const dr_limits *limits, dr_buf *out, dr_error *err);
dr_status dr_text_read_list(const char *path, const dr_limits *limits, dr_buf *out, uint32_t *line, dr_error *err);

/* These also decode the file, and name it in every message. */
dr_status dr_text_load(const char *path, dr_buf *out, dr_error *err); /* Its lines may have any length. */
dr_status dr_text_load_document(const char *path, const dr_limits *limits, dr_buf *out, dr_error *err);
dr_status dr_text_load_list(const char *path, const dr_limits *limits, dr_buf *out, dr_error *err);

size_t dr_count_newlines(dr_bytes text);
/* The length of the CR, LF or CR LF at `end`; 0 at the text's NUL. */
static inline size_t dr_line_end_length(const char *end) { return end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != 0; }

/* Takes the white space off both ends, in place. */
char *dr_trim(char *text);

/* The same, and each run of white space inside becomes one plain space. */
char *dr_tidy_spaces(char *text);

/* Cuts a loaded text into lines, in place. Start from {.rest = text}. */
typedef struct dr_lines {
    char *rest;
    uint32_t number; /* Of the line last returned, from 1. */
} dr_lines;

/* The next line that is not blank, without the white space around it; NULL at the end. */
char *dr_lines_next(dr_lines *lines);

/* Cuts the next field off a line, in place; NULL when none is left. Any run of white space separates fields. */
char *dr_field_next(char **line);

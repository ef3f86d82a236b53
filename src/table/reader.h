/* The records of one CSV file, with their line numbers. */
#pragma once

#include "table/decoder.h"
#include "table/tokenizer.h"

typedef struct dr_csv_reader {
    dr_csv_syntax syntax; /* The caller's to set. */
    dr_csv_record record; /* The last one read. */
    uint64_t line;        /* Where that starts. */
    const char *path;
    const char *limit_name; /* The setting that a message names for a record that is too long. */

    dr_text_decoder decoder;
    dr_buf window;
    size_t consumed;
    uint64_t lines_passed, max_record_bytes;
    bool file_ended;
} dr_csv_reader;

/* The file's name is borrowed, and a limit of 0 is the default. Close the reader after a failure too. */
dr_status dr_csv_open(dr_csv_reader *reader, const dr_pin *file, dr_compression compression, const char *encoding,
                      uint64_t max_record_bytes, dr_error *err);
/* Reads a record, which may have a fault. After a failure, which names file and line, comes DR_END. */
dr_status dr_csv_read(dr_csv_reader *reader, dr_error *err);
/* The unread text: at least `size` bytes unless the file ends or is damaged. It ends the last record's life. */
dr_status dr_csv_peek(dr_csv_reader *reader, size_t size, dr_bytes *out, dr_error *err);
/* A reader of nothing but `text`, a part of the unread text. It owns only its record. */
static inline dr_csv_reader dr_csv_view(const dr_csv_reader *reader, dr_bytes text) {
    return (dr_csv_reader){.syntax = reader->syntax,
                           .path = reader->path,
                           .limit_name = reader->limit_name,
                           .window = {.data = (uint8_t *)text.data, .size = text.size},
                           .max_record_bytes = reader->max_record_bytes,
                           .file_ended = true};
}
/* Takes whole records off the unread text. */
static inline void dr_csv_consume(dr_csv_reader *reader, size_t bytes, uint64_t lines) {
    reader->consumed += bytes;
    reader->lines_passed += lines;
}
/* Passes over lines, whatever quotes they hold. */
dr_status dr_csv_skip_lines(dr_csv_reader *reader, uint64_t count, dr_error *err);
void dr_csv_close(dr_csv_reader *reader);

/* Whether a long text holds no line end. Cutting it into fields, which is far slower, could find no record. */
static inline bool dr_is_one_long_line(dr_bytes text) {
    return text.size > 1 << 20 && !memchr(text.data, '\n', text.size) && !memchr(text.data, '\r', text.size);
}

/* Fails with DR_ERR_DATA at the last record's place. `format` must be a literal, and have arguments. */
#define dr_csv_fail(reader, err, format, ...)                                                                          \
    dr_fail(err, DR_ERR_DATA, "%s:%" PRIu64 ": " format, (reader)->path, (reader)->line, __VA_ARGS__)

/* The start of a field, for a message. */
typedef struct dr_excerpt {
    char text[64];
} dr_excerpt;
dr_excerpt dr_excerpt_of(dr_bytes text);

/* text_lines: the lines of text files, plain or compressed, without their line ends. */
#include "base/limits.h"
#include "io/upcoming.h"
#include "pipeline/ops/files.h"
#include "record/stream.h"
#include "text/text.h"

enum { READ_BYTES = 64 << 10 };

typedef struct {
    dr_files_dataset files;
    dr_text_options options;
} lines_dataset;

typedef struct {
    dr_stage base;
    size_t opened; /* Files so far. */
    dr_upcoming upcoming;
    dr_stream *stream;
    dr_buf window;
    size_t consumed;
    uint64_t line;
} lines_stage;

static dr_status open_next_file(lines_stage *s, const lines_dataset *d, dr_error *err) {
    dr_pin file = dr_upcoming_pin(&s->upcoming, d->files.pins, d->files.count, s->opened++);
    dr_compression compression = d->options.compression;
    s->consumed = s->line = 0;
    if (!dr_buf_reset(&s->window, 0)) return dr_fail_nomem(err);
    DR_TRY(dr_stream_open(&file, &s->stream, err));
    /* Plain text can pass for zlib: "x^" does. */
    if (!compression && dr_compression_from_magic(dr_stream_head(s->stream)) == DR_COMPRESSION_GZIP)
        compression = DR_COMPRESSION_GZIP;
    return dr_stream_set_compression(s->stream, compression, err);
}

static dr_status read_more(lines_stage *s, dr_error *err) {
    size_t got;
    s->window.size -= s->consumed;
    if (s->consumed) memmove(s->window.data, s->window.data + s->consumed, s->window.size);
    s->consumed = 0;
    if (!dr_buf_reserve(&s->window, READ_BYTES)) return dr_fail_nomem(err);
    DR_TRY(dr_stream_read(s->stream, s->window.data + s->window.size, READ_BYTES, &got, err));
    s->window.size += got;
    return DR_OK;
}

/* The next line with its LF, if it has one. */
static dr_status cut_line(lines_stage *s, uint64_t max_bytes, dr_bytes *line, dr_error *err) {
    const uint8_t *feed = NULL;
    size_t searched = 0;
    for (dr_status st = DR_OK; st == DR_OK && !feed;) {
        *line = (dr_bytes){s->window.data + s->consumed, s->window.size - s->consumed};
        feed = memchr(line->data + searched, '\n', line->size - searched);
        searched = feed ? (size_t)(feed - line->data) : line->size;
        if (searched > max_bytes)
            return dr_fail(err, DR_ERR_DATA, "the line is longer than the limit of %" PRIu64 " bytes", max_bytes);
        if (!feed) st = read_more(s, err);
        if (st > DR_END) return st;
    }
    *line = (dr_bytes){s->window.data + s->consumed, searched + (feed != NULL)};
    s->consumed += line->size;
    return DR_OK;
}

static dr_status read_line(lines_stage *s, uint64_t max_bytes, dr_bytes *line, dr_error *err) {
    s->line++;
    DR_TRY(cut_line(s, max_bytes, line, err));
    if (s->line == 1 && dr_bytes_start_with(*line, DR_UTF8_BOM)) {
        line->data += DR_UTF8_BOM_BYTES;
        line->size -= DR_UTF8_BOM_BYTES;
    }
    /* Cutting such a file at each byte 0x0a would split characters, and leave a NUL in every line. */
    if (s->line == 1 && (dr_bytes_start_with(*line, "\xff\xfe") || dr_bytes_start_with(*line, "\xfe\xff")))
        return dr_fail(err, DR_ERR_DATA, "this is UTF-16 or UTF-32 text; save the file as UTF-8");
    if (line->size == 0) return DR_END;
    if (line->data[line->size - 1] == '\n') line->size -= 1 + (line->size > 1 && line->data[line->size - 2] == '\r');
    return DR_OK;
}

static dr_status lines_next(dr_stage *stage, dr_element **out, dr_error *err) {
    lines_stage *s = (lines_stage *)stage;
    const lines_dataset *d = (const lines_dataset *)stage->dataset;
    while (s->stream || s->opened < d->files.count) {
        dr_bytes line;
        dr_status st = s->stream ? DR_OK : open_next_file(s, d, err);
        if (st == DR_OK) st = read_line(s, d->options.max_line_bytes, &line, err);
        if (st == DR_OK) return dr_scalar_new(DR_BYTES, &line, out, err);
        dr_stream_free(s->stream);
        s->stream = NULL;
        if (st == DR_ERR_DATA || st == DR_ERR_CORRUPT)
            return dr_fail_within(err, st, "%s:%" PRIu64, d->files.pins[s->opened - 1].name, s->line);
        if (st != DR_END) return st;
    }
    return DR_END;
}

static void lines_close(dr_stage *stage) {
    dr_stream_free(((lines_stage *)stage)->stream);
    dr_buf_free(&((lines_stage *)stage)->window);
    dr_upcoming_free(&((lines_stage *)stage)->upcoming);
}

static const dr_operation lines_operation = {
    .dataset_size = sizeof(lines_dataset),
    .stage_size = sizeof(lines_stage),
    .destroy = dr_files_destroy,
    .next = lines_next,
    .close = lines_close,
};

dr_status dr_dataset_text_lines(const char *const *paths, size_t count, const dr_text_options *options,
                                dr_dataset **out, dr_error *err) {
    lines_dataset draft = {.files = {.base = {.operation = &lines_operation, .cardinality = DR_CARDINALITY_UNKNOWN}}};
    *out = NULL;
    DR_TRY(dr_copy_options(&draft.options, sizeof draft.options, options, err));
    if (draft.options.compression > DR_COMPRESSION_ZLIB)
        return dr_fail(err, DR_ERR_ARGUMENT, "unknown compression %" PRIu64, draft.options.compression);
    if (!draft.options.max_line_bytes) draft.options.max_line_bytes = (uint64_t)DR_DEFAULT_LIMITS.line_bytes;
    return dr_files_make(&draft.files, paths, count, out, err);
}

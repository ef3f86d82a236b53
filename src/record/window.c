/* Reads a plain file at any offset, and slides a buffer along any other. */
#include "record/window.h"

#include "base/limits.h"
#include "io/file.h"
#include "record/causes.h"
#include "record/reader.h"

enum { READ_AHEAD_BYTES = 128 << 10 };

dr_status dr_window_open(dr_window *window, const dr_pin *file, dr_compression compression, dr_error *err) {
    *window = (dr_window){.file = *file, .compression = compression};
    DR_TRY(dr_stream_open(file, &window->stream, err));
    window->file.stamp = dr_stream_file(window->stream)->stamp;
    window->file_size = window->file.stamp.size;
    window->has_only_crlf = dr_has_only_crlf(dr_stream_head(window->stream));
    if (!compression) window->compression = dr_detect_compression(dr_stream_head(window->stream));
    DR_TRY(dr_stream_set_compression(window->stream, window->compression, err));
    if (!dr_stream_seekable_size(window->stream)) return DR_OK;
    dr_stream_free(window->stream);
    window->stream = NULL;
    return dr_pin_open(&window->file, &window->plain, err);
}

static dr_status read_plain(const dr_window *w, uint64_t offset, uint8_t *out, size_t size, dr_error *err) {
    size_t got;
    DR_TRY(dr_file_read_at(w->plain, offset, out, size, &got, err));
    DR_TRY(dr_file_check(w->plain, err));
    return got == size ? DR_OK : dr_fail(err, DR_ERR_IO, "%s: holds fewer bytes than its size says", w->file.name);
}

static size_t bytes_in_file(const dr_window *w, uint64_t offset, size_t wanted) {
    return offset < w->file_size ? DR_MIN(wanted, w->file_size - offset) : 0;
}

static bool holds(const dr_window *w, uint64_t offset, size_t size) {
    return offset >= w->start && offset + size <= w->start + w->bytes.size;
}

static dr_status load_plain(dr_window *w, uint64_t offset, size_t wanted, dr_error *err) {
    if (holds(w, offset, bytes_in_file(w, offset, wanted))) return DR_OK;
    size_t size = bytes_in_file(w, offset, DR_MAX(wanted, READ_AHEAD_BYTES));
    w->start = offset;
    return dr_buf_reset(&w->bytes, size) ? read_plain(w, offset, w->bytes.data, size, err) : dr_fail_nomem(err);
}

static dr_status load_streamed(dr_window *w, uint64_t end, dr_error *err) {
    size_t unwanted = DR_MIN(w->keep - w->start, w->bytes.size);
    /* Moving no more than is dropped keeps the time linear. */
    if (!w->ended && unwanted > w->bytes.size / 2) {
        memmove(w->bytes.data, w->bytes.data + unwanted, w->bytes.size - unwanted);
        w->start += unwanted;
        w->bytes.size -= unwanted;
    }
    while (!w->ended && dr_window_end(w) < end) {
        size_t got = 0;
        if (!dr_buf_reserve(&w->bytes, READ_AHEAD_BYTES)) return dr_fail_nomem(err);
        dr_status st = dr_stream_read(w->stream, w->bytes.data + w->bytes.size, READ_AHEAD_BYTES, &got, &w->damage);
        if (st == DR_OK) w->bytes.size += got;
        w->ended = st != DR_OK;
        w->is_broken = st == DR_ERR_CORRUPT;
        if (st == DR_OK || st == DR_END || w->is_broken) continue;
        return dr_fail(err, st, "%s", w->damage.message);
    }
    return DR_OK;
}

dr_status dr_window_at(dr_window *window, uint64_t offset, size_t wanted, dr_bytes *out, dr_error *err) {
    if (!holds(window, offset, wanted))
        DR_TRY(window->stream ? load_streamed(window, offset + wanted, err) : load_plain(window, offset, wanted, err));
    size_t skipped = offset - window->start;
    *out = skipped < window->bytes.size ? dr_bytes_after(dr_buf_bytes(&window->bytes), skipped) : dr_bytes_of("");
    return DR_OK;
}

dr_status dr_window_peek(dr_window *window, uint64_t offset, uint8_t *out, size_t wanted, size_t *got, dr_error *err) {
    if (!window->stream && !holds(window, offset, wanted)) {
        *got = bytes_in_file(window, offset, wanted);
        return read_plain(window, offset, out, *got, err);
    }
    dr_bytes bytes;
    DR_TRY(dr_window_at(window, offset, wanted, &bytes, err));
    *got = DR_MIN(wanted, bytes.size);
    memcpy(out, bytes.data, *got);
    return DR_OK;
}

dr_status dr_window_resume(dr_window *window, uint64_t lowest, dr_stream_gap *gap, dr_error *err) {
    uint64_t end = dr_window_end(window);
    dr_status st = dr_stream_resume(window->stream, gap, err);
    uint64_t stated_end = end - gap->output + gap->stated_output;
    /* If all that the member gave was sound, then it is the trailer that cannot be believed. */
    bool plausible = st == DR_OK && (end > lowest || gap->output == 0) && stated_end >= lowest &&
                     gap->stated_output / DR_DEFLATE_BEST_RATIO < gap->end - gap->start;
    window->keep = window->start = plausible ? stated_end : end;
    window->bytes.size = 0;
    window->is_broken = false;
    window->ended = st != DR_OK;
    return st;
}

void dr_window_close(dr_window *window) {
    dr_file_close(window->plain);
    dr_stream_free(window->stream);
    dr_buf_free(&window->bytes);
    *window = (dr_window){0};
}

/* A record file's uncompressed bytes by their offset. A plain file gives any of them; a compressed file, a pipe or a
 * URL gives those from `keep` on, up to its end or to damage in the compression. */
#pragma once

#include "record/stream.h"

typedef struct dr_window {
    dr_pin file; /* Its paths are the caller's. */
    dr_compression compression;
    uint64_t file_size;
    bool has_only_crlf; /* In its first stored bytes. */
    uint64_t keep;      /* The caller's promise to ask for nothing before this. */
    bool is_broken;     /* The bytes end at damage in the compression. */
    dr_error damage;    /* The cause of that. */

    dr_stream *stream; /* NULL for a plain file. */
    dr_file *plain;
    dr_buf bytes;
    uint64_t start; /* The offset of `bytes`. */
    bool ended;
} dr_window;

/* End the window with dr_window_close() whatever this gives. */
dr_status dr_window_open(dr_window *window, const dr_pin *file, dr_compression compression, dr_error *err);
/* Gives `wanted` bytes or more, valid until the next call; fewer only at the end. */
dr_status dr_window_at(dr_window *window, uint64_t offset, size_t wanted, dr_bytes *out, dr_error *err);
/* Copies a few bytes without reading ahead. */
dr_status dr_window_peek(dr_window *window, uint64_t offset, uint8_t *out, size_t wanted, size_t *got, dr_error *err);
/* The end of the bytes that are known so far. */
static inline uint64_t dr_window_end(const dr_window *window) {
    return window->stream ? window->start + window->bytes.size : window->file_size;
}
/* Drops all bytes of a broken window and goes on with the next gzip member, or gives DR_END. Their offsets follow from
 * the size that the damaged member states, if that is plausible and leads to `lowest` or beyond. */
dr_status dr_window_resume(dr_window *window, uint64_t lowest, dr_stream_gap *gap, dr_error *err);
void dr_window_close(dr_window *window); /* Accepts {0}. */

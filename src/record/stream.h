/* A file's bytes in order, through gzip or zlib where it has one. */
#pragma once

#include <detrec/record.h>

#include "io/pin.h"

typedef struct dr_stream dr_stream;

/* A damaged member. The first three are places in the file. */
typedef struct dr_stream_gap {
    uint64_t start, stopped, end;
    uint64_t output;        /* The bytes that it gave. */
    uint64_t stated_output; /* Those that its trailer claims, if another member follows. */
} dr_stream_gap;

/* The stream starts out plain. */
dr_status dr_stream_open(const dr_pin *file, dr_stream **out, dr_error *err);
/* The file as it was opened. The pin lives as long as the stream. */
const dr_pin *dr_stream_file(const dr_stream *stream);
/* The file's first bytes as they are stored, for choosing a compression. Valid until the first read. */
dr_bytes dr_stream_head(const dr_stream *stream);
/* Call before the first read. Concatenated members are read through. */
dr_status dr_stream_set_compression(dr_stream *stream, dr_compression compression, dr_error *err);
/* Gives 1 to `size` bytes, or DR_END. All bytes before any damage come first, and then DR_ERR_CORRUPT. */
dr_status dr_stream_read(dr_stream *stream, uint8_t *data, size_t size, size_t *got, dr_error *err);
/* From now on a gzip file of many members is inflated ahead, some megabytes at a time. */
void dr_stream_use_threads(dr_stream *stream, size_t threads);
/* How many of the file's own bytes are used up. */
uint64_t dr_stream_position(const dr_stream *stream);
/* After DR_ERR_CORRUPT, goes on at the next gzip member. DR_END if there is none; `gap` is filled in either way. */
dr_status dr_stream_resume(dr_stream *stream, dr_stream_gap *gap, dr_error *err);
/* The size of a plain file that is as quick to read at any offset; 0 for any other stream. */
uint64_t dr_stream_seekable_size(const dr_stream *stream);
/* Not for a pipe. */
void dr_stream_seek(dr_stream *stream, uint64_t offset);
/* Reads nothing from that place in the file on, but for what it has read already. */
void dr_stream_end_at(dr_stream *stream, uint64_t offset);
void dr_stream_free(dr_stream *stream); /* Accepts NULL. */

/* What the magic bytes suggest: gzip, zlib or none. */
dr_compression dr_compression_from_magic(dr_bytes head);
/* "none", "gzip" or "zlib". */
const char *dr_compression_name(dr_compression compression);

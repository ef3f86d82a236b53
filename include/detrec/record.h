/* Reading and writing TFRecord files, record by record. */
#ifndef DETREC_RECORD_H
#define DETREC_RECORD_H

#include <detrec/core.h>

typedef enum dr_compression {
    DR_COMPRESSION_AUTO = 0, /* Readers find it from the content. Writers take it as none. */
    DR_COMPRESSION_NONE = 1,
    DR_COMPRESSION_GZIP = 2,
    DR_COMPRESSION_ZLIB = 3,
} dr_compression;

typedef struct dr_reader dr_reader;

typedef struct dr_reader_options {
    uint64_t struct_size;      /* Set to sizeof(dr_reader_options). In later fields, 0 picks the default. */
    uint64_t max_record_bytes; /* Longer records fail before any allocation. Default: 1 GiB. */
    uint32_t compression;      /* A dr_compression. */
    uint32_t skip_payload_crc; /* 1 leaves payloads unchecked. Lengths are always checked. */
} dr_reader_options;

/* Opens a file. `options` may be NULL, and no argument is retained. On success the caller owns *out and ends it with
 * dr_reader_free(); on failure *out is NULL. One thread per reader at a time. */
DR_API dr_status dr_reader_open(const char *path, const dr_reader_options *options, dr_reader **out, dr_error *err);
/* Gives the next payload, which is valid until the next call, or DR_END. Damage is DR_ERR_CORRUPT, and the caller may
 * go on: after a bad payload comes the next record, and after any other failure DR_END. */
DR_API dr_status dr_reader_next(dr_reader *reader, dr_bytes *payload, dr_error *err);
/* Where the record last read starts, counted in uncompressed bytes. */
DR_API uint64_t dr_reader_offset(const dr_reader *reader);
/* What the file turned out to use. */
DR_API dr_compression dr_reader_compression(const dr_reader *reader);
DR_API void dr_reader_free(dr_reader *reader); /* Accepts NULL. */

typedef struct dr_writer dr_writer;

/* Starts a file, which appears under `path` only when dr_writer_commit() succeeds. The caller ends *out with
 * dr_writer_free(). One thread per writer at a time. */
DR_API dr_status dr_writer_open(const char *path, dr_compression compression, dr_writer **out, dr_error *err);
/* After a failure the writer refuses all further work, so a file with a hole cannot be committed. In a forked
 * process it refuses all work, and freeing it leaves the file to the parent. */
DR_API dr_status dr_writer_write(dr_writer *writer, const void *payload, size_t size, dr_error *err);
DR_API dr_status dr_writer_commit(dr_writer *writer, dr_error *err);
/* Removes the file unless it was committed. Accepts NULL. */
DR_API void dr_writer_free(dr_writer *writer);

#endif

/* Writing dicts of arrays as Examples. */
#ifndef DETREC_STORE_WRITER_H
#define DETREC_STORE_WRITER_H

#include <detrec/element.h>
#include <detrec/record.h>

/* Writes a dict as one Example. Arrays of float32, int64 and byte strings become flat lists; any other array becomes
 * one byte string that holds it raw. A dict that is refused leaves the writer usable. */
DR_API dr_status dr_writer_write_dict(dr_writer *writer, const dr_element *dict, dr_error *err);

/* Writes a folder of shards, with the indexes and sidecars that let dr_catalog_open() restore types and shapes. */
typedef struct dr_store_writer dr_store_writer;

typedef struct dr_store_writer_options {
    uint64_t struct_size;   /* Set to sizeof(dr_store_writer_options). In later fields, 0 picks the default. */
    uint64_t shard_records; /* Default: a shard ends once it holds 256 MB. */
    uint64_t compression;   /* A dr_compression. */
} dr_store_writer_options;

/* The folder appears under `path` only when it is committed. Anything but an empty folder there is DR_ERR_CONFLICT.
 * `options` may be NULL. The caller ends *out with dr_store_writer_free(). One thread per writer at a time. */
DR_API dr_status dr_store_writer_open(const char *path, const dr_store_writer_options *options, dr_store_writer **out,
                                      dr_error *err);
/* Byte strings, and float32 and int64 scalars, are stored as lists, and all other arrays raw. A dict whose keys, types
 * or shapes differ from the first one's is DR_ERR_ARGUMENT, and leaves the writer usable. After a failure to write, the
 * writer refuses all further work. */
DR_API dr_status dr_store_writer_write(dr_store_writer *writer, const dr_element *dict, dr_error *err);
DR_API dr_status dr_store_writer_commit(dr_store_writer *writer, dr_error *err);
/* Removes the unfinished folder unless it was committed. Accepts NULL. */
DR_API void dr_store_writer_free(dr_store_writer *writer);

#endif

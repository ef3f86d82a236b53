/* Describing, checking, indexing and salvaging records, ours or anybody's. */
#ifndef DETREC_VERIFY_H
#define DETREC_VERIFY_H

#include <detrec/core.h>

/* For the calls here and in explore.h. Each ignores the fields that are not marked as its own or as common to all. */
typedef struct dr_records_options {
    uint64_t struct_size;      /* Set to sizeof(dr_records_options). In later fields, 0 picks the default. */
    uint64_t max_record_bytes; /* All: a longer record counts as damage. Default: 1 GiB. */
    uint64_t max_image_pixels; /* Verify and explore.h: a larger image is a fault. Default: 2^28. */
    uint64_t threads;          /* Verify. The report does not depend on it. Default: the process's cores. */
    const char *label_map;     /* All but index and repair. Default: the one beside the records. */
    uint32_t skip_decoding;    /* Verify: 1 reads only the headers of images. */
    uint32_t force;            /* Repair: 1 replaces an output that exists. */
    /* All: both callbacks run often, on the calling thread only, and are handed `context`. Either may be NULL.
     * A call that need not read everything ends short of `bytes_total`. */
    void *context;
    void (*on_progress)(void *context, uint64_t bytes_done, uint64_t bytes_total);
    bool (*should_cancel)(void *context);
    /* The rest are for all but index and repair. */
    const char *split;             /* Only this split. Default: all. */
    const char *const *more_paths; /* Read after `path`, as one set whose classes are matched by name. */
    uint64_t more_path_count;
    uint64_t ignore_exif; /* 1 takes images as they are stored, as TensorFlow does. Default: they are turned upright. */
    /* Runs as the other callbacks do, and may be NULL. A JSON report also lists the texts, as `warnings`. */
    void (*on_warning)(void *context, const char *text);
} dr_records_options;

/* In all of these `options` may be NULL, and no argument is retained. Unless `report` is NULL, the caller frees *report
 * with dr_free(); it is NULL after a failure. `path` is what dr_store_open() takes, or a folder whose subfolders are
 * splits. Describe and verify also take a dataset or a config, and read the records that a build of it would write.
 * A file that changes while it is read is DR_ERR_CHANGED. */

/* As dr_store_describe(), with options. */
DR_API dr_status dr_records_describe(const char *path, const dr_records_options *options, dr_style style, char **report,
                                     dr_error *err);

/* Checks every checksum and message, the sidecars against the shards, and what the records mean. Faults are no failure:
 * the report lists them all, and *fault_count, unless that is NULL, gets their number. */
DR_API dr_status dr_records_verify(const char *path, const dr_records_options *options, dr_style style, char **report,
                                   uint64_t *fault_count, dr_error *err);

/* Writes DALI's index for each file, as index/<stem>.idx beside it. Each appears whole or not at all. A compressed file
 * is DR_ERR_DATA, and a damaged one DR_ERR_CORRUPT. */
DR_API dr_status dr_records_index(const char *path, const dr_records_options *options, dr_style style, char **report,
                                  dr_error *err);

/* Copies the intact records of `file` to `output`, with the same compression, and reports the byte ranges that are
 * lost. The output appears whole or not at all, and must not be the input under any name. A file without an intact
 * record is DR_ERR_CORRUPT. */
DR_API dr_status dr_records_repair(const char *file, const char *output, const dr_records_options *options,
                                   dr_style style, char **report, dr_error *err);

#endif

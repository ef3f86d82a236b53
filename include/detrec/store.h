/* A set of TFRecord files, with what their sidecar says about them. */
#ifndef DETREC_STORE_H
#define DETREC_STORE_H

#include <detrec/example.h>

/* How one feature is stored, and which array it stands for. A number type that is stored as bytes is a raw
 * little-endian array in one byte string. */
typedef struct dr_field {
    const char *name;
    dr_feature_kind stored;
    dr_dtype dtype;
    size_t rank;
    int64_t shape[DR_MAX_RANK]; /* -1: differs between records. */
} dr_field;

typedef struct dr_store dr_store;

/* `path` is a built folder, any folder of TFRecords, a file or a glob. The sidecar is detrec.json, else
 * tfr_config.txt, else there is none. Files that differ from detrec.json in name or size are DR_ERR_CORRUPT. The caller
 * ends *out with dr_store_free(). A store never changes, so threads may share it. It owns all that it hands out. */
DR_API dr_status dr_store_open(const char *path, dr_store **out, dr_error *err);
DR_API const char *const *dr_store_files(const dr_store *store, size_t *count);
/* The number of records that the sidecar promises, or -1. */
DR_API int64_t dr_store_length(const dr_store *store);
/* Each count is 0 where no sidecar tells. */
DR_API const dr_field *dr_store_schema(const dr_store *store, size_t *count);
DR_API const char *const *dr_store_classes(const dr_store *store, size_t *count);
DR_API void dr_store_free(dr_store *store); /* Accepts NULL. */

#endif

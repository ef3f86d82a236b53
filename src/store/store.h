#pragma once

#include "io/file.h"
#include "store/manifest.h"

#define DR_UNFINISHED_BUILD "this is an unfinished build; run the build again to finish it"

typedef struct dr_leniency {
    void (*tell)(void *context, const char *file, const char *message);
    void *context;
} dr_leniency;

struct dr_store {
    dr_arena arena;
    const char *path;    /* As the caller gave it. */
    dr_listing files;    /* Paths, in reading order. */
    const char *sidecar; /* Its path, or NULL. */
    dr_schema schema;
    int64_t length;
    dr_manifest manifest; /* Zero unless the sidecar is detrec.json. Its shards are then exactly `files`. */
    bool is_folder;
    const dr_leniency *leniency; /* Only while it is being opened. */
};

/* As dr_store_open(), but a sidecar that cannot be read, a stray shard and an unfinished build are told to `leniency`
 * and passed over, and the shards that detrec.json lists need not exist or have their size. */
dr_status dr_store_open_leniently(const char *path, const dr_leniency *leniency, dr_store **out, dr_error *err);

/* Whether a file's name says that it holds TFRecords. */
bool dr_looks_like_records(const char *name);

/* DR_ERR_CORRUPT if the sidecar promises another number of records than the files turned out to hold. */
dr_status dr_store_check_length(const dr_store *store, uint64_t records, dr_error *err);

#pragma once

#include <stdatomic.h>

#include <detrec/load.h>

#include "base/names.h"
#include "record/offsets.h"
#include "store/guess.h"
#include "store/store.h"

typedef struct dr_shard {
    const char *path;
    uint64_t first, records; /* `first` counts the records of the shards before it. */
    bool is_compressed;
    dr_offsets offsets; /* Only if it is not. */
} dr_shard;

struct dr_catalog {
    atomic_size_t references;
    dr_store *store;
    dr_reader_options options;
    dr_shard *shards;
    size_t shard_count;
    dr_names paths; /* Numbered as the shards are. */
    uint64_t length;
    bool any_compressed;
    /* Files that break off keep the records before the break. This is what was wrong with the first, or NULL. */
    char *damage;
    size_t damaged_shards;
    dr_schema schema;
    bool schema_is_guess;
    dr_guess guess;
};

dr_catalog *dr_catalog_retain(dr_catalog *catalog);
/* `index` must be below the length. */
const dr_shard *dr_catalog_shard_of(const dr_catalog *catalog, uint64_t index);
/* The unread record, which must lie in a plain file. */
dr_record dr_catalog_record(const dr_catalog *catalog, uint64_t index);
/* The index of a record that was read from one of the catalog's files. */
uint64_t dr_catalog_index_of(const dr_catalog *catalog, const dr_record *record);
/* Tells one set of records from another, wherever the files lie and whether or not they have an index. It covers the
 * build's fingerprint, the count and sizes of the records, and both ends of each file. */
dr_status dr_catalog_fingerprint(const dr_catalog *catalog, uint64_t *out, dr_error *err);

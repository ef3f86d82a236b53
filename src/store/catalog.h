/* The records of one or more stores, by number. */
#pragma once

#include <detrec/load.h>

#include "base/names.h"
#include "base/ordered.h"
#include "record/offsets.h"
#include "store/guess.h"
#include "store/store.h"

typedef struct dr_shard {
    const dr_pin *file;
    size_t store;            /* Its number among the catalog's. */
    uint64_t first, records; /* `first` counts the records of the shards before it. */
    bool is_compressed, is_unwritten;
    dr_offsets offsets; /* Only if it is neither. */
} dr_shard;

struct dr_catalog {
    const dr_store *store; /* The first. */
    dr_store *own_store;   /* The same, unless the stores are borrowed. */
    dr_reader_options options;
    dr_shard *shards;
    size_t shard_count;
    dr_names paths; /* Numbered as the shards are. */
    uint64_t length;
    bool any_compressed, any_remote;
    /* Files that break off keep the records before the break. This is what was wrong with the first, or NULL. */
    char *damage;
    size_t damaged_shards;
    dr_schema schema;
    bool schema_is_guess;
    dr_guess guess;
};

/* As dr_catalog_open(), for stores that outlive the catalog and have no file in common. They share a schema if their
 * sidecars agree. */
dr_status dr_catalog_of_stores(const dr_store *const *stores, size_t count, const dr_reader_options *options,
                               dr_poll poll, dr_catalog **out, dr_error *err);

/* `index` must be below the length. */
const dr_shard *dr_catalog_shard_of(const dr_catalog *catalog, uint64_t index);
/* The unread record, which must lie in a plain file. */
dr_record dr_catalog_record(const dr_catalog *catalog, uint64_t index);
/* The shard of a record that was read from one of the catalog's files. */
const dr_shard *dr_catalog_shard_with(const dr_catalog *catalog, const dr_record *record);
/* Tells one set of records from another, wherever the files lie and whether or not they have an index. It covers the
 * build's fingerprint, the count and sizes of the records, and both ends of each file. */
dr_status dr_catalog_fingerprint(const dr_catalog *catalog, const dr_store *const *stores, uint64_t *out,
                                 dr_error *err);
/* Asks a server now for what that will read; see io/lookups.h. */
void dr_store_expect_fingerprint(const dr_store *store);

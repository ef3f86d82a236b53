/* A set of record files that share one sidecar, or have none. */
#pragma once

#include "io/pin.h"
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
    dr_pin *pins;        /* One for each of those. */
    const char *sidecar; /* Its path, or NULL. */
    dr_schema schema;
    int64_t length;
    dr_manifest manifest; /* Zero unless the sidecar is detrec.json. Its shards are then exactly `files`. */
    bool is_folder;
    bool is_unwritten;           /* A folder that a build would write. Its one "file" is only a name. */
    const dr_leniency *leniency; /* Only while it is being opened. */
};

/* As dr_store_open(), for `files` if there are any, which are then some of those that `path` stands for. Unless
 * `leniency` is NULL, a sidecar that cannot be read, a stray shard and an unfinished build are told to it and passed
 * over, and the shards that detrec.json lists need not exist or have their size. */
dr_status dr_store_open_files(const char *path, dr_listing files, const dr_leniency *leniency, dr_store **out,
                              dr_error *err);
static inline dr_status dr_store_pin_files(dr_store *store, dr_error *err) {
    return dr_pins_make(store->files.names, store->files.count, &store->arena, &store->pins, err);
}
/* Whether a path is a built folder. Ask this first of a URL: the answer shows it to be a folder without a listing. */
bool dr_has_manifest(const char *path);
/* The record files in a folder. A built one at a URL is not listed and so gives none, since its manifest names them. */
dr_status dr_store_list_folder(const char *folder, dr_arena *arena, dr_listing *out, dr_error *err);
/* Asks a server now for the shards' index files; see io/lookups.h. */
void dr_store_expect_indexes(const dr_store *store);
/* The accounts in detrec.json. NULL unless the store is the whole folder, since they would mislead beside a part of it.
 */
const dr_value *dr_store_accounts(const dr_store *store);
/* DR_ERR_CORRUPT if the sidecar promises another number of records than the files turned out to hold. */
dr_status dr_store_check_length(const dr_store *store, uint64_t records, dr_error *err);

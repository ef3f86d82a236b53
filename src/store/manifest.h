/* detrec.json: what a folder holds. */
#pragma once

#include <detrec/record.h>

#include "frame/options.h"
#include "frame/shapes/schema.h"
#include "io/folder.h"
#include "store/schema.h"

#define DR_MANIFEST_NAME "detrec.json"
#define DR_MANIFEST_FORMAT 1

typedef struct dr_shard_entry {
    const char *name; /* Of a file directly in the folder. */
    uint64_t records, bytes;
    const char *fingerprint; /* May be NULL. */
} dr_shard_entry;

typedef struct dr_manifest {
    const char *layout;
    dr_compression compression;
    dr_schema schema;
    const dr_shard_entry *shards;
    size_t shard_count;
    /* These describe frames; each may be zero or NULL. */
    const char **classes;
    size_t class_count;
    int64_t size[2];
    const char *channels;
    dr_target_options targets;
    dr_shape_schema shapes;
    /* Set by reading a build's settings, which are the defaults of those who read the folder. */
    dr_fit fit;
    int64_t max_boxes; /* 0: any number. */
    double min_visible;
    bool has_tiles;
    /* Set by reading: the whole file, with the members that only its writer knows. */
    const dr_value *document;
} dr_manifest;

uint64_t dr_manifest_length(const dr_manifest *manifest);

/* Writes the members into an open map, to which the caller may add its own. */
void dr_manifest_write(const dr_manifest *manifest, dr_json *json);
/* Only those that describe frames. */
void dr_manifest_write_frames(const dr_manifest *manifest, dr_json *json);
dr_status dr_manifest_load(const char *folder, dr_arena *arena, dr_manifest *out, dr_error *err);
dr_status dr_manifest_read(const dr_value *document, dr_arena *arena, dr_manifest *out, dr_error *err);
/* DR_ERR_CORRUPT unless the shard is in `folder` with its stated size. */
dr_status dr_shard_entry_check(const dr_shard_entry *shard, const char *folder, dr_error *err);

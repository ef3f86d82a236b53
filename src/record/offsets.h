/* An index in memory: where each record of one file starts. */
#pragma once

#include "record/reader.h"

/* Start from {0}, and end with free(ends.items). */
typedef struct dr_offsets {
    DR_LIST(uint64_t) ends; /* One for each record, in uncompressed bytes. */
} dr_offsets;

/* Reads the shard's index file. False if there is none, or it does not describe a plain file of that size. */
bool dr_offsets_load(const char *shard_path, uint64_t max_record_bytes, dr_offsets *out);
/* Adds up to `count` more records from the reader, looking at headers only where it can. DR_END at the file's end. */
dr_status dr_offsets_scan(dr_reader *reader, size_t count, dr_offsets *offsets, dr_error *err);
/* Record `number`, unread. */
dr_record dr_offsets_record(const dr_offsets *offsets, const dr_pin *file, uint64_t number);

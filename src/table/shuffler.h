/* A full shuffle of more rows than memory holds. Each row gets a random key, the keys' first bytes distribute the rows
 * into buckets on disk, and each bucket is sorted in memory. The order is that of the keys, whatever the memory. */
#pragma once

#include "base/buffer.h"
#include "base/random.h"

enum { DR_BUCKET_COUNT = 256 };

typedef struct dr_buckets {
    unsigned level; /* The byte of the key that chooses the bucket. */
    struct dr_bucket {
        dr_buf pending;
        uint64_t rows, bytes;
    } buckets[DR_BUCKET_COUNT];
} dr_buckets;

/* Set the first three fields. The folder must exist. */
typedef struct dr_shuffler {
    const char *folder;
    uint64_t memory_bytes;
    dr_random random;
    dr_buckets top;
    dr_buf loaded, order;
} dr_shuffler;

typedef dr_status (*dr_row_sink)(void *context, dr_bytes row, dr_error *err);

dr_status dr_shuffler_add(dr_shuffler *shuffler, dr_bytes row, dr_error *err);
/* Hands out all rows, and removes the buckets as it goes. */
dr_status dr_shuffler_drain(dr_shuffler *shuffler, dr_row_sink sink, void *context, dr_error *err);
void dr_shuffler_free(dr_shuffler *shuffler);

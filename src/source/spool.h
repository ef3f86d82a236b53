/* Bytes that a plan must read in any order, and that memory need not hold. They go to a temporary file, which has no
 * name and ends with the process. */
#pragma once

#include "base/buffer.h"
#include "io/path.h"

/* Start from {0}. Any thread may read once nothing more is added. */
typedef struct dr_spool {
    size_t most_held; /* The newest bytes stay in memory until they pass this. */
    dr_buf held;
    uint64_t written;
    bool has_file;
    int fd;
    dr_path name; /* For messages. */
} dr_spool;

static inline uint64_t dr_spool_size(const dr_spool *spool) { return spool->written + spool->held.size; }
dr_status dr_spool_add(dr_spool *spool, dr_bytes bytes, dr_error *err);
/* Appends to `out` a range within the bytes of one dr_spool_add(). */
dr_status dr_spool_read(const dr_spool *spool, uint64_t offset, size_t size, dr_buf *out, dr_error *err);
void dr_spool_free(dr_spool *spool);

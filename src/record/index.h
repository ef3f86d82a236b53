/* DALI's index: a line `<offset> <size>` per record, where the size includes the framing. For a compressed file both
 * count uncompressed bytes. */
#pragma once

#include "base/buffer.h"
#include "io/path.h"

#define DR_INDEX_FOLDER "index"

/* An index being written. Start from {0}, and end with dr_buf_free(&text). */
typedef struct dr_index_text {
    dr_buf text;
    uint64_t records, offset;
} dr_index_text;

void dr_index_add(dr_index_text *index, uint64_t framed_size);
/* Takes the next line off an index's text. DR_END after the last, and DR_ERR_DATA unless it is two numbers. */
dr_status dr_index_next(const char **text, uint64_t *offset, uint64_t *framed_size);
/* Where a shard's index belongs: index/<stem>.idx beside it. An ending with a digit in it counts as stem. */
dr_path dr_index_path(const char *shard_path);

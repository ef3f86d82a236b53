/* All records of a catalog, in an order that follows from the seed and the epoch. Plain files are permuted as a whole.
 * Compressed ones can only be read from their start, so there the order of the files is permuted, and the records pass
 * through a shuffle buffer that is bounded in bytes. */
#ifndef DR_PIPELINE_EPOCH_H
#define DR_PIPELINE_EPOCH_H

#include "base/random.h"
#include "pipeline/records.h"
#include "pipeline/schedule.h"
#include "store/catalog.h"

/* Start from the first four fields. The catalog must outlive it. */
typedef struct dr_epoch_reader {
    const dr_catalog *catalog;
    uint64_t seed;
    bool shuffle, skip_damaged;

    bool is_open;
    uint64_t epoch;
    dr_random random;
    size_t *order; /* Of the records, or of compressed files. NULL keeps them as they are. */

    dr_stage *stream;
    uint64_t streamed; /* Positions so far. */
    DR_LIST(dr_element *) buffer;
    size_t buffer_bytes;
} dr_epoch_reader;

/* A file that breaks off has one more position than records, at which its failure is met. */
static inline uint64_t dr_epoch_length(const dr_catalog *catalog) { return catalog->length + catalog->damaged_shards; }

/* Refills the block with this rank's rows of the step. Steps must come in order, but may leave gaps. */
dr_status dr_epoch_read(dr_epoch_reader *reader, const dr_schedule *schedule, dr_span span, dr_scope *scope,
                        dr_block *block, dr_error *err);
/* Leaves it ready for another epoch. */
void dr_epoch_close(dr_epoch_reader *reader);

#endif

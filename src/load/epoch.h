/* All records of a catalog, in an order that follows from the seed and the epoch. Plain files are permuted as a whole.
 * Compressed ones can only be read from their start, so there the order of the files is permuted, and the records pass
 * through a shuffle buffer that is bounded in bytes. */
#pragma once

#include "base/random.h"
#include "load/sampling.h"
#include "load/schedule.h"
#include "pipeline/records.h"
#include "store/catalog.h"

/* Of the items, or of compressed files. */
typedef struct dr_epoch_order {
    uint64_t epoch;
    dr_random random; /* As the shuffle left it. */
    size_t items[];
} dr_epoch_order;

/* Start from the first seven fields. The catalog and the sampling must outlive it. */
typedef struct dr_epoch_reader {
    const dr_catalog *catalog;
    const dr_sampling *sampling;
    uint64_t seed;
    bool shuffle, skip_damaged;
    const size_t *fixed_order; /* Unless NULL, the order of every epoch. */
    /* Unless NULL, readers leave their order here for the next, so that one batch need not cost a whole shuffle. */
    _Atomic(dr_epoch_order *) *spare;

    bool is_open;
    uint64_t epoch;
    dr_random random;
    dr_epoch_order *order; /* NULL keeps them as they are. */

    dr_stage *stream;
    uint64_t streamed; /* Positions so far. */
    DR_LIST(dr_element *) buffer;
    size_t buffer_bytes;
} dr_epoch_reader;

static inline uint64_t dr_epoch_items(const dr_catalog *catalog, const dr_sampling *sampling) {
    return sampling->piece_count ? sampling->length : catalog->length;
}
/* A file that breaks off has one more position than records, at which its failure is met. */
static inline uint64_t dr_epoch_length(const dr_catalog *catalog, const dr_sampling *sampling) {
    return dr_epoch_items(catalog, sampling) + catalog->damaged_shards;
}

/* Moves to an epoch, unless it is there. */
dr_status dr_epoch_open(dr_epoch_reader *r, uint64_t epoch, dr_scope *scope, dr_error *err);
/* Refills the block with this rank's rows of the step. Steps must come in order, but may leave gaps. */
dr_status dr_epoch_read(dr_epoch_reader *reader, const dr_schedule *schedule, dr_span span, dr_scope *scope,
                        dr_block *block, dr_error *err);
/* What lies at a position of the epoch that is open. It must be one of the items, in a catalog of plain files. */
dr_sample dr_epoch_sample(const dr_epoch_reader *reader, uint64_t position);
/* Leaves it ready for another epoch. */
void dr_epoch_close(dr_epoch_reader *reader);

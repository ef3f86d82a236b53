#ifndef DR_PIPELINE_EPOCH_H
#define DR_PIPELINE_EPOCH_H

#include "pipeline/operation.h"
#include "store/catalog.h"

/* All records of a catalog, which must outlive them, in an order that follows from the seed and the epoch. Plain files
 * are permuted as a whole. Compressed ones can only be read from their start, so there the order of the files is
 * permuted, and the records pass through a shuffle buffer of about 256 MB. */
dr_status dr_dataset_shuffled_epoch(const dr_catalog *catalog, uint64_t seed, uint64_t epoch, dr_dataset **out,
                                    dr_error *err);

#endif

/* The batch size and remainder rule, for the operations that fuse with a batch. */
#pragma once

#include "pipeline/operation.h"

typedef struct dr_batching {
    int64_t size;
    bool drop_remainder;
} dr_batching;

/* NULL unless the dataset's last operation is a batch without padding. */
const dr_batching *dr_batching_of(const dr_dataset *dataset);
int64_t dr_batch_count(dr_batching batching, int64_t input_cardinality);
static inline bool dr_makes_batch(dr_batching batching, size_t rows) {
    return rows >= (batching.drop_remainder ? (size_t)batching.size : 1);
}
/* The length of every batch, or -1. */
static inline int64_t dr_batch_rows(dr_batching batching) { return batching.drop_remainder ? batching.size : -1; }

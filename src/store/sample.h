/* A look at a store's first records, to learn what they are. */
#pragma once

#include "store/store.h"

/* How much may still be read. */
typedef struct dr_sample_budget {
    uint64_t records, bytes;
} dr_sample_budget;

#define DR_USUAL_SAMPLE ((dr_sample_budget){.records = 1000, .bytes = 16 << 20})

/* DR_END stops the sampling without an error. */
typedef dr_status (*dr_sample_visitor)(void *context, dr_bytes payload, dr_error *err);

/* What cannot be read, or read twice, is passed over here, and reported to whoever comes to read it. */
dr_status dr_store_sample(const dr_store *store, const dr_reader_options *options, dr_sample_budget *budget,
                          dr_sample_visitor visit, void *context, dr_error *err);

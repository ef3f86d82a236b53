/* What an iterator needs of a load, to tell and set its place without reading. */
#pragma once

#include "load/schedule.h"
#include "pipeline/operation.h"

/* What decides which record a position is. */
typedef struct dr_load_order {
    uint64_t data; /* See dr_catalog_fingerprint(). */
    uint64_t seed;
    bool shuffle;
} dr_load_order;

/* NULL unless the dataset is a load. The others take only a load, or a stage of one. */
const dr_schedule *dr_load_schedule(const dr_dataset *dataset);
dr_load_order dr_load_order_of(const dr_dataset *dataset);
/* Where a pass would start now. */
dr_cursor dr_load_start(const dr_dataset *dataset);
/* The same, and later passes count on from there. */
dr_cursor dr_load_claim(dr_dataset *dataset);
/* Sets the place of a stage that has not been read. */
void dr_load_seek(dr_stage *stage, dr_cursor cursor);

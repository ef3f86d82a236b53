/* One record through the frame steps and the augmentation. */
#pragma once

#include "frameset/stored_frame.h"
#include "load/load.h"

/* One thread's working memory. Start from dr_frame_maker_make(). */
typedef struct dr_frame_maker {
    dr_load *load;

    /* The result. The frame may have been dropped. */
    dr_frame frame;
    float to_source[4];
    dr_buf id;
    dr_counts counts; /* Of this frame alone. */

    dr_stored_frame stored;
    DR_LIST(dr_box) boxes; /* The stored ones, in pixels. */
    dr_frame tile;
} dr_frame_maker;

dr_frame_maker dr_frame_maker_make(dr_load *load);
/* The result follows from the seed, the epoch and the record alone. A failure names the record that caused it. */
dr_status dr_frame_maker_run(dr_frame_maker *maker, const dr_record *record, uint64_t epoch, dr_error *err);
/* In place of the steps: leaves the record's payload in `stored`. Only a dataset's records have counts then. */
dr_status dr_frame_maker_fetch(dr_frame_maker *maker, const dr_record *record, dr_error *err);
void dr_frame_maker_free(dr_frame_maker *maker);

/* One record through the frame steps and the augmentation. */
#pragma once

#include "load/stored_frame.h"

/* One thread's working memory. Start from dr_frame_maker_make(). */
typedef struct dr_frame_maker {
    const dr_frame_plan *plan;
    uint64_t seed;
    bool skip_damaged;

    dr_frame frame; /* The result, with these two. It may have been dropped. */
    float to_source[4];
    dr_buf id;

    dr_stored_frame stored;
    dr_frame tile;
} dr_frame_maker;

dr_frame_maker dr_frame_maker_make(const dr_frame_plan *plan, uint64_t seed, bool skip_damaged);
/* The result follows from the seed, the epoch and the record alone. A failure names the record that caused it. */
dr_status dr_frame_maker_run(dr_frame_maker *maker, const dr_record *record, uint64_t epoch, dr_error *err);
void dr_frame_maker_free(dr_frame_maker *maker);

#ifndef DR_BUILD_SHARDS_H
#define DR_BUILD_SHARDS_H

#include "build/plan.h"
#include "frame/counts.h"

/* Told on the caller's thread how many of the folder's frames are through. Returning false stops the work. */
typedef struct dr_progress {
    bool (*tell)(void *context, const dr_folder_plan *folder, uint64_t done);
    void *context;
} dr_progress;

/* Writes each shard that is not `finished` into `work`, with its index and receipt. All threads work on one shard at a
 * time. After a failure, the shards before it are finished and nothing is left of the others. */
dr_status dr_shards_write(const dr_plan *plan, const dr_folder_plan *folder, const char *work, const bool *finished,
                          dr_progress progress, dr_error *err);
/* Goes through all shards of a dry run, and adds up what they would hold. */
dr_status dr_shards_count(const dr_plan *plan, const dr_folder_plan *folder, dr_progress progress, dr_counts *counts,
                          dr_error *err);

#endif

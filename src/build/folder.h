/* One folder, from its plan to its final name. */
#ifndef DR_BUILD_FOLDER_H
#define DR_BUILD_FOLDER_H

#include "build/shards.h"

typedef enum dr_outcome { DR_OUTCOME_BUILT, DR_OUTCOME_CURRENT, DR_OUTCOME_DRY_RUN } dr_outcome;

/* Start from {0}, and end with dr_counts_free(&counts). */
typedef struct dr_folder_result {
    dr_outcome outcome;
    uint64_t shards, kept_shards, bytes;
    dr_counts counts;
} dr_folder_result;

/* Fails as dr_folder_build() would on account of what is at the final name, without changing anything. */
dr_status dr_folder_check_final(const dr_plan *plan, const dr_folder_plan *folder, dr_error *err);
dr_status dr_folder_build(const dr_plan *plan, const dr_folder_plan *folder, dr_progress progress,
                          dr_folder_result *result, dr_error *err);

#endif

/* Checks whether a folder on disk is up to date with the plan. */
#pragma once

#include "convert/workspace.h"
#include "frame/counts.h"

typedef enum dr_outcome { DR_OUTCOME_BUILT, DR_OUTCOME_CURRENT, DR_OUTCOME_DRY_RUN, DR_OUTCOME_PART } dr_outcome;

/* Start from {0}, and end with dr_counts_free(&counts). */
typedef struct dr_folder_result {
    dr_outcome outcome;
    uint64_t shards, kept_shards, bytes;
    dr_counts counts;
} dr_folder_result;

/* DR_OK if the folder at `path` is complete and current, and DR_ERR_CONFLICT with the reason if it is not. `result`
 * may be NULL, here and below. */
dr_status dr_check_current(const dr_plan *plan, const dr_folder_plan *folder, const char *path,
                           dr_folder_result *result, dr_error *err);
/* Whether the work folder is complete and current, as it is after a run was killed while publishing it. */
bool dr_work_is_complete(const dr_plan *plan, const dr_folder_plan *folder, const dr_workspace *space);
/* Says whether the final folder needs a build or is current. Fails if it is stale or not detrec's, and may not be
 * replaced. */
dr_status dr_check_final(const dr_plan *plan, const dr_folder_plan *folder, const dr_workspace *space,
                         dr_folder_result *result, bool *needs_build, dr_error *err);

/* A folder that appears whole or not at all. It is made in a hidden one beside it, whose name is fixed, so that a rerun
 * clears away what a killed run left. A lock tells that from a run that is still going. */
#pragma once

#include "io/folder.h"

/* Start from {0}. */
typedef struct dr_staging {
    dr_path final, space, work;
    int lock;
    bool is_open, replaces;
} dr_staging;

/* Finds the final folder. DR_ERR_CONFLICT unless it is new or empty, or holds the file `mark`, which may be NULL. */
dr_status dr_staging_aim(dr_staging *staging, const char *folder, const char *mark, dr_error *err);
/* Makes the empty `work`. `job` is a word, such as "split". */
dr_status dr_staging_open(dr_staging *staging, const char *job, dr_error *err);
/* The caller has synced all that is in it. `sidecar` is as dr_folder_publish() has it. */
dr_status dr_staging_publish(const dr_staging *staging, const char *sidecar, dr_error *err);
/* Removes what is left. */
void dr_staging_close(dr_staging *staging);

/* Builds and publishes one output folder, or writes one part's shards of it. */
#pragma once

#include "convert/current.h"

/* Fails as dr_folder_build() would on account of what is on disk, without changing anything. */
dr_status dr_folders_check(const dr_plan *plan, dr_error *err);
/* Records `force` in every work folder before the first is built, so that a plain rerun replaces them all. */
dr_status dr_folders_start_afresh(const dr_plan *plan, dr_error *err);
/* Locks and prepares the work folder, unless the final one is current. *needs_shards is false if either is complete. */
dr_status dr_folder_begin(const dr_plan *plan, const dr_folder_plan *folder, dr_workspace *space,
                          dr_folder_result *result, bool *needs_shards, dr_error *err);
dr_status dr_folder_build(const dr_plan *plan, const dr_folder_plan *folder, dr_folder_result *result, dr_error *err);

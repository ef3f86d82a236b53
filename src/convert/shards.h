/* Making a folder's shards on all threads. */
#pragma once

#include "convert/workspace.h"
#include "frame/counts.h"

/* Writes each shard that is DR_SHARD_TO_DO into the work folder. The threads share one shard for as long as its writer
 * keeps up with them. After a failure, the shards before it are finished, and nothing is left of an unfinished one. */
dr_status dr_shards_write(const dr_plan *plan, const dr_folder_plan *folder, const dr_workspace *space, dr_error *err);
/* Links those that are DR_SHARD_REUSED from the final folder. Their notes and counts are made anew, since a label's
 * place in its file is in no fingerprint. One that turns out not to hold becomes DR_SHARD_TO_DO. */
dr_status dr_shards_reuse(const dr_plan *plan, const dr_folder_plan *folder, const dr_workspace *space, dr_error *err);
/* Goes through those that are to do in a dry run, and adds up what they would hold. */
dr_status dr_shards_count(const dr_plan *plan, const dr_folder_plan *folder, dr_counts *counts, dr_error *err);

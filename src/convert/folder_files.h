/* Whether a built folder has the files that its detrec.json stands for. No shard is read. */
#pragma once

#include "convert/plan/plan.h"
#include "frame/counts.h"
#include "store/manifest.h"

/* For a manifest with the plan's fingerprint, and its `counts`. DR_ERR_CORRUPT or DR_ERR_NOT_FOUND names a shard or a
 * sidecar that is missing, damaged or not of this folder. */
dr_status dr_check_folder_files(const dr_plan *plan, const dr_folder_plan *folder, const dr_manifest *manifest,
                                const dr_counts *counts, const char *path, dr_error *err);
/* The same for one shard's index, which is read into `text`. */
dr_status dr_check_shard_index(const dr_shard_entry *shard, bool is_plain, const char *folder, dr_buf *text,
                               dr_error *err);

/* The files beside the shards: notes.jsonl, detrec.json, and the label map or tfr_config.txt. */
#pragma once

#include "convert/plan/plan.h"
#include "frame/counts.h"
#include "store/manifest.h"

/* Merges the receipts in `work` into the notes and the sidecars. detrec.json comes last, and marks the folder whole. */
dr_status dr_sidecars_write(const dr_plan *plan, const dr_folder_plan *folder, const char *work, dr_error *err);
/* The text of detrec.json. `counts` may be NULL. */
void dr_folder_manifest_write(const dr_plan *plan, const dr_folder_plan *folder, const dr_shard_entry *shards,
                              size_t shard_count, const dr_counts *counts, dr_buf *out);
/* These two add the labels that belong to no frame. */
void dr_count_unmatched(const dr_folder_plan *folder, dr_counts *counts);
void dr_note_unmatched(const dr_folder_plan *folder, size_t number, dr_buf *notes);
/* Writes the sidecar that other readers use, the label map or tfr_config.txt, and gives its name. */
const char *dr_layout_sidecar_write(const dr_plan *plan, const dr_folder_plan *folder, uint64_t length, dr_buf *out);

#pragma once

#include "convert/plan/plan.h"
#include "frame/counts.h"

/* Merges the receipts in `work` into the notes and the sidecars. detrec.json comes last, and marks the folder whole. */
dr_status dr_sidecars_write(const dr_plan *plan, const dr_folder_plan *folder, const char *work, dr_error *err);
void dr_count_unmatched(const dr_folder_plan *folder, dr_counts *counts);

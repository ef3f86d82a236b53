/* Checks and sums the receipts of a build that is made in parts. */
#pragma once

#include "convert/current.h"

/* Sums the counts and sizes of this part's own shards. */
dr_status dr_part_sum_receipts(const dr_plan *plan, const dr_folder_plan *folder, const dr_workspace *space,
                               dr_folder_result *result, dr_error *err);
/* DR_ERR_CONFLICT, with their names, if any folder lacks shards. It takes no lock, so it blocks no part. */
dr_status dr_parts_check_complete(const dr_plan *plan, dr_error *err);

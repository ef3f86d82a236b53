/* What a build makes of the finished folder that it replaces. */
#pragma once

#include "convert/workspace.h"

/* Marks the shards that are to do as DR_SHARD_REUSED where the final folder has them whole. */
dr_status dr_find_reusable_shards(const dr_plan *plan, const dr_folder_plan *folder, const dr_workspace *space,
                                  dr_error *err);
/* Warns if a class of the final folder would get another number. */
void dr_warn_of_renumbering(const dr_plan *plan, const dr_workspace *space);

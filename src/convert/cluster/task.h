/* A task is one shard's piece of a plan. Unpacked, it is a plan of one dataset, one folder and one shard. */
#pragma once

#include "convert/plan/plan.h"

/* `config` is what dr_pack_config() made of the plan's. Relative paths start at the absolute path `directory`. */
dr_status dr_task_pack(const dr_plan *plan, dr_bytes config, const char *directory, const dr_folder_plan *folder,
                       const dr_shard_plan *shard, dr_buf *out, dr_error *err);
/* Fills in a new config, and a plan that has only its options. No file is touched, but for the spool. */
dr_status dr_task_unpack(dr_bytes task, dr_config *config, dr_plan *plan, dr_error *err);

/* One shard on its way to disk, with its index and its receipt. */
#pragma once

#include "convert/convert.h"
#include "convert/receipt.h"
#include "convert/workspace.h"
#include "io/output.h"
#include "record/index.h"

/* Start from {plan, space, shard}. Unfinished files lie among the receipts, and go with them at the commit. */
typedef struct dr_shard_file {
    const dr_plan *plan;
    const dr_workspace *space;
    const dr_shard_plan *shard;
    dr_output output;
    dr_index_text index;
    dr_receipt receipt;
} dr_shard_file;

dr_status dr_shard_file_add(dr_shard_file *file, const dr_converted *frame, dr_error *err);
/* Gives the shard its name, and then vouches for it. */
dr_status dr_shard_file_finish(dr_shard_file *file, dr_error *err);
/* Removes what is unfinished. */
void dr_shard_file_free(dr_shard_file *file);

/* Writes one shard, with its index and its receipt. */
#pragma once

#include "convert/convert.h"
#include "convert/receipt.h"
#include "convert/workspace.h"
#include "io/output.h"
#include "record/index.h"

/* Set the first three fields. Temporary files go in the receipts' folder, which the commit removes. */
typedef struct dr_shard_file {
    const dr_plan *plan;
    const dr_workspace *space;
    const dr_shard_plan *shard;
    dr_output output, notes;
    dr_index_text index;
    dr_receipt receipt;
} dr_shard_file;

dr_status dr_shard_file_add(dr_shard_file *file, const dr_converted *frame, dr_error *err);
/* Renames the shard into place, and then writes its receipt. */
dr_status dr_shard_file_finish(dr_shard_file *file, dr_error *err);
/* Removes what is unfinished. */
void dr_shard_file_free(dr_shard_file *file);

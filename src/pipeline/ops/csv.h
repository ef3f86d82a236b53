/* A CSV dataset is a source of packed rows and a step that unpacks them. Steps that only choose and order go between
 * the two, and a batch that follows is filled straight from the packed rows. */
#pragma once

#include "pipeline/ops/batch.h"
#include "table/source.h"

/* Adds the unpacking of the source's rows to *dataset. The source is retained. */
dr_status dr_unpack_rows(dr_dataset **dataset, dr_row_source *source, dr_error *err);

/* Whether the dataset ends in unpacking single rows. */
bool dr_csv_can_batch(const dr_dataset *dataset);
/* Replaces such a dataset with one that unpacks into batches. */
dr_status dr_csv_in_batches(dr_dataset **dataset, dr_batching batching, dr_error *err);

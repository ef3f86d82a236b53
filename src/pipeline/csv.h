#ifndef DR_PIPELINE_CSV_H
#define DR_PIPELINE_CSV_H

#include "pipeline/batch.h"

/* Whether the dataset gives the rows of CSV files, one at a time. */
bool dr_csv_can_batch(const dr_dataset *dataset);
/* Replaces such a dataset with one that parses straight into batches. */
dr_status dr_csv_in_batches(dr_dataset **dataset, dr_batching batching, dr_error *err);

#endif

/* The tfrecords source over the shards of a catalog. */
#pragma once

#include "pipeline/operation.h"
#include "store/catalog.h"

/* The records of a catalog's shards, which must turn out to hold as many as it says. `order` lists the shards by
 * number, and may be NULL. */
dr_status dr_dataset_of_shards(const dr_catalog *catalog, const size_t *order, dr_dataset **out, dr_error *err);

/* For files that name the split of each of their frames, as CVAT's `subset` and a table's column do. */
#pragma once

#include "source/source.h"

/* Calls dr_subsets_add() for each frame of the file. */
typedef dr_status (*dr_subset_lister)(dr_source *source, const char *file, dr_names *subsets, dr_error *err);
/* "" stands for none. With DR_ERR_DATA the message has the cause only. */
dr_status dr_subsets_add(dr_names *subsets, const char *subset, dr_error *err);

/* A `find_splits` that makes a split of each subset of each claimed file. */
dr_status dr_find_subset_splits(dr_source *source, dr_subset_lister list, dr_error *err);
/* Gives the subset of the file that belongs to the split, or NULL if all of its frames do. */
dr_status dr_subset_of_split(dr_source *source, const dr_source_split *split, const char *file, dr_subset_lister list,
                             const char **subset, dr_error *err);

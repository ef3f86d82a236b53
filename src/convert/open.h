/* Opens whatever a caller's paths name as one frame set. */
#pragma once

#include "frameset/frameset.h"

/* Each path is records, as dr_frameset_add_records() takes them, or a dataset, or a config. A dataset or a config gives
 * an unwritten part for each folder that a build of it would write. The caller ends *out with dr_frameset_free(). */
dr_status dr_frameset_open(dr_listing paths, const dr_frameset_options *options, dr_frameset **out, dr_error *err);
/* Whether a file is a config or a dataset's main file, by its ending and its start. */
bool dr_is_dataset_file(const char *path);

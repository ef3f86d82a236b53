/* Contact sheets of what a load gives. */
#pragma once

#include <detrec/explore.h>

#include "inspect/collection.h"

/* dr_batch_show() into a file that is open, which it commits. `collection` is where the batch came from, or NULL. */
dr_status dr_batch_sheet_write(const dr_element *batch, const dr_batch_show_options *options,
                               const dr_collection *collection, const char *output, dr_output *file, dr_style style,
                               dr_buf *report, dr_error *err);
/* dr_records_show() with `augment`, for options that have been copied. */
dr_status dr_show_augmented(const char *path, const char *output, const dr_show_options *options, dr_style style,
                            char **report, dr_error *err);

/* One pass over the labels and sizes of all frames, for the settings that need them before the first batch. */
#pragma once

#include "frameset/stored_frame.h"

/* Calls come one at a time, in the order of the frames. `frame` is NULL for a damaged one, which fails or is skipped
 * when its turn comes. */
typedef dr_status dr_label_visitor(void *context, size_t index, const dr_stored_frame *frame, dr_error *err);

/* The set must be indexed, and have only plain files. */
dr_status dr_label_scan(const dr_frameset *set, size_t threads, dr_label_visitor *visit, void *context, dr_error *err);

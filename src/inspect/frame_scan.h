/* Passes over a collection, with one record in memory at a time. */
#pragma once

#include "inspect/frame_view.h"

/* DR_END ends the pass without an error. */
typedef dr_status (*dr_view_visitor)(void *context, uint64_t index, dr_frame_view *view, dr_error *err);

/* Visits every record, counted from 0. It fails if there are records and none of them can be read as a frame. */
dr_status dr_frames_scan(dr_collection *collection, dr_view_visitor visit, void *context, dr_error *err);
/* Visits refs that dr_frames_scan() gave, in the order of the files. `index` is the place in `refs`. */
dr_status dr_frames_revisit(dr_collection *collection, const dr_frame_ref *refs, size_t count, dr_view_visitor visit,
                            void *context, dr_error *err);

/* In reading order, for qsort(). */
int dr_frame_ref_compare(const void *first, const void *second);
/* Writes `split`, `file` and `record` into an open map. */
void dr_frame_ref_write(const dr_collection *collection, dr_frame_ref ref, dr_json *json);

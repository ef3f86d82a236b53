/* Passes over a collection, with one record in memory at a time. */
#pragma once

#include "inspect/sight.h"

/* DR_END ends the pass without an error. */
typedef dr_status (*dr_sight_visitor)(void *context, uint64_t index, dr_sight *sight, dr_error *err);

/* Visits every record, counted from 0. It fails if there are records and none of them can be read as a frame. */
dr_status dr_tour_all(dr_collection *collection, dr_sight_visitor visit, void *context, dr_error *err);
/* Visits spots that dr_tour_all() gave, in the order of the files. `index` is the place in `spots`. */
dr_status dr_tour_spots(dr_collection *collection, const dr_spot *spots, size_t count, dr_sight_visitor visit,
                        void *context, dr_error *err);

/* In reading order, for qsort(). */
int dr_spot_compare(const void *first, const void *second);
/* Writes `split`, `file` and `record` into an open map. */
void dr_spot_write(const dr_collection *collection, dr_spot spot, dr_json *json);

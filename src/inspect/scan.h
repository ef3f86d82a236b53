#ifndef DR_INSPECT_SCAN_H
#define DR_INSPECT_SCAN_H

#include "store/store.h"

/* Gets each record, parsed. DR_END stops the scan without an error, and a failure gets the record's place put before
 * it. */
typedef dr_status (*dr_record_visitor)(void *context, const char *file, uint64_t record, const dr_example *example,
                                       dr_error *err);

/* Reads a store from the start. A scan that reaches the end checks the count against the sidecar's. */
dr_status dr_store_scan(const dr_store *store, dr_record_visitor visit, void *context, dr_error *err);

/* Appends a type such as "float32[20, 5]". */
void dr_buf_type(dr_buf *out, dr_dtype dtype, const int64_t *shape, size_t rank);

#endif

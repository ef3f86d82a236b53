#ifndef DR_INSPECT_SCAN_H
#define DR_INSPECT_SCAN_H

#include "inspect/watch.h"
#include "record/position.h"
#include "store/store.h"

/* Gets each record, parsed. DR_END stops the scan without an error, and a failure gets the record's place put before
 * it. */
typedef dr_status (*dr_record_visitor)(void *context, const char *file, uint64_t record, const dr_example *example,
                                       dr_error *err);

/* Reads a store from the start. A scan that reaches the end checks the count against the sidecar's. */
dr_status dr_store_scan(const dr_store *store, dr_record_visitor visit, void *context, dr_error *err);

/* The same, for a visitor that wants the record's place and size, and with progress. */
typedef dr_status (*dr_placed_visitor)(void *context, const dr_record *record, const dr_example *example,
                                       dr_error *err);
dr_status dr_store_scan_watched(const dr_store *store, dr_watch *watch, dr_placed_visitor visit, void *context,
                                dr_error *err);

/* A feature as the array that it stands for. `data` need not be aligned. */
typedef struct dr_feature_array {
    dr_dtype dtype;
    size_t rank, count;
    int64_t shape[DR_MAX_RANK];
    const uint8_t *data;
} dr_feature_array;

/* Without a field the array is flat. DR_ERR_CORRUPT if the feature does not fit the field. */
dr_status dr_feature_array_of(const dr_feature *feature, const dr_field *field, dr_feature_array *out, dr_error *err);

/* Appends a type such as "float32[20, 5]". */
void dr_buf_type(dr_buf *out, dr_dtype dtype, const int64_t *shape, size_t rank);

#endif

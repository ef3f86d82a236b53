/* Passes over the records of a store, in order and with progress. */
#pragma once

#include "inspect/watch.h"
#include "record/position.h"
#include "store/store.h"

/* DR_END from a visitor stops the pass. One that reaches the end checks the count against the sidecar's. */

/* Reads a store's records from the start, and passes a visitor's DR_END on. A record's path is the store's own. */
typedef dr_status (*dr_record_visitor)(void *context, const dr_record *record, bool is_compressed, dr_error *err);
dr_status dr_store_walk(const dr_store *store, dr_watch *watch, dr_record_visitor visit, void *context, dr_error *err);

/* The same, with each record parsed. A failure gets the record's place put before it, and DR_END becomes DR_OK. */
typedef dr_status (*dr_example_visitor)(void *context, const dr_record *record, const dr_example *example,
                                        dr_error *err);
dr_status dr_store_scan(const dr_store *store, dr_watch *watch, dr_example_visitor visit, void *context, dr_error *err);

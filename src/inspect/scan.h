/* Passes over the records of a store, in order and with progress. */
#pragma once

#include "inspect/watch.h"
#include "record/position.h"
#include "store/store.h"

/* An unwritten store has no size, so each of its records counts as this many bytes of progress. */
enum { DR_UNWRITTEN_RECORD_BYTES = 100000 };

/* dr_watch_plan() and dr_watch_expect() for a store, written or not. */
void dr_store_plan(const dr_store *store, dr_watch *watch);
void dr_store_expect(const dr_store *store, dr_watch *watch);

typedef struct dr_walked_record {
    dr_record record; /* In an unwritten store it has only a path and a number. */
    size_t file;      /* Among the store's. */
    bool is_compressed;
} dr_walked_record;

typedef dr_status (*dr_record_visitor)(void *context, const dr_walked_record *walked, dr_error *err);

/* A visitor's DR_END stops the pass, and is returned. A pass that reaches the end checks the sidecar's length. */
dr_status dr_store_walk(const dr_store *store, dr_watch *watch, dr_record_visitor visit, void *context, dr_error *err);

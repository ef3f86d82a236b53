/* What a path holds: one or more splits of detection records, with one table of classes for them all. */
#pragma once

#include "inspect/results.h"
#include "inspect/splits.h"
#include "load/frame_plan.h"

typedef struct dr_subset {
    const char *name;
    size_t number;
    dr_store store;      /* A view of one of the collection's stores, with this split's files only. */
    dr_catalog catalog;  /* Never indexed: it is there for the plan, which needs only a store and a schema. */
    dr_frame_plan *plan; /* NULL in the encoded layout. */
    dr_classes classes;  /* Empty where nothing names them. */
} dr_subset;

typedef struct dr_subset_file {
    const char *path;
    const dr_subset *split;
    bool is_compressed; /* Known once it has been walked. */
} dr_subset_file;

/* Start from {0}. */
typedef struct dr_collection {
    const char *path;
    dr_watch watch;
    dr_split_stores found;
    const char *name; /* The last part of the path. */
    DR_LIST(dr_subset *) splits;
    DR_LIST(dr_subset_file) files;
    dr_names classes; /* The declared ones, and then those that reading meets. */
    size_t declared_classes;
    uint64_t length; /* 0 while it is not known. */
    dr_arena arena;
} dr_collection;

dr_status dr_collection_open(dr_collection *collection, const char *path, const dr_records_options *options,
                             dr_error *err);
/* Opens an output, whose name must have the `ending` and must not be an input's. */
dr_status dr_collection_open_output(dr_collection *collection, const char *path, const char *ending, dr_output *output,
                                    dr_error *err);
dr_status dr_collection_poll(dr_collection *collection, dr_error *err);
void dr_collection_free(dr_collection *collection);

/* The last word of a name that tells a split, such as "val" of "pets_val.record-00001-of-00010"; else "". */
const char *dr_split_word(const char *name);

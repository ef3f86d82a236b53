/* What a path holds: one or more splits of detection records, with one table of classes for them all. */
#ifndef DR_INSPECT_EXPLORE_COLLECTION_H
#define DR_INSPECT_EXPLORE_COLLECTION_H

#include "base/output.h"
#include "pipeline/frame_plan.h"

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

/* Start from the members above the gap. */
typedef struct dr_collection {
    const char *path, *label_map;
    void *context;
    void (*on_progress)(void *context, uint64_t done, uint64_t total);
    bool (*should_cancel)(void *context);

    const char *name; /* The last part of the path. */
    DR_LIST(dr_subset *) splits;
    DR_LIST(dr_subset_file) files;
    DR_LIST(const char *) unfinished; /* Folders that were passed over. */
    dr_names classes;                 /* The declared ones, and then those that reading meets. */
    size_t declared_classes;
    uint64_t length; /* 0 while it is not known. */
    DR_LIST(dr_store *) stores;
    dr_arena arena;
} dr_collection;

/* The members to start from, out of any of the public option structs. */
#define DR_COLLECTION_OF(path, options)                                                                                \
    ((dr_collection){path, (options).label_map, (options).context, (options).on_progress, (options).should_cancel})

dr_status dr_collection_open(dr_collection *collection, dr_error *err);
/* Opens an output, whose name must have the `ending` and must not be an input's. */
dr_status dr_collection_open_output(const dr_collection *collection, const char *path, const char *ending,
                                    dr_output *output, dr_error *err);
dr_status dr_collection_poll(const dr_collection *collection, dr_error *err);
void dr_collection_free(dr_collection *collection);

/* The last word of a name that tells a split, such as "val" of "pets_val.record-00001-of-00010"; else "". */
const char *dr_split_word(const char *name);

/* Ends a public call: hands the text over if all went well and it is wanted, and frees it otherwise. */
dr_status dr_hand_over(dr_status status, dr_buf *text, char **report, dr_error *err);

#endif

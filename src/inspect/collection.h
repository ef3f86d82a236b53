/* A frame set as show, report and anchors use it: with progress, and with every class that its records name. */
#pragma once

#include "inspect/inputs.h"
#include "inspect/results.h"

/* Start from {0}. */
typedef struct dr_collection {
    bool surveys_shapes; /* The caller's to set. */
    const char *path;
    const char *name; /* The last part of the path. */
    dr_watch watch;
    dr_frameset *set;
    bool *is_compressed;    /* For each of the set's files. Known once it has been walked. */
    dr_names classes;       /* The set's, and then those that reading meets. */
    uint64_t length;        /* 0 while it is not known. */
    uint64_t turned_images; /* Those with an EXIF orientation that the last pass met. */
    dr_arena arena;
} dr_collection;

dr_status dr_collection_open(dr_collection *collection, const char *path, const dr_records_options *options,
                             dr_error *err);
/* The first part that has files of a split. Its settings stand for the split's. */
const dr_frameset_part *dr_collection_part_of(const dr_collection *collection, size_t split);
dr_status dr_collection_warn_of_exif(dr_collection *collection, dr_error *err);
/* Opens an output, whose name must have the `ending` and must not be an input's. */
dr_status dr_collection_open_output(dr_collection *collection, const char *path, const char *ending, dr_output *output,
                                    dr_error *err);
dr_status dr_collection_poll(dr_collection *collection, dr_error *err);
void dr_collection_free(dr_collection *collection);

/* The stores at a path: itself, or its subfolders where it is a folder of splits, such as a build's output. */
#pragma once

#include "inspect/watch.h"
#include "store/classes.h"

/* Start from {0}. */
typedef struct dr_split_stores {
    const char *path; /* As the caller gave it. */
    bool are_subfolders;
    DR_LIST(dr_store *) stores;
    DR_LIST(const char *) unfinished; /* The paths of builds that were passed over. */
    dr_arena arena;
} dr_split_stores;

/* Also plans a pass over them all. `leniency` may be NULL; if not, it is also told of a split that cannot be opened. */
dr_status dr_split_stores_open(dr_split_stores *splits, const char *path, const dr_leniency *leniency, dr_watch *watch,
                               dr_error *err);
void dr_split_stores_free(dr_split_stores *splits);

/* As dr_classes_load(), but a label map may also lie beside the splits' folders, which are in `path`. */
dr_status dr_split_classes_load(const char *path, const dr_store *store, const char *label_map, dr_classes *out,
                                dr_error *err);

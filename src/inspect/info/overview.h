/* What info tells of one store. */
#pragma once

#include "inspect/info/summary.h"
#include "inspect/watch.h"
#include "store/guess.h"

/* Start from the first three members. */
typedef struct dr_overview {
    const char *path; /* The store's, or that of the folder of splits around it. */
    const dr_store *store;
    dr_watch *watch;
    dr_extent file_bytes;
    dr_schema schema;
    dr_guess guess; /* Where there is no sidecar. */
    bool has_counts;
    dr_counts counts;
    dr_classes classes;
    dr_summary summary;
    bool is_sampling; /* The sidecars tell all but the sizes of the images. */
    dr_buf index;
} dr_overview;

dr_status dr_overview_gather(dr_overview *overview, dr_error *err);
void dr_overview_free(dr_overview *overview);

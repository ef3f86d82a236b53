/* A planned folder whose records are made when they are read. Those are the very records that a build would write, so
 * that a dataset and its built folder cannot be read differently. */
#pragma once

#include "convert/plan/plan.h"
#include "frameset/frameset.h"

/* A plan that the parts of one set share. It ends with the last of them. */
typedef struct dr_shared_plan {
    size_t references;
    dr_config *config;
    dr_plan plan;
    dr_frameset *set;
} dr_shared_plan;

void dr_shared_plan_release(dr_shared_plan *shared);
/* Adds each of the plan's folders to its set as a part. `path` is what the caller called the dataset. */
dr_status dr_add_unwritten_parts(dr_shared_plan *shared, const char *path, dr_error *err);

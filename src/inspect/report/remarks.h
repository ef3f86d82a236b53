/* The findings of a report: what in a census deserves attention. */
#pragma once

#include "inspect/info/summary.h"
#include "inspect/report/census.h"

/* Its texts are plain, and may hold users' names. */
typedef struct dr_remark {
    const char *key;
    dr_gravity gravity;
    uint64_t count;
    const char *title, *extent, *advice;
    const char *section;          /* The id of the part of the page that tells more. */
    const dr_doubt_census *doubt; /* Or NULL. */
} dr_remark;

typedef struct dr_remarks {
    dr_remark items[DR_DOUBT_COUNT + 16]; /* At most one of each kind, gravest first. */
    size_t count;
} dr_remarks;

/* The texts live in the collection's arena. */
dr_status dr_remarks_make(dr_census *census, dr_remarks *out, dr_error *err);
const char *dr_gravity_name(dr_gravity gravity);

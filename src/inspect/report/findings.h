/* The findings of a report: what in its statistics deserves attention. */
#pragma once

#include "inspect/info/summary.h"
#include "inspect/report/stats.h"

/* Its texts are plain, and may hold users' names. */
typedef struct dr_finding {
    const char *key;
    dr_severity severity;
    uint64_t count;
    const char *title, *extent, *advice;
    const char *section;         /* The id of the part of the page that tells more. */
    const dr_issue_stats *issue; /* Or NULL. */
} dr_finding;

typedef struct dr_findings {
    dr_finding items[DR_ISSUE_COUNT + 16]; /* At most one of each kind, gravest first. */
    size_t count;
} dr_findings;

/* The texts live in the collection's arena. */
dr_status dr_findings_make(dr_stats *stats, dr_findings *out, dr_error *err);
const char *dr_severity_name(dr_severity severity);

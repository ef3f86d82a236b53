/* The faults that verify has found, in the order of its report. */
#pragma once

#include "base/arena.h"
#include "record/position.h"
#include "text/json_write.h"

typedef enum dr_finding_kind {
    DR_FOUND_DAMAGE,
    DR_FOUND_MESSAGE,
    DR_FOUND_SIDECAR,
    DR_FOUND_SCHEMA,
    DR_FOUND_IMAGE,
    DR_FOUND_BOX,
    DR_FOUND_LABEL,
    DR_FOUND_TARGETS,
} dr_finding_kind;

typedef struct dr_finding {
    dr_finding_kind kind;
    const char *file, *message;
    bool has_place;
    uint64_t record, offset;
} dr_finding;

/* Start from {0}. Running out of memory is marked in the arena. */
typedef struct dr_findings {
    DR_LIST(dr_finding) list;
    dr_arena arena;
} dr_findings;

/* The record's path is not copied. */
void dr_found_at(dr_findings *findings, dr_finding_kind kind, const dr_record *record, const char *format, ...)
    DR_PRINTF(4, 5);
/* About a whole file. Its path is taken off the message, if that starts with it. */
void dr_found_in(dr_findings *findings, dr_finding_kind kind, const char *file, const char *format, ...)
    DR_PRINTF(4, 5);
/* Copies its message. */
void dr_findings_add(dr_findings *findings, dr_finding finding);

/* The `faults` member of a report. */
void dr_findings_write(const dr_findings *findings, dr_json *json);
/* A line for each. */
void dr_findings_describe(const dr_findings *findings, dr_buf *out);
void dr_findings_free(dr_findings *findings);

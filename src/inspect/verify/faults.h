/* The faults that verify has found, in the order of its report. */
#pragma once

#include "base/arena.h"
#include "record/position.h"
#include "text/json_write.h"

typedef enum dr_verify_fault_kind {
    DR_FAULT_DAMAGE,
    DR_FAULT_MESSAGE,
    DR_FAULT_SIDECAR,
    DR_FAULT_SCHEMA,
    DR_FAULT_IMAGE,
    DR_FAULT_BOX,
    DR_FAULT_LABEL,
    DR_FAULT_TARGETS,
    DR_FAULT_SOURCE,
} dr_verify_fault_kind;

typedef struct dr_verify_fault {
    dr_verify_fault_kind kind;
    const char *file, *message;
    bool has_record, has_offset; /* A fault of a whole file has neither, and an unwritten record no offset. */
    uint64_t record, offset;
} dr_verify_fault;

/* Start from {0}. Running out of memory is marked in the arena. */
typedef struct dr_verify_faults {
    DR_LIST(dr_verify_fault) list;
    dr_arena arena;
} dr_verify_faults;

/* The record's path is not copied. */
void dr_verify_fault_at(dr_verify_faults *faults, dr_verify_fault_kind kind, const dr_record *record,
                        const char *format, ...) DR_PRINTF(4, 5);
/* About a whole file. Its path is taken off the message, if that starts with it. */
void dr_verify_fault_in(dr_verify_faults *faults, dr_verify_fault_kind kind, const char *file, const char *format, ...)
    DR_PRINTF(4, 5);
/* Copies its message. */
void dr_verify_faults_add(dr_verify_faults *faults, dr_verify_fault fault);

/* The `faults` member of a report. */
void dr_verify_faults_write(const dr_verify_faults *faults, dr_json *json);
/* A line for each. */
void dr_verify_faults_describe(const dr_verify_faults *faults, dr_buf *out);
/* Empties the list, and keeps its memory. */
void dr_verify_faults_clear(dr_verify_faults *faults);
void dr_verify_faults_free(dr_verify_faults *faults);

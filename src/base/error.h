/* Reporting a failure: a status to return, and a message in the caller's dr_error. */
#pragma once

#include "base/common.h"

void dr_error_set(dr_error *err, dr_status status, const char *format, ...) DR_PRINTF(3, 4);

/* Fills `err` and gives `status`. A macro, so that compilers and analysers see which value comes back. */
#define dr_fail(err, status, ...) (dr_error_set(err, status, __VA_ARGS__), (status))
#define dr_fail_nomem(err) dr_fail(err, DR_ERR_NOMEM, "out of memory")

/* Reports errno as "path: cannot <action>: cause", with DR_ERR_NOT_FOUND, DR_ERR_NOMEM or DR_ERR_IO. */
dr_status dr_error_from_errno(dr_error *err, const char *path, const char *action);
static inline dr_status dr_fail_errno(dr_error *err, const char *path, const char *action) {
    dr_status status = dr_error_from_errno(err, path, action);
    return status == DR_OK ? DR_ERR_IO : status; /* Tells analysers that this always fails. */
}

/* Puts "<context>: " before the message of a failure, and passes any status on. */
void dr_error_prefix(dr_error *err, const char *format, ...) DR_PRINTF(2, 3);
#define dr_fail_within(err, status, ...) (dr_error_prefix(err, __VA_ARGS__), (status))

/* Puts " (<advice>)" after the message of a failure. */
void dr_error_advise(dr_error *err, const char *advice);

/* Copies a caller's options, which start with their uint64_t size. Fields that an older caller lacks become 0, and a
 * newer caller's unknown fields must be 0. NULL gives all zeros. */
dr_status dr_copy_options(void *ours, size_t our_size, const void *theirs, dr_error *err);

/* Whether a failure ends the work even where the caller passes over what cannot be read. */
static inline bool dr_is_fatal(dr_status status) {
    return status == DR_ERR_CANCELLED || status == DR_ERR_NOMEM || status == DR_ERR_CHANGED ||
           status == DR_ERR_MISSING_OBJECT || status == DR_ERR_REFUSED || status == DR_ERR_SERVER;
}

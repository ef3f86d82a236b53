/* Formats error messages, escaped so that they are safe to print, and copies callers' option structs. */
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void dr_error_set(dr_error *err, dr_status status, const char *format, ...) {
    if (!err) return;
    char raw[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    err->status = status;
    dr_printable(raw, err->message, sizeof err->message);
}

dr_status dr_error_from_errno(dr_error *err, const char *path, const char *action) {
    int cause = errno;
    dr_status status = DR_ERR_IO;
    if (cause == ENOENT || cause == ENOTDIR) status = DR_ERR_NOT_FOUND;
    if (cause == ENOMEM) status = DR_ERR_NOMEM;
    return dr_fail(err, status, "%s: cannot %s: %s", path, action, strerror(cause));
}

void dr_error_prefix(dr_error *err, const char *format, ...) {
    if (!err) return;
    char context[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    dr_error_set(err, err->status, "%s: %s", context, err->message);
}

void dr_error_advise(dr_error *err, const char *advice) {
    if (err) dr_error_set(err, err->status, "%s (%s)", err->message, advice);
}

dr_status dr_copy_options(void *ours, size_t our_size, const void *theirs, dr_error *err) {
    enum { MAX_OPTIONS_BYTES = 4096 };
    memset(ours, 0, our_size);
    if (!theirs) return DR_OK;
    uint64_t their_size = dr_load_le64(theirs);
    if (their_size < sizeof their_size || their_size > MAX_OPTIONS_BYTES)
        return dr_fail(err, DR_ERR_ARGUMENT, "options: set struct_size to the size of the struct");
    for (size_t i = our_size; i < their_size; i++)
        if (((const uint8_t *)theirs)[i] != 0)
            return dr_fail(err, DR_ERR_ARGUMENT, "options: a field is set that detrec %s does not know", dr_version());
    memcpy(ours, theirs, DR_MIN(our_size, their_size));
    return DR_OK;
}

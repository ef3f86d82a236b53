/* What a load warns of, once for each kind. It takes no lock, so it works after a fork. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"

enum { DR_WARNING_KINDS = 32 };

/* Start from {0}. */
typedef struct dr_load_warnings {
    _Atomic(char *) texts[DR_WARNING_KINDS];
    atomic_uint raised, waiting; /* A bit for each kind. */
} dr_load_warnings;

/* Whether a warning of this kind would be the first. Asking spares making the text. */
static inline bool dr_warning_is_new(dr_load_warnings *warnings, unsigned kind) {
    return !(warnings->raised >> kind & 1);
}
dr_status dr_warning_raise(dr_load_warnings *warnings, unsigned kind, const char *text, dr_error *err);
/* One that was raised and not yet taken, or NULL. It lives as long as `warnings`. */
const char *dr_warning_take(dr_load_warnings *warnings);
void dr_warnings_free(dr_load_warnings *warnings);

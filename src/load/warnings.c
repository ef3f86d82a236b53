/* Hands warnings from the threads that raise them to whoever reads the load. */
#include "load/warnings.h"

#include <stdlib.h>

dr_status dr_warning_raise(dr_load_warnings *warnings, unsigned kind, const char *text, dr_error *err) {
    if (atomic_fetch_or(&warnings->raised, 1u << kind) >> kind & 1) return DR_OK;
    warnings->texts[kind] = strdup(text);
    if (!warnings->texts[kind]) return dr_fail_nomem(err);
    warnings->waiting |= 1u << kind;
    return DR_OK;
}

const char *dr_warning_take(dr_load_warnings *warnings) {
    for (unsigned waiting = warnings->waiting; waiting; waiting = warnings->waiting) {
        int kind = __builtin_ctz(waiting);
        if (atomic_fetch_and(&warnings->waiting, ~(1u << kind)) >> kind & 1) return warnings->texts[kind];
    }
    return NULL;
}

void dr_warnings_free(dr_load_warnings *warnings) {
    for (size_t kind = 0; kind < DR_WARNING_KINDS; kind++) free(warnings->texts[kind]);
}

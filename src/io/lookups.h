/* Opening data asks many questions about the same few paths, some of which can only be answered with yes or no. Between
 * the two calls below, this thread asks a server each question once, and can ask many at a time. A server or an archive
 * that fails to answer then fails the whole, so it never passes for a missing file. */
#pragma once

#include "base/names.h"
#include "base/poll.h"
#include "io/pin.h"

typedef struct dr_lookups {
    dr_poll poll;
    dr_names sites, answers; /* See remote/answers.h. */
    dr_error failure;
} dr_lookups;

/* `poll` ends waits, beside the thread's own. Lookups that begin within others are part of those. */
void dr_lookups_begin(dr_lookups *lookups, dr_poll poll);
/* Gives `status`, unless something has failed to answer. */
dr_status dr_lookups_end(dr_lookups *lookups, dr_status status, dr_error *err);

enum { DR_EXPECTED_HEAD_BYTES = 4096, DR_EXPECTED_SIDECAR_BYTES = 4 << 20 };

/* For a URL, these ask now for what will soon be read: whether a file is there, with its first bytes; and a range of a
 * pinned one. For other paths, and outside of lookups, they do nothing. */
void dr_expect_file(const char *path, size_t bytes);
void dr_expect_range(const dr_pin *pin, uint64_t offset, size_t size);

/* ---- For the file systems */

/* Those of this thread, or NULL. */
dr_lookups *dr_current_lookups(void);
/* Asks the thread's poll, and theirs. */
dr_status dr_lookups_poll(dr_error *err);
/* Makes them fail with this, unless they have failed already. */
void dr_lookups_note(dr_status status, const dr_error *cause);
/* That, and dr_fail(). */
static inline dr_status dr_lookups_fail(dr_status status, const dr_error *cause, dr_error *err) {
    dr_lookups_note(status, cause);
    return dr_fail(err, status, "%s", cause->message);
}

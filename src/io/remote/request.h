/* A GET that one thread of the process carries out in the background, with hundreds of others, and tries again where
 * that makes sense. It counts its references, and any thread may use it, also after a fork. */
#pragma once

#include <stdatomic.h>

#include "io/pin.h"
#include "io/remote/site.h"

enum {
    DR_READ_AHEAD_BYTES = 48 << 20,    /* What one reader may have asked for and not yet used. */
    DR_MOST_RANGE_BYTES = 8 << 20,     /* Of a range that is made of smaller ones. */
    DR_MOST_UNRANGED_BYTES = 64 << 20, /* Of a file that a server gives only whole. */
};

typedef enum dr_request_state { DR_REQUEST_QUEUED, DR_REQUEST_RUNNING, DR_REQUEST_DONE } dr_request_state;

typedef struct dr_request {
    dr_site *site;
    const char *url;
    const char *listing; /* The query of a listing of that folder, or NULL. */
    uint64_t offset;
    size_t size;
    bool is_lookup; /* It began without a pin, to learn whether the file is there. */

    /* These are the background's until it is done. */
    bool is_pinned; /* The next two are known. */
    dr_stamp stamp;
    dr_remote_version version;
    dr_buf body; /* From `offset` on. Shorter than `size` only at the file's end. */
    long http_status;
    uint64_t credentials_version;
    dr_status status;
    char *message;

    /* For request.c. */
    atomic_size_t references;
    dr_request_state state;
    uint64_t forks;
    unsigned renewals;
    bool is_awaited;
    struct dr_request *earlier, *later;
} dr_request;

/* A range of a file. A pin without a stamp takes whatever is there, and needs its site. */
dr_status dr_request_range(const dr_pin *pin, uint64_t offset, size_t size, dr_request **out, dr_error *err);
/* A page of a folder's listing. */
dr_status dr_request_listing(dr_site *site, const char *url, const char *query, dr_request **out, dr_error *err);
/* The thread's poll, and that of its lookups, end the wait. No lock may be held. */
dr_status dr_request_wait(dr_request *request, dr_error *err);
/* Of one that was refused. S3 says 403 of a missing file to whoever may not list, and a signature may be for one file.
 */
static inline bool dr_request_may_have_missed(const dr_request *request) {
    return request->is_lookup && (request->http_status == 403 || request->site->secret.query[0]);
}
/* Where its bytes end in the file. A lookup must be done to tell. */
static inline uint64_t dr_request_end(const dr_request *request) {
    return request->offset + (request->is_lookup ? request->body.size : request->size);
}
dr_request *dr_request_retain(dr_request *request);
/* The last reference cancels it. Leaves NULL behind, and accepts that too. */
void dr_request_release(dr_request **request);

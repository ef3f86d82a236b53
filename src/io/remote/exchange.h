/* One request's tries: what is sent, and what the answers mean. Only the background thread uses it. */
#pragma once

#include "base/clock.h"
#include "io/remote/libcurl.h"
#include "io/remote/request.h"

typedef struct dr_response {
    long status;
    char etag[256], last_modified[64], generation[32], range[96], length[32], retry_after[16], rate_limit[96],
        region[40];
    char start[1024]; /* Of the body of a failure. */
    size_t start_size;
    bool is_judged, wants_body, has_added;
    uint64_t received;
    uint64_t end; /* The size of the request's body once this response is through, or UINT64_MAX if nobody knows. */
} dr_response;

/* Start from the first two members. */
typedef struct dr_exchange {
    dr_request *request;
    CURL *easy;

    struct curl_slist *headers;
    char *location; /* NULL until it is redirected. */
    bool is_location_old, was_signed, is_resolving;
    dr_region region;
    unsigned redirect_count, failures;
    double failing_since, start_time, last_progress, first_byte_seconds, usual_silence;
    dr_response response;
    dr_error error; /* Once its status is set, the request has failed for good. */
} dr_exchange;

/* Sets the handle up for a try. False if the request has failed instead. */
bool dr_exchange_start_try(dr_exchange *x);
/* Whether the try has been silent for too long. The caller then ends it with CURLE_OPERATION_TIMEDOUT. */
bool dr_exchange_has_stalled(const dr_exchange *x, double now);
/* True if the request is over. Otherwise it is to be tried again after *delay seconds. */
bool dr_exchange_end_try(dr_exchange *x, CURLcode result, double *delay);
void dr_exchange_free(dr_exchange *x);

/* ---- response.c: libcurl's callbacks, whose context is the exchange. */

size_t dr_response_take_header(const char *line, size_t one, size_t size, void *exchange);
size_t dr_response_take_body(const char *data, size_t one, size_t size, void *exchange);
/* After a try. Whether the request now has all its bytes. */
bool dr_response_finish(dr_exchange *x, CURLcode result);

#define dr_exchange_fail(exchange, status, ...) dr_error_set(&(exchange)->error, status, __VA_ARGS__)

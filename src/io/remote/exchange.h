/* One request's tries: what is sent, and what the answers mean. Only the background thread uses it. */
#pragma once

#include "io/remote/libcurl.h"
#include "io/remote/request.h"

/* Where files were redirected to, since asking again for every range may be slow or rate-limited. Start from {0}. */
typedef struct dr_redirects {
    struct dr_redirect {
        uint64_t key;
        char *location;
    } slots[4096];
} dr_redirects;

typedef struct dr_response {
    long status;
    char etag[256], last_modified[64], generation[32], range[96], length[32], retry_after[16], region[40];
    char start[1024]; /* Of the body of a failure. */
    size_t start_size;
    bool is_judged, wants_body, has_added;
    uint64_t received;
    uint64_t end; /* The size of the request's body once this response is through, or UINT64_MAX if nobody knows. */
} dr_response;

/* Start from the first three members. */
typedef struct dr_exchange {
    dr_request *request;
    CURL *easy;
    dr_redirects *redirects;

    struct curl_slist *headers;
    char *location; /* NULL until it is redirected. */
    bool is_location_old, was_signed;
    dr_region region;
    unsigned redirect_count, failures;
    double failing_since, last_progress;
    dr_response response;
    dr_error error; /* Once its status is set, the request has failed for good. */
} dr_exchange;

/* Sets the handle up for a try. False if the request has failed instead. */
bool dr_exchange_start_try(dr_exchange *exchange);
/* Whether the try has been silent for too long. The caller then ends it with CURLE_OPERATION_TIMEDOUT. */
bool dr_exchange_has_stalled(const dr_exchange *exchange, double now);
/* True if the request is over. Otherwise it is to be tried again after *delay seconds. */
bool dr_exchange_end_try(dr_exchange *exchange, CURLcode result, double *delay);
void dr_exchange_free(dr_exchange *exchange);

void dr_redirects_free(dr_redirects *redirects);
double dr_monotonic_seconds(void);

/* ---- response.c: libcurl's callbacks, whose context is the exchange. */

size_t dr_response_take_header(const char *line, size_t one, size_t size, void *exchange);
size_t dr_response_take_body(const char *data, size_t one, size_t size, void *exchange);
/* After a try. Whether the request now has all its bytes. */
bool dr_response_finish(dr_exchange *exchange, CURLcode result);

#define dr_exchange_fail(exchange, status, ...) dr_error_set(&(exchange)->error, status, __VA_ARGS__)

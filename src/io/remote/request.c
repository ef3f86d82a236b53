/* The queue of requests, and the thread that works it off. The thread starts with the first request, and ends with its
 * connections when it has been idle for a while. */
#include "io/remote/request.h"

#include "base/threads.h"
#include "io/lookups.h"
#include "io/remote/exchange.h"
#include "io/remote/transfers.h"

enum { IDLE_SECONDS = 5, MOST_RENEWALS = 3 };

/* Held while the thread is inside libcurl, whose locks a fork or an exit must not find taken. */
static pthread_mutex_t curl_lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_exiting;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards all below, and the last members of each request. */
static pthread_cond_t has_finished = PTHREAD_COND_INITIALIZER;
static dr_request *first, *last;
static dr_transfers *transfers; /* NULL while there is no thread. */
static pthread_t thread;
static bool is_joinable;
static uint64_t forks;

static void take_locks(void) {
    pthread_mutex_lock(&curl_lock);
    pthread_mutex_lock(&lock);
}

static void give_locks(void) {
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&curl_lock);
}

/* The parent's connections are left untouched. A request that was under way goes on when somebody waits for it. */
static void restart_in_child(void) {
    has_finished = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    first = last = NULL;
    transfers = NULL;
    is_joinable = false;
    forks++;
    give_locks();
}

/* Runs before the TLS library's own clean-up. */
static void stop_at_exit(void) {
    take_locks();
    bool joins = is_joinable;
    is_exiting = true;
    is_joinable = false;
    if (transfers) dr_transfers_wake(transfers);
    give_locks();
    if (joins) pthread_join(thread, NULL);
}

static void watch_the_process(void) {
    pthread_atfork(take_locks, give_locks, restart_in_child);
    atexit(stop_at_exit);
}

/* ---- The queue. These need the lock. */

static void link_request(dr_request *request, dr_request *earlier, dr_request *later) {
    request->earlier = earlier;
    request->later = later;
    if (earlier) earlier->later = request;
    if (later) later->earlier = request;
    if (!earlier) first = request;
    if (!later) last = request;
}

static void unlink_request(const dr_request *request) {
    if (request->earlier) request->earlier->later = request->later;
    if (request->later) request->later->earlier = request->earlier;
    if (first == request) first = request->later;
    if (last == request) last = request->earlier;
}

static void destroy(dr_request *request) {
    dr_buf_free(&request->body);
    free(request->message);
    free(request);
}

/* ---- The thread */

/* False once it is time to end. */
static bool take_requests(dr_transfers *own, double *busy_time) {
    pthread_mutex_lock(&lock);
    while (first && dr_transfers_have_room(own, first)) {
        dr_request *request = first;
        unlink_request(request);
        request->state = DR_REQUEST_RUNNING;
        dr_transfers_add(own, request);
    }
    if (!dr_transfers_are_idle(own)) *busy_time = dr_monotonic_seconds();
    bool goes_on = dr_monotonic_seconds() - *busy_time < IDLE_SECONDS;
    if (!goes_on) transfers = NULL;
    pthread_mutex_unlock(&lock);
    return goes_on;
}

static void *work(void *own) {
    double busy_time = dr_monotonic_seconds();
    for (bool goes_on = true; goes_on;) {
        dr_transfers_sleep(own);
        pthread_mutex_lock(&curl_lock);
        if (!is_exiting) dr_transfers_work(own);
        goes_on = !is_exiting && take_requests(own, &busy_time);
        if (!goes_on && !is_exiting) dr_transfers_free(own);
        pthread_mutex_unlock(&curl_lock);
    }
    return NULL;
}

static dr_status start_thread(dr_error *err) {
    /* One that has gone idle needs this lock no more. */
    if (is_joinable) pthread_join(thread, NULL);
    is_joinable = false;
    DR_TRY(dr_transfers_new(&transfers, err));
    dr_status st = dr_thread_start(&thread, work, transfers, err);
    is_joinable = st == DR_OK;
    if (st == DR_OK) return st;
    dr_transfers_free(transfers);
    transfers = NULL;
    return st;
}

static dr_status enqueue(dr_request *request, dr_error *err) {
    if (!transfers) DR_TRY(start_thread(err));
    if (!first) dr_transfers_wake(transfers);
    request->state = DR_REQUEST_QUEUED;
    request->forks = forks;
    link_request(request, last, NULL);
    return DR_OK;
}

void dr_request_finish(dr_request *request, const dr_error *outcome) {
    request->status = outcome->status;
    free(request->message);
    request->message = outcome->status == DR_OK ? NULL : strdup(outcome->message);
    pthread_mutex_lock(&lock);
    request->state = DR_REQUEST_DONE;
    if (request->is_awaited) pthread_cond_broadcast(&has_finished);
    if (request->references == 0) destroy(request);
    pthread_mutex_unlock(&lock);
}

/* ---- Its users */

static dr_status start(dr_request draft, dr_request **out, dr_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    *out = NULL;
    DR_TRY(dr_curl_load(err));
    pthread_once(&once, watch_the_process);
    size_t url_size = strlen(draft.url) + 1, listing_size = draft.listing ? strlen(draft.listing) + 1 : 0;
    dr_request *request = malloc(sizeof *request + url_size + listing_size);
    if (!request) return dr_fail_nomem(err);
    char *texts = (char *)(request + 1);
    draft.url = memcpy(texts, draft.url, url_size);
    if (draft.listing) draft.listing = memcpy(texts + url_size, draft.listing, listing_size);
    draft.references = 1;
    *request = draft;
    pthread_mutex_lock(&lock);
    dr_status st = enqueue(request, err);
    pthread_mutex_unlock(&lock);
    if (st == DR_OK)
        *out = request;
    else
        destroy(request);
    return st;
}

dr_status dr_request_range(const dr_pin *pin, uint64_t offset, size_t size, dr_request **out, dr_error *err) {
    return start((dr_request){.site = pin->remote.site,
                              .url = pin->path,
                              .offset = offset,
                              .size = size,
                              .is_lookup = pin->stamp.size == 0,
                              .is_pinned = pin->stamp.size > 0,
                              .stamp = pin->stamp,
                              .version = pin->remote},
                 out, err);
}

dr_status dr_request_listing(dr_site *site, const char *url, const char *query, dr_request **out, dr_error *err) {
    return start((dr_request){.site = site, .url = url, .listing = query, .size = DR_MOST_UNRANGED_BYTES}, out, err);
}

/* Needs the lock, and lets go of it while it waits. */
static dr_status wait_until_done(dr_request *request, dr_error *err) {
    dr_status st = DR_OK;
    while (st == DR_OK && request->state != DR_REQUEST_DONE) {
        if (request->forks != forks) DR_TRY(enqueue(request, err));
        if (request->state == DR_REQUEST_QUEUED) {
            unlink_request(request);
            link_request(request, NULL, first);
        }
        request->is_awaited = true;
        dr_cond_wait_a_while(&has_finished, &lock);
        if (request->state == DR_REQUEST_DONE) break;
        pthread_mutex_unlock(&lock);
        st = dr_lookups_poll(err);
        pthread_mutex_lock(&lock);
    }
    return st;
}

static uint64_t credentials_version(const dr_site *site) {
    dr_sites_lock();
    uint64_t version = site->credentials_version;
    dr_sites_unlock();
    return version;
}

/* After a refusal, and with the lock likewise. DR_END unless there are other credentials to try. */
static dr_status try_other_credentials(dr_request *request, dr_error *err) {
    uint64_t refused = request->credentials_version;
    dr_renewal occasion = dr_request_may_have_missed(request) ? DR_RENEW_UNLESS_FRESH : DR_RENEW_NOW;
    if (request->renewals == MOST_RENEWALS) return DR_END;
    pthread_mutex_unlock(&lock);
    bool asks = credentials_version(request->site) == refused;
    dr_status st = asks ? dr_site_renew(request->site, occasion, err) : DR_OK;
    bool has_others = credentials_version(request->site) != refused;
    pthread_mutex_lock(&lock);
    DR_TRY(st);
    if (request->state != DR_REQUEST_DONE || request->status != DR_ERR_REFUSED) return DR_OK; /* Another thread has. */
    request->renewals = has_others ? DR_MIN(request->renewals + 1, MOST_RENEWALS) : MOST_RENEWALS;
    return has_others ? enqueue(request, err) : DR_END;
}

static dr_status wait_locked(dr_request *request, dr_error *err) {
    for (dr_status st = DR_OK; st != DR_END;) {
        DR_TRY(wait_until_done(request, err));
        st = request->status == DR_ERR_REFUSED ? try_other_credentials(request, err) : DR_END;
        if (st > DR_END) return st;
    }
    if (request->status == DR_OK) return DR_OK;
    return dr_fail(err, request->status, "%s: %s", request->url, request->message ? request->message : "out of memory");
}

dr_status dr_request_wait(dr_request *request, dr_error *err) {
    DR_TRY(dr_site_renew(request->site, DR_RENEW_IF_DUE, err));
    pthread_mutex_lock(&lock);
    dr_status st = wait_locked(request, err);
    pthread_mutex_unlock(&lock);
    return st;
}

dr_request *dr_request_retain(dr_request *request) {
    request->references++;
    return request;
}

void dr_request_release(dr_request **request) {
    dr_request *released = *request;
    *request = NULL;
    if (!released) return;
    pthread_mutex_lock(&lock);
    bool is_held = released->forks == forks && released->state != DR_REQUEST_DONE;
    bool is_last = --released->references == 0;
    if (is_last && is_held && released->state == DR_REQUEST_QUEUED) unlink_request(released);
    bool ends_here = is_last && !(is_held && released->state == DR_REQUEST_RUNNING);
    pthread_mutex_unlock(&lock);
    if (ends_here) destroy(released);
}

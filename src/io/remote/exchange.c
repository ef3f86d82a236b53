/* Signs each try afresh, follows redirects without passing secrets on, and decides what is worth another try. */
#include "io/remote/exchange.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/names.h"
#include "base/random.h"
#include "base/words.h"
#include "io/remote/sign.h"

enum { MOST_REDIRECTS = 10, FIRST_CONTACT_RETRIES = 3, RECEIVE_BYTES = 32 << 10 };

/* In seconds. AWS advises trying a silent request again after two. */
static const double FIRST_DELAY = 0.1, LONGEST_DELAY = 15, LONGEST_ASKED_DELAY = 60, LONGEST_FAILING = 180;
static const double FIRST_SILENCE = 2, LONGEST_SILENCE = 30;

/* ---- Redirects */

/* Where files were redirected to, since asking again for every range may be slow or rate-limited. */
static dr_names locations;

/* NULL unless it is known or `adds`. */
static char **location_of(const dr_request *request, bool adds) {
    dr_path name = dr_path_format("%p %s", (const void *)request->site, request->url);
    uint32_t number;
    if (adds) dr_names_add_bytes(&locations, dr_bytes_of(name.text), sizeof(char *), &number, NULL);
    return dr_names_value_of(&locations, dr_bytes_of(name.text));
}

/* Notes where the request has ended up, which may be where it began. */
static void remember_location(const dr_exchange *x) {
    char **known = x->is_location_old || x->request->listing ? NULL : location_of(x->request, x->location != NULL);
    if (!known) return;
    free(*known);
    *known = x->location ? strdup(x->location) : NULL;
}

static void recall_location(dr_exchange *x) {
    char *const *known = x->request->version.is_redirected ? location_of(x->request, false) : NULL;
    x->location = known && *known ? strdup(*known) : NULL;
    x->is_location_old = x->location != NULL;
}

/* As web servers answer for a folder. */
static bool adds_a_slash(const dr_request *request, const char *location) {
    dr_buf ending = {0};
    dr_url_escape(request->url + dr_url_root_length(request->url), DR_WEB_PATH_MARKS, &ending);
    dr_buf_puts(&ending, "/");
    bool adds =
        dr_ends_with_nocase(dr_path_format("%.*s", (int)strcspn(location, "?"), location).text, dr_buf_text(&ending));
    dr_buf_free(&ending);
    return adds;
}

static void follow(dr_exchange *x, const char *location) {
    bool was_secure = x->location ? dr_url_is_secure(x->location) : dr_site_is_secure(x->request->site);
    if (!dr_url_is_secure(location) && (was_secure || strncasecmp(location, "http://", strlen("http://")) != 0)) {
        dr_exchange_fail(x, DR_ERR_SERVER, "the server redirects to a URL that is not https");
    } else if (x->request->is_lookup && adds_a_slash(x->request, location)) {
        dr_exchange_fail(x, DR_ERR_MISSING_OBJECT, "there is no such object, only a page of the server's");
    } else {
        free(x->location);
        x->location = strdup(location);
        if (!x->location) dr_exchange_fail(x, DR_ERR_NOMEM, "out of memory");
    }
}

/* ---- Sending */

static void write_url(const dr_exchange *x, dr_buf *url) {
    const dr_request *request = x->request;
    const dr_site *site = request->site;
    const char *query = request->listing ? request->listing : site->secret.query;
    if (x->location) {
        dr_buf_puts(url, x->location);
        return;
    }
    dr_site_write_url(site, x->region, request->listing ? "/" : request->url + dr_url_root_length(request->url), url);
    if (query[0]) dr_buf_printf(url, "?%s", query);
}

/* The same scheme, host and port. A bucket's signature is good only for the URL that we made. */
static bool may_get_credentials(const dr_exchange *x) {
    const dr_site *site = x->request->site;
    size_t length = strlen(site->endpoint);
    return !x->location || (site->kind == DR_SITE_WEB && dr_url_root_length(x->location) == length &&
                            strncasecmp(x->location, site->endpoint, length) == 0);
}

/* Each header has a NUL after it. */
static void write_request(dr_exchange *x, dr_buf *url, dr_buf *headers) {
    dr_request *request = x->request;
    const dr_site *site = request->site;
    dr_buf_printf(headers, "Accept-Encoding: identity%cUser-Agent: detrec/%s%c", 0, dr_version(), 0);
    if (!request->listing)
        dr_buf_printf(headers, "Range: bytes=%" PRIu64 "-%" PRIu64 "%c",
                      request->offset + (request->is_pinned ? request->body.size : 0),
                      request->offset + request->size - 1, 0);
    /* A redirecting server may have other ETags than the one that holds the file. */
    if (request->version.etag[0] && (x->location || !request->version.is_redirected))
        dr_buf_printf(headers, "If-Match: %s%c", request->version.etag, 0);
    dr_sites_lock();
    x->region = site->region;
    x->usual_silence = fmax(FIRST_SILENCE, 2 * site->first_byte_seconds);
    write_url(x, url);
    request->credentials_version = site->credentials_version;
    x->was_signed = site->credentials != NULL;
    if (site->credentials && may_get_credentials(x) && !url->failed) {
        if (site->kind == DR_SITE_S3)
            dr_sign_s3(dr_buf_text(url), site->credentials, x->region, time(NULL), headers);
        else
            dr_buf_printf(headers, "Authorization: Bearer %s%c", site->credentials->token, 0);
    }
    dr_sites_unlock();
}

static bool list_headers(dr_exchange *x, const dr_buf *headers) {
    dr_curl.slist_free_all(x->headers);
    x->headers = NULL;
    for (size_t at = 0; at < headers->size; at += strlen((const char *)headers->data + at) + 1) {
        struct curl_slist *longer = dr_curl.slist_append(x->headers, (const char *)headers->data + at);
        if (!longer) return false;
        x->headers = longer;
    }
    return true;
}

static int note_resolving(void *resolver, void *reserved, void *exchange) {
    (void)resolver;
    (void)reserved;
    ((dr_exchange *)exchange)->is_resolving = true;
    return 0;
}

static int note_socket(void *exchange, curl_socket_t socket, curlsocktype purpose) {
    (void)purpose;
    dr_exchange *x = exchange;
    if (x->is_resolving) x->last_progress = dr_monotonic_seconds();
    x->is_resolving = false;
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    return CURL_SOCKOPT_OK;
}

/* With a folder of certificates beside the file, libcurl parses the file anew for every connection. */
static void choose_certificates(CURL *easy, const dr_site *site) {
    const char *file = site->certificates[0] ? site->certificates : NULL;
    if (file)
        dr_curl.easy_setopt(easy, CURLOPT_CAINFO, file);
    else if (site->certificate_folder[0])
        dr_curl.easy_setopt(easy, CURLOPT_CAPATH, site->certificate_folder);
    else
        dr_curl.easy_getinfo(easy, CURLINFO_CAINFO, &file);
    if (file) dr_curl.easy_setopt(easy, CURLOPT_CAPATH, NULL);
}

static bool set_options(dr_exchange *x, const char *url) {
    CURL *easy = x->easy;
    dr_curl.easy_reset(easy);
    dr_curl.easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    dr_curl.easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    /* A connection for each request, since a store limits the rate of each. */
    dr_curl.easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    dr_curl.easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    dr_curl.easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, note_socket);
    dr_curl.easy_setopt(easy, CURLOPT_SOCKOPTDATA, x);
    dr_curl.easy_setopt(easy, CURLOPT_RESOLVER_START_FUNCTION, note_resolving);
    dr_curl.easy_setopt(easy, CURLOPT_RESOLVER_START_DATA, x);
    dr_curl.easy_setopt(easy, CURLOPT_HTTPHEADER, x->headers);
    dr_curl.easy_setopt(easy, CURLOPT_HEADERFUNCTION, dr_response_take_header);
    dr_curl.easy_setopt(easy, CURLOPT_HEADERDATA, x);
    dr_curl.easy_setopt(easy, CURLOPT_WRITEFUNCTION, dr_response_take_body);
    dr_curl.easy_setopt(easy, CURLOPT_WRITEDATA, x);
    dr_curl.easy_setopt(easy, CURLOPT_PRIVATE, x);
    choose_certificates(easy, x->request->site);
    return dr_curl.easy_setopt(easy, CURLOPT_URL, url) == CURLE_OK;
}

bool dr_exchange_start_try(dr_exchange *x) {
    dr_buf url = {0}, headers = {0};
    if (x->last_progress == 0) recall_location(x);
    x->response = (dr_response){0};
    x->last_progress = x->start_time = dr_monotonic_seconds();
    x->first_byte_seconds = 0;
    x->is_resolving = false;
    write_request(x, &url, &headers);
    const char *text = dr_buf_text(&url);
    bool is_ready = x->easy && !url.failed && !headers.failed && list_headers(x, &headers) && set_options(x, text);
    if (!is_ready) dr_exchange_fail(x, DR_ERR_NOMEM, "out of memory");
    dr_buf_free(&url);
    dr_buf_free(&headers);
    return is_ready;
}

bool dr_exchange_has_stalled(const dr_exchange *x, double now) {
    /* Ending a try while its name is resolved holds up all others until that is done. */
    double patience = x->is_resolving ? LONGEST_SILENCE : ldexp(x->usual_silence, (int)x->failures);
    return now - x->last_progress > fmin(patience, LONGEST_SILENCE);
}

/* ---- Failures */

typedef struct {
    char text[200];
} cause;

/* Only a store's code is passed on, since its message can quote the key and the token. */
static cause status_cause(const dr_response *r) {
    const char *tag = strstr(r->start, "<Code>"), *code = tag ? tag + strlen("<Code>") : "";
    size_t length = strspn(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
    if (code[length] != '<') length = 0;
    cause out;
    snprintf(out.text, sizeof out.text, "HTTP %ld%s%.*s", r->status, length ? " " : "", (int)DR_MIN(length, 60), code);
    return out;
}

/* Not libcurl's longer message, which can quote the URL. */
static cause transport_cause(CURLcode result) {
    const char *text = dr_curl.easy_strerror(result);
    if (result == CURLE_OK || result == CURLE_PARTIAL_FILE) text = "its answer is cut short";
    if (result == CURLE_OPERATION_TIMEDOUT) text = "it stays silent";
    cause out;
    snprintf(out.text, sizeof out.text, "%s", text);
    return out;
}

static bool may_pass(CURLcode result) {
    static const CURLcode lasting[] = {CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE, CURLE_URL_MALFORMAT,
                                       CURLE_UNSUPPORTED_PROTOCOL};
    for (size_t i = 0; i < DR_COUNT(lasting); i++)
        if (result == lasting[i]) return false;
    return true;
}

/* Hugging Face says it in a RateLimit header. */
static double asked_delay(const dr_response *r) {
    const char *reset = r->status == 429 ? strstr(r->rate_limit, ";t=") : NULL;
    return (double)strtol(reset && !r->retry_after[0] ? reset + strlen(";t=") : r->retry_after, NULL, 10);
}

static void back_off(dr_exchange *x, const char *verdict, cause why, bool has_answered, double *delay) {
    const dr_site *site = x->request->site;
    double now = dr_monotonic_seconds();
    if (x->response.has_added) x->failures = 0;
    if (x->failures == 0) x->failing_since = now;
    /* One that has never answered is more likely misspelled than down for a moment. */
    unsigned retries = has_answered ? site->retries : DR_MIN(site->retries, FIRST_CONTACT_RETRIES);
    if (x->failures >= retries || now - x->failing_since > LONGEST_FAILING * fmax(retries / 10.0, 1)) {
        dr_exchange_fail(x, DR_ERR_SERVER, "the server %s (%s); gave up at try %u", verdict, why.text, x->failures + 1);
        return;
    }
    dr_random jitter = {.state = dr_entropy()};
    *delay = fmin(ldexp(FIRST_DELAY, (int)x->failures++), LONGEST_DELAY) * dr_random_between(&jitter, 0.5, 1);
    *delay = fmax(*delay, fmin(asked_delay(&x->response), LONGEST_ASKED_DELAY));
}

static void fail_for_status(dr_exchange *x) {
    const dr_site *site = x->request->site;
    long status = x->response.status;
    cause why = status_cause(&x->response);
    bool is_bucket = site->kind != DR_SITE_WEB;
    if (status == 404 || status == 410)
        dr_exchange_fail(x, DR_ERR_MISSING_OBJECT, "there is no such object (%s)", why.text);
    else if (status == 412)
        dr_exchange_fail(x, DR_ERR_CHANGED, DR_FILE_CHANGED "; open it again");
    else if (status == 401 || status == 403 || (status == 400 && is_bucket))
        dr_exchange_fail(x, DR_ERR_REFUSED, "the server refuses %s (%s)%s",
                         x->request->listing ? "a listing" : "access", why.text,
                         is_bucket && !x->was_signed ? "; no credentials were found" : "");
    else
        dr_exchange_fail(x, DR_ERR_SERVER, "the server gives an answer that cannot be used (%s)", why.text);
}

/* Notes what the response shows of the site, and gives whether that has ever answered. */
static bool learn(dr_exchange *x, bool *has_moved) {
    dr_site *site = x->request->site;
    const dr_response *r = &x->response;
    dr_region region;
    *has_moved = site->kind == DR_SITE_S3 && r->status >= 300 && dr_region_from(r->region, &region) &&
                 !dr_streq(region.text, x->region.text);
    dr_sites_lock();
    if (*has_moved) site->region = region;
    if (r->status != 0) site->first_byte_seconds = x->first_byte_seconds;
    bool has_answered = site->has_answered |= r->status != 0;
    dr_sites_unlock();
    return has_answered;
}

static void handle_failure(dr_exchange *x, CURLcode result, bool has_answered, bool has_moved, double *delay) {
    const dr_response *r = &x->response;
    const char *location = NULL;
    if (r->status / 100 == 3) dr_curl.easy_getinfo(x->easy, CURLINFO_REDIRECT_URL, &location);
    if (x->is_location_old && !r->wants_body) { /* Signed URLs expire. */
        free(x->location);
        x->location = NULL;
        x->is_location_old = false;
    } else if (r->status == 0 && !may_pass(result)) {
        dr_exchange_fail(x, DR_ERR_SERVER, "%s: %s",
                         result == CURLE_PEER_FAILED_VERIFICATION ? "the server's certificate is not trusted"
                                                                  : "cannot connect",
                         transport_cause(result).text);
    } else if (r->status == 0 || r->wants_body || (r->status / 100 == 3 && result != CURLE_OK)) {
        /* A server may give less than the range, and then needs no rest. */
        if (result != CURLE_OK || !r->has_added)
            back_off(x, r->status ? "keeps failing" : "does not answer", transport_cause(result), has_answered, delay);
    } else if (has_moved || location) {
        if (++x->redirect_count > MOST_REDIRECTS)
            dr_exchange_fail(x, DR_ERR_SERVER, "the server redirects more than %d times", MOST_REDIRECTS);
        else if (!has_moved)
            follow(x, location);
    } else if ((r->status >= 500 && r->status != 501) || r->status == 429 || r->status == 408 ||
               strstr(r->start, "<Code>RequestTimeout<")) {
        back_off(x, "keeps failing", status_cause(r), has_answered, delay);
    } else {
        fail_for_status(x);
    }
}

bool dr_exchange_end_try(dr_exchange *x, CURLcode result, double *delay) {
    bool is_whole = dr_response_finish(x, result), has_moved;
    bool has_answered = learn(x, &has_moved);
    x->request->http_status = x->response.status;
    *delay = 0;
    if (is_whole) remember_location(x);
    if (!is_whole && x->error.status == DR_OK) handle_failure(x, result, has_answered, has_moved, delay);
    return is_whole || x->error.status != DR_OK;
}

void dr_exchange_free(dr_exchange *x) {
    dr_curl.slist_free_all(x->headers);
    free(x->location);
}

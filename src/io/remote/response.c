/* Takes a response's bytes only if they are the range that was asked for, of the version that was pinned. */
#include <stdio.h>
#include <strings.h>
#include <xxhash.h>

#include "base/words.h"
#include "io/remote/exchange.h"

enum { PROGRESS_BYTES = 1024, MOST_UNWANTED_BYTES = 1 << 20 };

#define UNKNOWN UINT64_MAX
#define FIELD(header, member) {.name = (header), .text = r->member, .size = sizeof r->member}

size_t dr_response_take_header(const char *line, size_t one, size_t size, void *exchange) {
    (void)one;
    dr_exchange *x = exchange;
    dr_response *r = &x->response;
    x->last_progress = dr_monotonic_seconds();
    if (!x->first_byte_seconds) x->first_byte_seconds = x->last_progress - x->start_time;
    if (r->is_judged) return size;
    /* A proxy's answer may have come first. */
    if (dr_bytes_start_with((dr_bytes){.data = (const uint8_t *)line, .size = size}, "HTTP/")) *r = (dr_response){0};
    const struct {
        const char *name;
        char *text;
        size_t size;
    } fields[] = {FIELD("etag:", etag),
                  FIELD("last-modified:", last_modified),
                  FIELD("x-goog-generation:", generation),
                  FIELD("content-range:", range),
                  FIELD("content-length:", length),
                  FIELD("retry-after:", retry_after),
                  FIELD("ratelimit:", rate_limit),
                  FIELD("x-amz-bucket-region:", region)};
    for (size_t i = 0; i < DR_COUNT(fields); i++) {
        size_t start = strlen(fields[i].name), end = size;
        if (size < start || strncasecmp(line, fields[i].name, start) != 0) continue;
        while (start < end && (uint8_t)line[start] <= ' ') start++;
        while (end > start && (uint8_t)line[end - 1] <= ' ') end--;
        snprintf(fields[i].text, fields[i].size, "%.*s", (int)(end - start), line + start);
    }
    return size;
}

/* Takes a number and then `mark` off a text. */
static bool take_number(const char **text, char mark, uint64_t *out) {
    size_t digits = strspn(*text, "0123456789");
    if (digits == 0 || digits > 18 || (*text)[digits] != mark) return false;
    *out = strtoull(*text, NULL, 10);
    *text += digits + 1;
    return true;
}

static bool is_weak(const char *etag) { return dr_starts_with(etag, "W/"); }

static uint64_t hash_of_version(const dr_response *r) {
    const char *etag = r->etag + (is_weak(r->etag) ? 2 : 0), *version = etag[0] ? etag : r->last_modified;
    return XXH3_64bits_withSeed(version, strlen(version), XXH3_64bits(r->generation, strlen(r->generation)));
}

/* A server may ignore If-Match, and cannot honour it for a weak ETag, so the version is compared here too. */
static bool pin_or_compare(dr_exchange *x, uint64_t file_size) {
    dr_request *request = x->request;
    const dr_response *r = &x->response;
    dr_stamp stamp = {.size = file_size, .modified = file_size ? hash_of_version(r) : 0};
    if (request->is_pinned) {
        if (dr_stamps_agree(request->stamp, stamp)) return true;
        dr_exchange_fail(x, DR_ERR_CHANGED, DR_FILE_CHANGED "; open it again");
        return false;
    }
    request->is_pinned = true;
    request->stamp = stamp;
    request->version.ignores_ranges = r->status == 200 && file_size > request->size;
    request->version.is_redirected = x->location != NULL;
    /* A weak one never matches, and one without its quotes matches only on some servers. */
    if (r->etag[0] == '"' && strlen(r->etag) < sizeof request->version.etag && !strpbrk(r->etag, "\r\n"))
        memcpy(request->version.etag, r->etag, strlen(r->etag) + 1);
    return true;
}

static bool accept_range(dr_exchange *x) {
    dr_request *request = x->request;
    dr_response *r = &x->response;
    const char *text = r->range + (strncasecmp(r->range, "bytes ", 6) == 0 ? 6 : 0);
    uint64_t first, last, total;
    bool is_read = take_number(&text, '-', &first) && take_number(&text, '/', &last) && take_number(&text, 0, &total);
    if (is_read && !pin_or_compare(x, total)) return false;
    if (!is_read || first != request->offset + request->body.size || last < first || last >= total) {
        dr_exchange_fail(x, DR_ERR_SERVER, "the server answers with another range than was asked for ('%s')", r->range);
        return false;
    }
    r->end = DR_MIN(last + 1 - request->offset, request->size);
    return true;
}

static bool accept_whole(dr_exchange *x) {
    dr_request *request = x->request;
    dr_response *r = &x->response;
    uint64_t total;
    if (!take_number(&(const char *){r->length}, 0, &total)) total = request->is_pinned ? request->stamp.size : UNKNOWN;
    if (total != UNKNOWN && !pin_or_compare(x, total)) return false;
    if (request->offset > 0) {
        dr_exchange_fail(x, DR_ERR_SERVER,
                         "the server ignores ranges and sends the whole file; copy it, or use another server");
        return false;
    }
    request->body.size = 0;
    r->end = total == UNKNOWN ? UNKNOWN : DR_MIN(total, request->size);
    return true;
}

/* Once the headers are in. */
static void judge(dr_exchange *x) {
    dr_request *request = x->request;
    dr_response *r = &x->response;
    if (r->is_judged) return;
    r->is_judged = true;
    dr_curl.easy_getinfo(x->easy, CURLINFO_RESPONSE_CODE, &r->status);
    if (request->listing) {
        request->body.size = 0;
        r->end = UNKNOWN;
        r->wants_body = r->status == 200;
    } else if (r->status == 200 || r->status == 206) {
        r->wants_body = r->status == 200 ? accept_whole(x) : accept_range(x);
    }
    if (r->wants_body && r->end != UNKNOWN) dr_buf_reserve(&request->body, r->end - request->body.size);
}

size_t dr_response_take_body(const char *data, size_t one, size_t size, void *exchange) {
    (void)one;
    dr_exchange *x = exchange;
    dr_response *r = &x->response;
    dr_buf *body = &x->request->body;
    /* A trickle counts as silence. */
    if ((r->received + size) / PROGRESS_BYTES > r->received / PROGRESS_BYTES) x->last_progress = dr_monotonic_seconds();
    judge(x);
    r->received += size;
    if (x->error.status != DR_OK) return 0;
    if (!r->wants_body) {
        size_t kept = DR_MIN(size, sizeof r->start - 1 - r->start_size);
        memcpy(r->start + r->start_size, data, kept);
        r->start_size += kept;
        return r->received < MOST_UNWANTED_BYTES ? size : 0;
    }
    if (r->end == UNKNOWN && r->received > DR_MOST_UNRANGED_BYTES) {
        dr_exchange_fail(x, DR_ERR_SERVER, "the server sends more than %d bytes without saying how many",
                         DR_MOST_UNRANGED_BYTES);
        return 0;
    }
    size_t kept = DR_MIN(size, DR_MIN(r->end, x->request->size) - body->size);
    dr_buf_append(body, data, kept);
    r->has_added |= r->status == 206 && kept > 0;
    if (dr_buf_status(body, &x->error) != DR_OK) return 0;
    /* Taking less ends the transfer. Without a length, only counting the rest tells the file's size. */
    return r->end == UNKNOWN ? size : kept;
}

bool dr_response_finish(dr_exchange *x, CURLcode result) {
    dr_request *request = x->request;
    const dr_response *r = &x->response;
    if (result == CURLE_OK) judge(x);
    /* No range fits an empty file. */
    bool is_empty = r->status == 416 && (!r->range[0] || dr_ends_with_nocase(r->range, "/0") || request->is_pinned);
    if (is_empty && !request->listing) return pin_or_compare(x, 0);
    if (!r->wants_body || x->error.status != DR_OK) return false;
    if (r->end == UNKNOWN) return result == CURLE_OK && (request->listing || pin_or_compare(x, r->received));
    return request->body.size == DR_MIN(request->size, request->stamp.size - request->offset);
}

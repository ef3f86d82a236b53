/* Hashes the canonical request, and signs that with a key for the day and the region. */
#include "io/remote/sign.h"

#include <stdio.h>

#include "base/sha256.h"
#include "io/path.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define EMPTY_BODY_HASH "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

static dr_bytes bytes_of(const dr_sha256 *digest) {
    return (dr_bytes){.data = digest->bytes, .size = sizeof digest->bytes};
}

static dr_sha256 sign_with(dr_sha256 key, const char *text) {
    return dr_hmac_sha256(bytes_of(&key), dr_bytes_of(text));
}

void dr_sign_s3(const char *url, const dr_credentials *credentials, dr_region region, time_t now, dr_buf *headers) {
    char moment[sizeof "20300102T030405Z"], day[sizeof "20300102"];
    strftime(moment, sizeof moment, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &(struct tm){0}));
    snprintf(day, sizeof day, "%.8s", moment);
    const char *host = strstr(url, "://") + strlen("://"), *path = url + dr_url_root_length(url);
    const char *query = path + strcspn(path, "?"), *token = credentials->token;
    const char *names =
        token[0] ? "host;x-amz-content-sha256;x-amz-date;x-amz-security-token" : "host;x-amz-content-sha256;x-amz-date";

    dr_buf text = {0};
    dr_buf_printf(&text, "GET\n%.*s\n%s\n", (int)(query - path), path, query + (*query == '?'));
    size_t first_header = text.size;
    dr_buf_printf(&text, "host:%.*s\nx-amz-content-sha256:" EMPTY_BODY_HASH "\nx-amz-date:%s\n", (int)(path - host),
                  host, moment);
    if (token[0]) dr_buf_printf(&text, "x-amz-security-token:%s\n", token);
    /* They are sent as they are signed. */
    for (size_t i = first_header; i < text.size; i++)
        dr_buf_append(headers, text.data[i] == '\n' ? (const uint8_t *)"" : &text.data[i], 1);
    dr_buf_printf(&text, "\n%s\n" EMPTY_BODY_HASH, names);
    dr_sha256 request = dr_sha256_of(dr_bytes_of(dr_buf_text(&text)));

    text.size = 0;
    dr_buf_printf(&text, "AWS4%s", credentials->secret_key);
    dr_sha256 key = dr_hmac_sha256(dr_bytes_of(dr_buf_text(&text)), dr_bytes_of(day));
    key = sign_with(sign_with(sign_with(key, region.text), "s3"), "aws4_request");

    text.size = 0;
    dr_buf_printf(&text, ALGORITHM "\n%s\n%s/%s/s3/aws4_request\n", moment, day, region.text);
    dr_buf_hex(&text, bytes_of(&request));
    dr_sha256 signature = sign_with(key, dr_buf_text(&text));
    dr_buf_printf(headers,
                  "Authorization: " ALGORITHM " Credential=%s/%s/%s/s3/aws4_request, SignedHeaders=%s, Signature=",
                  credentials->access_key, day, region.text, names);
    dr_buf_hex(headers, bytes_of(&signature));
    dr_buf_append(headers, "", 1);
    headers->failed |= text.failed;
    dr_buf_free(&text);
}

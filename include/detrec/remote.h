/* Records and tables at https://, http://, s3:// and gs:// URLs.
 * docs/read-zips-and-buckets.md tells what is read, and how. */
#ifndef DETREC_REMOTE_H
#define DETREC_REMOTE_H

#include <detrec/core.h>

/* Each text ends with a NUL, and is empty if it is not needed. */
typedef struct dr_credentials {
    char access_key[256], secret_key[256]; /* For s3://. */
    char token[16384];                     /* A session token for s3://, and a bearer token for the others. */
    int64_t expires;                       /* In seconds since 1970, or 0. */
} dr_credentials;

/* Fills in the zeroed *out for a bucket or a host, such as "s3://bucket" or "https://example.org". If it leaves all
 * empty, the environment and the credentials file are used. Any thread may call it: when data is opened, before the
 * credentials expire, and after a refusal. A failure becomes DR_ERR_REFUSED. */
typedef dr_status (*dr_credentials_fn)(void *data, const char *root, dr_credentials *out, dr_error *err);

/* Sets that function for this process. NULL removes it. `data` must last as long as anything is read. */
DR_API void dr_set_credentials(dr_credentials_fn get, void *data);

/* Looks up the URLs among these paths side by side, and calls `open`. That can then make a dataset of each in turn
 * without waiting for the server each time. */
DR_API dr_status dr_open_together(const char *const *paths, size_t count, dr_status (*open)(void *data, dr_error *err),
                                  void *data, dr_error *err);

/* Whether a path starts with one of the four schemes. */
DR_API bool dr_is_url(const char *path);
/* A URL's password and query are replaced by a tag, as in https://hidden-0123456789abcdef@example.org/a.tfrecord. That
 * names the same data in this process and those forked from it, and is safe to show. Any other path comes back as it
 * is. The library does this to each URL that it is given. A new text lasts as long as the process. */
DR_API const char *dr_hide_secrets(const char *path);

#endif

/* A bucket or a host, with the settings that the environment had when its data was opened. A site lasts as long as the
 * process, so pins can simply point to it. */
#pragma once

#include <detrec/remote.h>

#include "base/buffer.h"
#include "io/remote/aws_profile.h"
#include "io/remote/secrets.h"

typedef enum dr_site_kind { DR_SITE_WEB, DR_SITE_S3, DR_SITE_GCS } dr_site_kind;

typedef struct dr_region {
    char text[40];
} dr_region;

typedef struct dr_site {
    dr_site_kind kind;
    const char *root;     /* How its URLs start, as "s3://bucket". */
    const char *name;     /* The bucket, or the host with its port. */
    const char *endpoint; /* The URL of its server. "" for AWS's own, which follows from the region. */
    dr_url_secret secret;
    dr_aws_keys environment;
    dr_aws_files files;
    const char *certificates, *certificate_folder; /* "" for the system's. */
    unsigned retries;
    dr_arena arena;

    /* dr_sites_lock() guards the rest. */
    dr_region region;
    bool has_answered;
    double first_byte_seconds;   /* Of its last answer. */
    dr_credentials *credentials; /* NULL if there are none. */
    uint64_t credentials_version;
    uint64_t callback_version;
    bool are_fresh;       /* They were looked for at the last opening, or since. */
    int64_t renewal_time; /* 0 until the credentials have been looked for. */
} dr_site;

/* For a URL whose secrets are hidden. It reads the environment, and makes sure of the credentials. */
dr_status dr_site_of(const char *url, dr_site **out, dr_error *err);
/* False unless the text can be a region's name. */
bool dr_region_from(const char *text, dr_region *out);

bool dr_url_is_secure(const char *url);
static inline bool dr_site_is_secure(const dr_site *site) {
    return !site->endpoint[0] || dr_url_is_secure(site->endpoint);
}
/* Appends the whole URL of what has this path below the site's root. */
void dr_site_write_url(const dr_site *site, dr_region region, const char *path, dr_buf *out);
/* The path of a web URL is taken as escaped already. */
#define DR_WEB_PATH_MARKS "/%!$&'()*+,;=:@"
/* Appends a text with all but letters, digits, "-._~" and the bytes of `kept` escaped. */
void dr_url_escape(const char *text, const char *kept, dr_buf *out);

/* ---- credentials.c. These may call the user's function, so no lock may be held. */

typedef enum dr_renewal { DR_RENEW_IF_DUE, DR_RENEW_AT_OPENING, DR_RENEW_UNLESS_FRESH, DR_RENEW_NOW } dr_renewal;
/* Looks for the credentials again if there is reason to. Their version counts on if they are others. */
dr_status dr_site_renew(dr_site *site, dr_renewal occasion, dr_error *err);

/* AWS's Signature Version 4, for a GET from S3. libcurl has a signer too, but its releases disagree about queries. */
#pragma once

#include <time.h>

#include "io/remote/site.h"

/* Appends the headers that sign the request, each with a NUL after it. The URL is escaped, and its query is sorted. */
void dr_sign_s3(const char *url, const dr_credentials *credentials, dr_region region, time_t now, dr_buf *headers);

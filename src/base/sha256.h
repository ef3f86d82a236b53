/* SHA-256 and its HMAC, for signing requests. */
#pragma once

#include "base/common.h"

typedef struct dr_sha256 {
    uint8_t bytes[32];
} dr_sha256;

dr_sha256 dr_sha256_of(dr_bytes message);
dr_sha256 dr_hmac_sha256(dr_bytes key, dr_bytes message);

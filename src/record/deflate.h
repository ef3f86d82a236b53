/* A streaming gzip or zlib compressor. */
#pragma once

#include <detrec/record.h>

#include "base/buffer.h"

typedef struct dr_deflater dr_deflater; /* End it with free(). */

dr_status dr_deflater_new(dr_compression compression, dr_deflater **out, dr_error *err);
/* Appends compressed bytes to `out`. `finish` ends the member; the next call then starts an independent one. */
dr_status dr_deflate(dr_deflater *deflater, dr_bytes input, bool finish, dr_buf *out, dr_error *err);

/* Bytes that are written as text. */
#pragma once

#include "base/buffer.h"

/* Replaces the contents of `out`. DR_ERR_DATA for a text that is no base64. */
dr_status dr_base64_decode(const char *text, dr_buf *out, dr_error *err);

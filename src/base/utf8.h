/* Decoding and validating UTF-8, and making any bytes safe for a terminal. */
#pragma once

#include "base/buffer.h"

#define DR_UTF8_BOM "\xef\xbb\xbf"
enum { DR_UTF8_BOM_BYTES = sizeof DR_UTF8_BOM - 1 };

/* The length of the character at the start of `size` (at least 1) bytes, or 0 if they are not valid UTF-8. */
size_t dr_utf8_decode(const uint8_t *bytes, size_t size, uint32_t *code_point);
bool dr_utf8_valid(dr_bytes text);

/* Whether a terminal would act on the character rather than show it. */
static inline bool dr_is_control(uint32_t code_point) {
    return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0);
}

/* Appends text for a terminal, as dr_printable() makes it. */
void dr_buf_printable(dr_buf *buf, dr_bytes text);

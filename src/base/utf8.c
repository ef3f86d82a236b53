/* Strict UTF-8 decoding: overlong forms and surrogates are invalid, and are escaped when printed. */
#include "base/utf8.h"

#include <stdio.h>

size_t dr_utf8_decode(const uint8_t *bytes, size_t size, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *code_point = bytes[0];
    if (bytes[0] < 0x80) return 1;
    size_t length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || length > size) return 0;
    uint32_t value = bytes[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return 0;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000)) return 0;
    *code_point = value;
    return length;
}

bool dr_utf8_valid(dr_bytes text) {
    uint32_t code_point;
    for (size_t at = 0, length; at < text.size; at += length) {
        length = dr_utf8_decode(text.data + at, text.size - at, &code_point);
        if (length == 0) return false;
    }
    return true;
}

enum { ESCAPED_BYTES = sizeof "\\uffff" };

/* Unicode's Bidi_Control characters, which reorder the rest of the line. */
static bool changes_direction(uint32_t c) {
    return c == 0x61c || c == 0x200e || c == 0x200f || (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

/* Writes the first character of `text`, escaped if it is not printable, and returns how many bytes it used up. */
static size_t escape_one(const uint8_t *text, size_t size, char escaped[ESCAPED_BYTES]) {
    uint32_t code_point;
    size_t length = dr_utf8_decode(text, size, &code_point);
    if (length > 0 && changes_direction(code_point)) {
        snprintf(escaped, ESCAPED_BYTES, "\\u%04x", (uint16_t)code_point);
        return length;
    }
    if (length == 0 || dr_is_control(code_point)) {
        snprintf(escaped, ESCAPED_BYTES, "\\x%02x", text[0]);
        return 1;
    }
    memcpy(escaped, text, length);
    escaped[length] = 0;
    return length;
}

char *dr_printable(const char *text, char *out, size_t capacity) {
    size_t used = 0;
    for (size_t at = 0, size = strlen(text); at < size;) {
        char escaped[ESCAPED_BYTES];
        at += escape_one((const uint8_t *)text + at, size - at, escaped);
        size_t length = strlen(escaped);
        if (used + length >= capacity) break;
        memcpy(out + used, escaped, length);
        used += length;
    }
    out[used] = 0;
    return out;
}

void dr_buf_printable(dr_buf *buf, dr_bytes text) {
    for (size_t at = 0; at < text.size;) {
        char escaped[ESCAPED_BYTES];
        at += escape_one(text.data + at, text.size - at, escaped);
        dr_buf_puts(buf, escaped);
    }
}

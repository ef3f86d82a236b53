#include "base/utf8.h"

#include <stdio.h>

size_t dr_utf8_decode(const uint8_t *bytes, size_t size, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *code_point = bytes[0];
    if (bytes[0] < 0x80) return 1;
    size_t length = bytes[0] >= 0xf8 ? 0 : bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : bytes[0] >= 0xc0 ? 2 : 0;
    if (length == 0 || length > size) return 0;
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

/* Spells the first character of `text` into `spelling`, and returns how many bytes it used up. */
static size_t spell(const uint8_t *text, size_t size, char spelling[5]) {
    uint32_t code_point;
    size_t length = dr_utf8_decode(text, size, &code_point);
    if (length == 0 || dr_is_control(code_point)) {
        snprintf(spelling, 5, "\\x%02x", text[0]);
        return 1;
    }
    memcpy(spelling, text, length);
    spelling[length] = 0;
    return length;
}

char *dr_printable(const char *text, char *out, size_t capacity) {
    size_t used = 0;
    for (size_t at = 0, size = strlen(text); at < size;) {
        char spelling[5];
        at += spell((const uint8_t *)text + at, size - at, spelling);
        size_t length = strlen(spelling);
        if (used + length >= capacity) break;
        memcpy(out + used, spelling, length);
        used += length;
    }
    out[used] = 0;
    return out;
}

void dr_buf_printable(dr_buf *buf, dr_bytes text) {
    for (size_t at = 0; at < text.size;) {
        char spelling[5];
        at += spell(text.data + at, text.size - at, spelling);
        dr_buf_puts(buf, spelling);
    }
}

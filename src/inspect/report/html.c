/* Escapes text for HTML, and encodes images as base64. */
#include "inspect/report/html.h"

#include "base/utf8.h"

static bool sets_direction(uint32_t code_point) {
    return (code_point >= 0x202a && code_point <= 0x202e) || (code_point >= 0x2066 && code_point <= 0x2069);
}

void dr_html_bytes(dr_buf *out, dr_bytes text) {
    for (size_t at = 0, length; at < text.size; at += DR_MAX(length, 1)) {
        uint32_t code_point;
        length = dr_utf8_decode(text.data + at, text.size - at, &code_point);
        if (length == 0 || dr_is_control(code_point))
            dr_buf_printable(out, (dr_bytes){.data = text.data + at, .size = DR_MAX(length, 1)});
        else if (sets_direction(code_point))
            dr_buf_printf(out, "\\u%04" PRIx32, code_point);
        else if (length == 1 && strchr("<>&\"'", (int)code_point))
            dr_buf_printf(out, "&#%" PRIu32 ";", code_point);
        else
            dr_buf_append(out, text.data + at, length);
    }
}

void dr_html_within(dr_buf *out, const char *before, const char *text, const char *after) {
    dr_buf_puts(out, before);
    dr_html_text(out, text);
    dr_buf_puts(out, after);
}

void dr_html_base64(dr_buf *out, dr_bytes data) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint8_t *to = dr_buf_extend(out, (data.size + 2) / 3 * 4);
    for (size_t at = 0; to && at < data.size; at += 3) {
        uint8_t group[4] = {0};
        size_t count = DR_MIN(data.size - at, 3);
        memcpy(group, data.data + at, count);
        for (size_t i = 0; i < 4; i++) *to++ = i <= count ? digits[dr_load_be32(group) >> (26 - 6 * i) & 63] : '=';
    }
}

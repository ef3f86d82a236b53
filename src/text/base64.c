/* Decodes base64, with or without line breaks and padding. */
#include "text/base64.h"

dr_status dr_base64_decode(const char *text, dr_buf *out, dr_error *err) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    dr_buf_reset(out, 0);
    for (unsigned bits = 0, count = 0; *(text += strspn(text, "= \r\n")); text++) {
        const char *digit = strchr(digits, *text);
        if (!digit) return dr_fail(err, DR_ERR_DATA, "it is no base64");
        bits = bits << 6 | (unsigned)(digit - digits);
        count += 6;
        if (count < 8) continue;
        count -= 8;
        dr_buf_append(out, &(uint8_t){(uint8_t)(bits >> count)}, 1);
    }
    return dr_buf_status(out, err);
}

/* Parses short decimals directly, and leaves other reals to the C library in the "C" locale. */
#include "text/number.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>

static locale_t the_c_locale;
static void make_c_locale(void) { the_c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); }

/* The C library hands out a static object for "C", so this cannot run out of memory. */
static locale_t c_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_c_locale);
    return the_c_locale;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool dr_parse_int(const char *text, int64_t *out) {
    int sign = *text == '-' ? -1 : 1;
    if (*text == '-' || *text == '+') text++;
    if (!*text) return false;
    int64_t value = 0;
    for (; *text; text++)
        if (!is_digit(*text) || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, sign * (*text - '0'), &value))
            return false;
    *out = value;
    return true;
}

/* Up to 15 digits and a power of ten are both exact in a double, so one division rounds correctly. */
static bool parse_short_decimal(const char *text, double *out) {
    bool negative = *text == '-', after_point = false;
    uint64_t digits = 0, divisor = 1;
    int count = 0;
    for (text += negative; *text; text++) {
        if (*text == '.' && !after_point) {
            after_point = true;
            continue;
        }
        if (!is_digit(*text) || ++count > DBL_DIG) return false;
        digits = digits * 10 + (uint64_t)(*text - '0');
        if (after_point) divisor *= 10;
    }
    double value = (double)digits / (double)divisor;
    *out = negative ? -value : value;
    return count > 0;
}

bool dr_parse_c_real(const char *text, bool single, double *out) {
    char *end;
    *out = single ? strtof_l(text, &end, c_locale()) : strtod_l(text, &end, c_locale());
    return end != text && *end == 0;
}

bool dr_parse_finite(const char *text, double *out) {
    if (parse_short_decimal(text, out)) return true;
    if (text[strspn(text, "0123456789+-.eE")] != 0) return false;
    return dr_parse_c_real(text, false, out) && isfinite(*out);
}

bool dr_parse_whole(const char *text, int64_t *out) {
    double real;
    if (dr_parse_int(text, out)) return true;
    if (!dr_parse_finite(text, &real) || fabs(real) >= 0x1p53 || real != floor(real)) return false;
    *out = (int64_t)real;
    return true;
}

void dr_buf_real(dr_buf *buf, double value, bool single) {
    char text[32];
    locale_t previous = uselocale(c_locale());
    for (int digits = single ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (single ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value) break;
    }
    uselocale(previous);
    dr_buf_puts(buf, text);
}

void dr_buf_byte_size(dr_buf *buf, uint64_t bytes) {
    if (bytes < 1000) {
        dr_buf_printf(buf, "%" PRIu64 " B", bytes);
        return;
    }
    const char *unit = "kMGTPE";
    for (; bytes >= 999950; bytes /= 1000) unit++; /* From there it would round to 1000.0. */
    uint64_t tenths = (bytes + 50) / 100;
    dr_buf_printf(buf, "%" PRIu64 ".%" PRIu64 " %cB", tenths / 10, tenths % 10, *unit);
}

void dr_buf_decimal(dr_buf *buf, double value, unsigned decimals) {
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    char text[32], *start = text + sizeof text;
    uint64_t digits = (uint64_t)llround(fabs(value) * powers[decimals]);
    bool is_negative = value < 0 && digits > 0;
    for (; decimals > 0 && digits % 10 == 0; decimals--) digits /= 10;
    for (unsigned written = 0; digits > 0 || written <= decimals; written++, digits /= 10) {
        if (written == decimals && decimals > 0) *--start = '.';
        *--start = (char)('0' + digits % 10);
    }
    if (is_negative) *--start = '-';
    dr_buf_append(buf, start, (size_t)(text + sizeof text - start));
}

/* Parses integers and floats: plain decimals directly, and all other forms by rewriting them as C writes them. */
#include "table/numbers.h"

#include "text/number.h"

/* A uint64_t holds this many digits, and 5 to the power of this many places. */
enum { MAX_DIGITS = 19, MAX_PLACES = 27 };

static const double POWERS_OF_TEN[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                       1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static inline bool is_digit(uint8_t byte) { return (uint8_t)(byte - '0') < 10; }
static bool is_space(uint8_t byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

static inline const uint8_t *take_digits(const uint8_t *at, const uint8_t *end, uint64_t *value) {
    uint64_t sum = *value;
    for (; at < end && is_digit(*at); at++) sum = sum * 10 + (uint64_t)(*at - '0');
    *value = sum;
    return at;
}

/* digits / 10^places by long division. The remainder goes into the last of 63 or 64 bits, far below the bit that
 * decides, so the conversion rounds as the exact quotient would. */
static double divide_exactly(uint64_t digits, int places, bool single) {
    uint64_t divisor = 1;
    for (uint64_t square = 5, left = (uint64_t)places; left; left >>= 1, square *= square)
        if (left & 1) divisor *= square;
    int digits_shift = __builtin_clzll(digits), divisor_shift = __builtin_clzll(divisor);
    __uint128_t dividend = (__uint128_t)(digits << digits_shift) << 63;
    divisor <<= divisor_shift;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= (__uint128_t)quotient * divisor != dividend;
    uint64_t scale_bits = (uint64_t)(1023 + divisor_shift - digits_shift - 63 - places) << 52;
    double scale;
    memcpy(&scale, &scale_bits, sizeof scale);
    return (single ? (double)(float)quotient : (double)quotient) * scale;
}

/* The usual case: a minus, digits and a decimal mark. */
static inline bool parse_plain(dr_bytes text, uint8_t decimal, bool single, double *out) {
    bool negative = text.data[0] == '-';
    const uint8_t *start = text.data + negative, *end = text.data + text.size;
    uint64_t digits = 0;
    const uint8_t *mark = take_digits(start, end, &digits);
    if (mark < end && (*mark != decimal || take_digits(mark + 1, end, &digits) != end)) return false;
    ptrdiff_t places = mark < end ? end - mark - 1 : 0, count = mark - start + places;
    if (count == 0 || places > MAX_PLACES) return false;
    for (; count > MAX_DIGITS; start++) {
        if (is_digit(*start) && *start != '0') return false;
        count -= *start == '0';
    }
    /* Where both operands are exact, one division rounds correctly. */
    double value = digits == 0                                      ? 0
                   : single && digits < 1 << 24 && places <= 10     ? (float)digits / (float)POWERS_OF_TEN[places]
                   : !single && digits < 1ull << 53 && places <= 22 ? (double)(int64_t)digits / POWERS_OF_TEN[places]
                                                                    : divide_exactly(digits, (int)places, single);
    *out = negative ? -value : value;
    return true;
}

static size_t thousands_length(dr_bytes text, uint8_t thousands) {
    if (thousands && text.size && text.data[0] == thousands) return 1;
    if (thousands != ' ') return 0;
    return dr_bytes_start_with(text, "\xc2\xa0") ? 2 : dr_bytes_start_with(text, "\xe2\x80\xaf") ? 3 : 0;
}

static dr_bytes after(dr_bytes text, size_t count) { return (dr_bytes){text.data + count, text.size - count}; }

static size_t count_digits(dr_bytes text) {
    size_t count = 0;
    while (count < text.size && is_digit(text.data[count])) count++;
    return count;
}

/* Writes the number as C does, into room for its size and a NUL. */
static bool normalize(dr_bytes text, dr_notation notation, char *to) {
    if (!notation.strict && dr_bytes_start_with(text, "\xe2\x88\x92")) {
        *to++ = '-';
        text = after(text, 3);
    } else if (text.data[0] == '-' || text.data[0] == '+') {
        *to++ = (char)text.data[0];
        text = after(text, 1);
    }
    size_t group = count_digits(text);
    bool may_group = group >= 1 && group <= 3 && text.data[0] != '0';
    while (may_group) {
        size_t gap = thousands_length(after(text, group), notation.thousands);
        if (gap == 0) break;
        to = mempcpy(to, text.data, group);
        text = after(text, group + gap);
        group = count_digits(text);
        if (group != 3) return false;
    }
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (byte <= ' ' || byte == '(' || (byte == '.' && notation.decimal != '.')) return false;
        if ((byte | 0x20) == 'x' && !notation.strict) return false;
        *to++ = (char)(byte == notation.decimal ? '.' : byte);
    }
    *to = 0;
    return true;
}

/* One of `integer` and `real` is NULL. */
static bool parse_slowly(dr_bytes text, dr_notation notation, bool single, int64_t *integer, double *real) {
    while (text.size && is_space(text.data[text.size - 1])) text.size--;
    while (text.size && is_space(text.data[0])) text = after(text, 1);
    if (text.size == 0) return false;
    char small[128], *normalized = text.size < sizeof small ? small : malloc(text.size + 1);
    bool parsed = normalized && normalize(text, notation, normalized) &&
                  (integer ? dr_parse_int(normalized, integer) : dr_parse_c_real(normalized, single, real));
    if (normalized != small) free(normalized);
    return parsed;
}

bool dr_field_int(dr_bytes text, dr_notation notation, int64_t *out) {
    if (text.size == 0) return false;
    bool negative = text.data[0] == '-';
    uint64_t value = 0;
    const uint8_t *end = text.data + text.size;
    if (text.size >= MAX_DIGITS || text.size == negative || take_digits(text.data + negative, end, &value) != end)
        return parse_slowly(text, notation, false, out, NULL);
    *out = negative ? -(int64_t)value : (int64_t)value;
    return true;
}

bool dr_field_real(dr_bytes text, dr_notation notation, bool single, double *out) {
    return text.size &&
           (parse_plain(text, notation.decimal, single, out) || parse_slowly(text, notation, single, NULL, out));
}

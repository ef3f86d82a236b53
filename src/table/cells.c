/* Classifies a field as missing, a number or text, and recognises numbers in other notations. */
#include "table/cells.h"

#include <math.h>

#include "base/utf8.h"

bool dr_is_missing(dr_bytes text, dr_missing_words missing) {
    static const char *const usual[] = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None", "\\N"};
    if (!missing.words) missing = (dr_missing_words){.words = usual, .count = DR_COUNT(usual)};
    for (size_t i = 0; text.size && i < missing.count; i++)
        if (text.data[0] == (uint8_t)missing.words[i][0] && dr_bytes_equal(text, dr_bytes_of(missing.words[i])))
            return true;
    return text.size == 0;
}

static bool is_all_digits(dr_bytes text) {
    for (size_t i = text.data[0] == '-'; i < text.size; i++)
        if (text.data[i] < '0' || text.data[i] > '9') return false;
    return true;
}

bool dr_has_leading_zero(dr_bytes text) { return text.size > 1 && text.data[0] == '0' && is_all_digits(text); }

const char *dr_notation_advice(dr_bytes text) {
    static const struct {
        dr_notation notation;
        const char *advice;
    } others[] = {
        {{.decimal = '.'}, "set decimal='.'"},
        {{.decimal = '.', .thousands = ','}, "set thousands=','"},
        {{.decimal = ','}, "set decimal=','"},
        {{.decimal = ',', .thousands = '.'}, "set thousands='.'"},
        {{.decimal = '.', .thousands = ' '}, "set thousands=' '"},
        {{.decimal = ',', .thousands = ' '}, "set thousands=' ' and decimal=','"},
        {{.decimal = '.', .thousands = '\''}, "set thousands=\"'\""},
    };
    double value;
    if (text.size < 2 || text.size > 64) return NULL;
    uint8_t last = text.data[text.size - 1];
    bool in_brackets = text.data[0] == '(' && last == ')', is_signed_oddly = in_brackets || last == '-';
    if (is_signed_oddly) text = (dr_bytes){text.data + in_brackets, text.size - 1 - in_brackets};
    if (text.size == 0 || text.data[text.size - 1] < '0' || text.data[text.size - 1] > '9') return NULL;
    for (size_t i = 0; i < DR_COUNT(others); i++) {
        if (!dr_field_real(text, others[i].notation, false, &value)) continue;
        if (is_signed_oddly) return "save negative numbers with a minus in front";
        if (others[i].notation.thousands == ',' && dr_field_real(text, (dr_notation){.decimal = ','}, false, &value))
            return "set thousands=',' or decimal=','";
        if (i == 0 && dr_field_real(text, (dr_notation){.decimal = ',', .thousands = '.'}, false, &value))
            return "set thousands='.' or decimal='.'";
        return others[i].advice;
    }
    return NULL;
}

dr_cell_kind dr_cell_kind_of(dr_bytes text, dr_notation notation, dr_missing_words missing) {
    int64_t integer;
    double real;
    if (dr_is_missing(text, missing)) return text.size ? DR_CELL_MISSING : DR_CELL_EMPTY;
    if (!dr_field_real(text, notation, false, &real)) return dr_notation_advice(text) ? DR_CELL_FOREIGN : DR_CELL_TEXT;
    if (isnan(real)) return DR_CELL_MISSING;
    if (memchr(text.data, notation.decimal, text.size)) return DR_CELL_REAL;
    if (!dr_field_int(text, notation, &integer)) return is_all_digits(text) ? DR_CELL_CODE : DR_CELL_REAL;
    if (dr_has_leading_zero(text)) return DR_CELL_CODE;
    return integer > 1ll << 53 || integer < -(1ll << 53) ? DR_CELL_LARGE : DR_CELL_INTEGER;
}

bool dr_is_text(dr_bytes text) {
    uint8_t all = 0;
    for (size_t i = 0; i < text.size; i++) all |= text.data[i];
    return all < 0x80 || dr_utf8_valid(text);
}

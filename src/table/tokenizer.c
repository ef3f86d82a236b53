/* Scans the quoted and unquoted fields of one CSV record, and unescapes doubled quotes. */
#include "table/tokenizer.h"

#include "table/scan.h"

enum { MAX_FIELDS = 1 << 20 };

static inline bool is_padding(dr_csv_syntax syntax, uint8_t byte) {
    return byte <= ' ' && syntax.lenient && (byte == ' ' || byte == '\t') &&
           (byte != syntax.separator || syntax.aligned);
}

static inline const uint8_t *find_field_end(dr_csv_syntax syntax, const uint8_t *at, const uint8_t *end) {
    return dr_find_stop(at, end, syntax.separator, syntax.aligned ? '\t' : '\n');
}

static void note_fault(dr_csv_record *record, const char *fault) {
    if (record->fault) return;
    record->fault = fault;
    record->faulty_field = record->fields.count;
}

/* These two give the field's end: a separator, a line end, or the end of the text. */

static const uint8_t *scan_quoted(dr_csv_syntax syntax, const uint8_t *at, const uint8_t *end, dr_csv_record *record,
                                  dr_csv_field *field) {
    at++; /* The opening quote. */
    *field = (dr_csv_field){.text = {.data = at}, .quoted = true};
    for (; (at = dr_find_stop(at, end, '"', '"')) < end; at++) {
        bool has_next = at + 1 < end;
        if (*at != '"') {
            record->line_count += *at == '\n' || !has_next || at[1] != '\n';
        } else if (has_next && at[1] == '"') {
            field->has_doubled_quotes = true;
            at++;
        } else {
            break;
        }
    }
    field->text.size = (size_t)(at - field->text.data);
    if (at == end) {
        note_fault(record, "a quote is never closed");
        return at;
    }
    for (at++; at < end && !syntax.aligned && is_padding(syntax, *at);) at++;
    const uint8_t *stop = find_field_end(syntax, at, end);
    if (stop != at) note_fault(record, "text follows the closing quote");
    return stop;
}

static inline const uint8_t *scan_plain(dr_csv_syntax syntax, const uint8_t *at, const uint8_t *end,
                                        dr_csv_record *record, dr_csv_field *field) {
    const uint8_t *stop = syntax.quotes && !syntax.lenient ? dr_find_stop(at, end, syntax.separator, '"')
                                                           : find_field_end(syntax, at, end);
    if (stop < end && *stop == '"') {
        note_fault(record, "a quote stands inside an unquoted field");
        stop = find_field_end(syntax, stop, end);
    }
    const uint8_t *text_end = stop;
    while (text_end > at && is_padding(syntax, text_end[-1])) text_end--;
    *field = (dr_csv_field){.text = {at, (size_t)(text_end - at)}};
    return stop;
}

static dr_status unescape_quotes(dr_csv_record *record, dr_error *err) {
    uint8_t *to = dr_buf_reset(&record->unescaped, record->raw.size);
    if (!to) return dr_fail_nomem(err);
    for (size_t i = 0; i < record->fields.count; i++) {
        dr_csv_field *field = &record->fields.items[i];
        if (!field->has_doubled_quotes) continue;
        dr_bytes from = field->text;
        field->text.data = to;
        for (size_t at = 0; at < from.size; at += 1 + (from.data[at] == '"')) *to++ = from.data[at];
        field->text.size = (size_t)(to - field->text.data);
    }
    return DR_OK;
}

dr_status dr_csv_tokenize(dr_csv_syntax syntax, dr_bytes text, bool is_last, dr_csv_record *record, dr_error *err) {
    const uint8_t *at = text.data, *end = text.size ? at + text.size : at;
    bool has_doubled_quotes = false;
    record->fields.count = 0;
    record->line_count = 1;
    record->fault = NULL;
    for (;;) {
        if (record->fields.count == MAX_FIELDS) {
            note_fault(record, "the record has more than a million fields");
            record->fields.count--;
        }
        if (record->fields.count == record->fields.capacity) {
            if (!DR_PUSH(&record->fields)) return dr_fail_nomem(err);
            record->fields.count--;
        }
        dr_csv_field *field = &record->fields.items[record->fields.count];
        while (at < end && is_padding(syntax, *at)) at++;
        at = at < end && *at == '"' && syntax.quotes ? scan_quoted(syntax, at, end, record, field)
                                                     : scan_plain(syntax, at, end, record, field);
        has_doubled_quotes |= field->has_doubled_quotes;
        record->fields.count++;
        if (syntax.aligned) {
            while (at < end && is_padding(syntax, *at)) at++;
            if (at == end || *at == '\n' || *at == '\r') break;
        } else {
            if (at == end || *at != syntax.separator) break;
            at++;
        }
    }
    record->incomplete = !is_last && (at == end || (*at == '\r' && at + 1 == end));
    if (record->incomplete) return DR_OK;
    record->raw = (dr_bytes){text.data, (size_t)(at - text.data)};
    record->size = record->raw.size + (at == end ? 0 : 1 + (*at == '\r' && at + 1 < end && at[1] == '\n'));
    return has_doubled_quotes ? unescape_quotes(record, err) : DR_OK;
}

size_t dr_csv_used_width(const dr_csv_record *record) {
    size_t width = record->fields.count;
    while (width > 0 && record->fields.items[width - 1].text.size == 0) width--;
    return width;
}

bool dr_csv_is_blank(const dr_csv_record *record) {
    /* A lone "" is how programs write a missing value in a table of one column. */
    return dr_csv_used_width(record) == 0 && !record->fault &&
           !(record->fields.count == 1 && record->fields.items->quoted);
}

void dr_csv_record_free(dr_csv_record *record) {
    free(record->fields.items);
    dr_buf_free(&record->unescaped);
    *record = (dr_csv_record){0};
}

dr_status dr_csv_check_separator(uint32_t separator, dr_error *err) {
    if (separator <= UINT8_MAX && separator != '"' && separator != '\n' && separator != '\r') return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "the separator must be one byte other than a quote or a line end");
}

/* Detects a CSV file's separator, title lines and header from its first records. */
#include "table/layout.h"

#include <math.h>

enum { HEAD_BYTES = 64 << 10, MAX_HEAD_BYTES = 16 << 20, HEAD_RECORDS = 200, ENOUGH_RECORDS = 20 };

dr_status dr_table_format_copy(dr_table_format *ours, const dr_table_format *theirs, dr_error *err) {
    DR_TRY(dr_copy_options(ours, sizeof *ours, theirs, err));
    if (ours->header > DR_TABLE_HEADER_ABSENT)
        return dr_fail(err, DR_ERR_ARGUMENT, "unknown header setting %" PRIu32, ours->header);
    if (ours->separator >= 0x80) return dr_fail(err, DR_ERR_ARGUMENT, "the separator must be an ASCII character");
    return dr_csv_check_separator(ours->separator, err);
}

/* The first records that are not blank, as one separator cuts them. */
typedef struct {
    dr_csv_syntax syntax;
    struct record_shape {
        dr_bytes rest; /* The text from this record on. */
        size_t lines_above, fields, filled, used_width;
        bool starts_filled, follows_blank;
    } records[HEAD_RECORDS];
    size_t count;
    size_t usual_fields, usual_count; /* The commonest number of fields, and how many records have it. */
} head_sample;

static dr_status sample_records(dr_csv_reader *reader, dr_bytes text, dr_csv_syntax syntax, head_sample *out,
                                dr_error *err) {
    dr_csv_record *record = &reader->record;
    out->syntax = syntax;
    out->count = out->usual_fields = out->usual_count = 0;
    bool follows_blank = false;
    for (size_t lines = 0; text.size && out->count < HEAD_RECORDS; lines += record->line_count) {
        DR_TRY(dr_csv_tokenize(syntax, text, reader->file_ended, record, err));
        if (record->incomplete) break;
        struct record_shape found = {.rest = text,
                                     .lines_above = lines,
                                     .fields = record->fault ? 0 : record->fields.count,
                                     .used_width = dr_csv_used_width(record),
                                     .starts_filled = record->fields.items->text.size > 0,
                                     .follows_blank = follows_blank};
        for (size_t i = 0; i < found.used_width; i++) found.filled += record->fields.items[i].text.size > 0;
        follows_blank = dr_csv_is_blank(record);
        if (!follows_blank) out->records[out->count++] = found;
        text = (dr_bytes){text.data + record->size, text.size - record->size};
    }
    for (size_t i = 0; i < out->count && out->count - i >= out->usual_count; i++) {
        size_t fields = out->records[i].fields, alike = 0;
        for (size_t k = i; k < out->count; k++) alike += out->records[k].fields == fields;
        if (fields && (alike > out->usual_count || (alike == out->usual_count && fields > out->usual_fields))) {
            out->usual_fields = fields;
            out->usual_count = alike;
        }
    }
    return DR_OK;
}

/* The separator that gives the most records one width. In a tie a comma may well be a decimal mark, so it loses. */
static dr_status sample_with_best_separator(dr_csv_reader *reader, dr_bytes text, head_sample *out, dr_error *err) {
    dr_csv_syntax syntax = reader->syntax, best = syntax;
    size_t best_count = 0;
    if (!syntax.separator) best.separator = ',';
    for (const char *candidate = reader->syntax.separator ? "" : "\t;,|"; *candidate; candidate++) {
        syntax.separator = (uint8_t)*candidate;
        if (!memchr(text.data, *candidate, text.size)) continue;
        DR_TRY(sample_records(reader, text, syntax, out, err));
        if (out->usual_fields > 1 && out->usual_count > best_count) {
            best = syntax;
            best_count = out->usual_count;
        }
    }
    return sample_records(reader, text, best, out, err);
}

static bool is_padded(const dr_csv_record *row) {
    for (size_t i = 1; i < row->fields.count; i++)
        if (!row->fields.items[i].quoted && row->fields.items[i].text.data[-2] == ' ') return true;
    return false;
}

static size_t last_word_start(dr_bytes line) {
    while (line.size && line.data[line.size - 1] != ' ') line.size--;
    return line.size;
}

/* Spaces also stand in addresses, sentences and 1 234, so they make columns only where they set numbers apart. */
static bool is_aligned_row(const dr_csv_record *row, const head_sample *plain, bool is_in_line, bool matches_header) {
    size_t numbers = 0, codes = 0;
    double value;
    for (size_t i = 0; i < row->fields.count; i++) {
        numbers += dr_field_any_real(row->fields.items[i].text, &value);
        codes += dr_has_leading_zero(row->fields.items[i].text);
    }
    bool has_word = numbers < row->fields.count;
    if (plain->usual_fields > 1) return is_padded(row) && numbers > plain->usual_fields;
    if (is_padded(row)) return numbers > 0 && (is_in_line || !has_word);
    return matches_header && !has_word && codes == 0 &&
           !dr_field_real(row->raw, (dr_notation){.decimal = '.', .thousands = ' '}, false, &value) &&
           !dr_field_real(row->raw, (dr_notation){.decimal = ',', .thousands = ' '}, false, &value);
}

/* Replaces the sample if runs of spaces cut the text better. */
static dr_status try_aligned(dr_csv_reader *reader, dr_bytes text, head_sample *head, dr_error *err) {
    bool is_asked_for = reader->syntax.separator == ' ';
    bool has_uneven_tabs = head->syntax.separator == '\t' && head->usual_count < head->count;
    bool may_be_found = !reader->syntax.separator && (head->usual_fields <= 1 || has_uneven_tabs);
    if (!is_asked_for && !may_be_found) return DR_OK;
    dr_csv_syntax syntax = reader->syntax;
    syntax.separator = ' ';
    syntax.aligned = true;
    head_sample aligned;
    DR_TRY(sample_records(reader, text, syntax, &aligned, err));
    if (is_asked_for) {
        /* Where single spaces give an even table, two in a row stand around an empty field. */
        if (aligned.usual_count == aligned.count && head->usual_count < head->count) *head = aligned;
        return DR_OK;
    }
    size_t first = 0, rows = 0;
    const dr_csv_record *row = &reader->record;
    dr_bytes top = {0};
    bool is_top_padded = false, has_one_name = false;
    while (first + 1 < aligned.count && aligned.records[first].rest.data[0] == '#') first++;
    for (size_t i = first; aligned.usual_fields > 1 && i < aligned.count; i++) {
        if (aligned.records[i].fields != aligned.usual_fields) continue;
        DR_TRY(dr_csv_tokenize(syntax, aligned.records[i].rest, true, &reader->record, err));
        if (!top.size) {
            top = row->raw;
            is_top_padded = is_padded(row);
            has_one_name = aligned.records[first].fields == 1 && is_aligned_row(row, head, true, false);
        }
        /* Under a name such as "address" or "full name", two spaces may be a slip of the hand. */
        bool is_in_line =
            is_top_padded || row->raw.size == top.size || last_word_start(row->raw) == last_word_start(top);
        rows += is_aligned_row(row, head, is_in_line && !has_one_name,
                               aligned.records[first].fields == aligned.usual_fields);
    }
    if (rows > 0 && rows * 2 >= aligned.count - first) *head = aligned;
    return DR_OK;
}

/* Excel takes the separator from a first line such as sep=; */
static dr_status take_separator_line(dr_csv_reader *reader, dr_error *err) {
    dr_bytes text;
    DR_TRY(dr_csv_peek(reader, 8, &text, err));
    size_t quote = dr_bytes_start_with(text, "\"sep=");
    size_t separator_at = quote + strlen("sep="), line_end_at = separator_at + 1 + quote;
    if (text.size <= line_end_at || (!quote && !dr_bytes_start_with(text, "sep="))) return DR_OK;
    uint8_t separator = text.data[separator_at], next = text.data[line_end_at];
    if ((next != '\n' && next != '\r') || dr_csv_check_separator(separator, NULL) != DR_OK) return DR_OK;
    if (!reader->syntax.separator) reader->syntax.separator = separator;
    return dr_csv_skip_lines(reader, 1, err);
}

static dr_status sample_head(dr_csv_reader *reader, dr_layout_hints hints, head_sample *out, dr_error *err) {
    DR_TRY(take_separator_line(reader, err));
    for (size_t size = HEAD_BYTES;; size *= 4) {
        dr_bytes text;
        DR_TRY(dr_csv_peek(reader, size, &text, err));
        if (dr_bytes_start_with(text, "PK\3\4") || dr_bytes_start_with(text, "\xd0\xcf\x11\xe0"))
            return dr_fail(err, DR_ERR_DATA, "%s: is a workbook or a ZIP file; save the table as CSV", reader->path);
        if (memchr(text.data, 0, DR_MIN(text.size, 2)))
            return dr_fail(err, DR_ERR_DATA, "%s: starts with a NUL; if it is UTF-16, set encoding", reader->path);
        bool has_no_record = dr_is_one_long_line(text) && (text.size >= size || text.size > reader->max_record_bytes);
        if (size == HEAD_BYTES || !has_no_record) {
            DR_TRY(sample_with_best_separator(reader, text, out, err));
            if (hints.name_count != DR_MAX(out->usual_fields, 1)) DR_TRY(try_aligned(reader, text, out, err));
        }
        if (out->count >= ENOUGH_RECORDS || text.size < size || (size >= MAX_HEAD_BYTES && out->count)) return DR_OK;
        if (size > reader->max_record_bytes) return DR_OK;
    }
}

/* Titles and notes are much narrower than the table. A header with no first name, as pandas writes it, is not one. */
static size_t count_titles(const head_sample *head) {
    size_t used_width = 0, count = 0;
    for (size_t i = 0; i < head->count; i++)
        if (head->records[i].fields == head->usual_fields) used_width = DR_MAX(used_width, head->records[i].used_width);
    for (; count < head->count; count++) {
        const struct record_shape *record = &head->records[count];
        bool is_comment = record->rest.data[0] == '#' && record->fields != head->usual_fields;
        bool is_sparse = record->starts_filled && record->filled <= 2 && record->filled * 2 <= used_width;
        if (!is_comment && !is_sparse && (record->fields == 0 || record->fields * 2 > used_width)) return count;
    }
    return 0;
}

/* How the first record of the table compares with those below it. */
typedef struct {
    bool has_text_over_number, has_gap_over_number, starts_with_name;
    size_t numbers;
    bool numbers_may_be_names; /* They are in order, as years or positions are. */
    bool has_years;            /* After a name come years, which are unlike the values below them. */
} first_record;

/* What stands below one field of the first record. */
typedef struct {
    size_t values; /* Gaps are none. */
    size_t numbers, fractions;
    bool has_near_year; /* A number within a factor of two of one. */
    bool starts_with_number, repeats_top;
} column_sample;

/* Marks such as ? are no missing numbers unless the caller says so, but they are no names either. */
static bool is_gap(dr_bytes text, dr_missing_words missing) {
    size_t marks = 0;
    while (marks < text.size && text.data[marks] && strchr("?-.*", text.data[marks])) marks++;
    return marks == text.size || dr_is_missing(text, missing) || dr_is_missing(text, (dr_missing_words){0});
}

static dr_status sample_columns(dr_csv_reader *reader, const head_sample *head, size_t first, dr_missing_words missing,
                                const dr_csv_record *top, column_sample *columns, dr_error *err) {
    dr_csv_record *row = &reader->record;
    for (size_t k = first + 1; k < head->count; k++) {
        DR_TRY(dr_csv_tokenize(head->syntax, head->records[k].rest, true, row, err));
        if (dr_bytes_equal(row->raw, top->raw)) continue; /* Joined files repeat their header. */
        for (size_t i = 0; i < DR_MIN(top->fields.count, row->fields.count); i++) {
            dr_bytes text = row->fields.items[i].text;
            column_sample *column = &columns[i];
            double value;
            bool is_number = dr_field_any_real(text, &value);
            if (!is_number && is_gap(text, missing)) continue;
            column->values++;
            column->repeats_top |= !is_number && dr_bytes_equal(text, top->fields.items[i].text);
            if (!is_number) continue;
            column->starts_with_number |= k == first + 1;
            column->numbers++;
            column->fractions += value != floor(value);
            column->has_near_year |= value >= 900 && value <= 4400;
        }
    }
    return DR_OK;
}

static first_record compare_with_columns(const dr_csv_record *top, const column_sample *columns,
                                         dr_missing_words missing) {
    first_record out = {0};
    bool ascending = true, counts_down = true, are_years = true, over_fractions = true;
    double value, previous = 0;
    for (size_t i = 0; i < top->fields.count; i++) {
        dr_bytes text = top->fields.items[i].text;
        const column_sample *below = &columns[i];
        are_years &= !below->repeats_top;
        if (dr_field_any_real(text, &value)) {
            ascending &= !out.numbers || value > previous;
            counts_down &= value == floor(value) && (!out.numbers || value == previous - 1);
            are_years &= i > 0 && value >= 1800 && value <= 2200 && value == floor(value) && below->numbers &&
                         !below->has_near_year;
            over_fractions &= below->fractions * 2 > below->numbers;
            previous = value;
            out.numbers++;
        } else if (text.size && (below->starts_with_number || (below->numbers && below->numbers == below->values))) {
            /* A word that comes again in its column is one of its values. */
            if (is_gap(text, missing) || below->repeats_top)
                out.has_gap_over_number = true;
            else
                out.has_text_over_number |= dr_cell_kind_of(text, DR_POINT_NOTATION, missing) == DR_CELL_TEXT;
        }
    }
    out.numbers_may_be_names = ascending || counts_down;
    /* One alone must differ more from what is below it. */
    out.has_years = are_years && out.numbers + 1 == dr_csv_used_width(top) && out.numbers_may_be_names &&
                    out.numbers > (over_fractions ? 0 : 1);
    return out;
}

static dr_status compare_first(dr_csv_reader *reader, const head_sample *head, size_t first, dr_layout_hints hints,
                               dr_csv_record *top, first_record *out, dr_error *err) {
    DR_TRY(dr_csv_tokenize(head->syntax, head->records[first].rest, true, top, err));
    column_sample *columns = calloc(top->fields.count, sizeof *columns);
    if (!columns) return dr_fail_nomem(err);
    dr_status st = sample_columns(reader, head, first, hints.missing, top, columns, err);
    *out = compare_with_columns(top, columns, hints.missing);
    out->starts_with_name = hints.name_count && dr_bytes_equal(top->fields.items->text, dr_bytes_of(hints.names[0]));
    free(columns);
    return st;
}

static dr_status decide_layout(dr_csv_reader *reader, const dr_table_format *format, const head_sample *head,
                               size_t titles, first_record first, bool has_names, dr_csv_layout *out, dr_error *err) {
    const struct record_shape *top = &head->records[titles];
    *out = (dr_csv_layout){.syntax = head->syntax,
                           .lines_above = reader->lines_passed + top->lines_above,
                           .has_header = format->header == DR_TABLE_HEADER_PRESENT};
    reader->line = out->lines_above + 1;
    bool is_header =
        first.has_text_over_number ||
        (has_names ? first.starts_with_name : first.has_years || (first.numbers == 0 && !first.has_gap_over_number));
    if (format->header == DR_TABLE_HEADER_DETECT) out->has_header = is_header;
    /* Without such a sign, what looks like a title may be a short header, or a row. */
    bool is_set_off = top->follows_blank || head->records[0].fields == top->fields || first.has_text_over_number;
    if (titles && !(out->has_header && is_set_off))
        return dr_csv_fail(reader, err,
                           "cannot tell whether the table starts here or at the narrower line %" PRIu64
                           "; set skip_rows, or else separator",
                           reader->lines_passed + head->records[0].lines_above + 1);
    if (format->header == DR_TABLE_HEADER_DETECT && !is_header && !has_names && first.numbers_may_be_names)
        return dr_csv_fail(
            reader, err, "cannot tell whether '%s' is a header or a row; set header",
            dr_excerpt_of((dr_bytes){top->rest.data, strcspn((const char *)top->rest.data, "\r\n")}).text);
    /* Columns at the end that have neither a name nor a value come from a separator after each row. */
    for (size_t i = titles; i < head->count; i++)
        if (i == titles || head->records[i].fields == top->fields)
            out->width = DR_MAX(out->width, head->records[i].used_width);
    if (!out->has_header) out->width = top->fields;
    out->width = DR_MAX(out->width, 1);
    return DR_OK;
}

static dr_status open_file(dr_csv_reader *reader, const dr_pin *file, const dr_table_format *format, dr_error *err) {
    DR_TRY(dr_csv_open(reader, file, DR_COMPRESSION_AUTO, format->encoding, format->max_record_bytes, err));
    reader->syntax =
        (dr_csv_syntax){.separator = (uint8_t)format->separator, .quotes = !format->no_quotes, .lenient = true};
    return DR_OK;
}

static dr_status fail_quoting(const dr_csv_reader *reader, dr_error *err) {
    return dr_csv_fail(reader, err, "column %zu: %s; if quotes are plain text in this file, turn quotes off",
                       reader->record.faulty_field + 1, reader->record.fault);
}

static dr_status go_to_rows(dr_csv_reader *reader, const dr_csv_layout *layout, dr_error *err) {
    reader->syntax = layout->syntax;
    DR_TRY(dr_csv_skip_lines(reader, layout->lines_above - reader->lines_passed, err));
    if (!layout->has_header) return DR_OK;
    dr_status st = dr_csv_read(reader, err);
    if (st == DR_END) return dr_csv_fail(reader, err, "%s", "the header is gone; the file has changed");
    DR_TRY(st);
    if (reader->record.fault) return fail_quoting(reader, err);
    dr_bytes raw = reader->record.raw;
    if (!dr_is_text(raw) || memchr(raw.data, 0, raw.size))
        return dr_csv_fail(reader, err, "the header %s", DR_ENCODING_ADVICE);
    return DR_OK;
}

dr_status dr_csv_layout_find(dr_csv_reader *reader, const dr_pin *file, const dr_table_format *format,
                             dr_layout_hints hints, dr_csv_layout *out, dr_error *err) {
    head_sample head;
    DR_TRY(open_file(reader, file, format, err));
    DR_TRY(dr_csv_skip_lines(reader, format->first_line ? format->first_line - 1 : 0, err));
    DR_TRY(sample_head(reader, hints, &head, err));
    if (head.count == 0) {
        /* Reading on names the damage, if that is the cause. */
        dr_status st;
        reader->syntax = head.syntax;
        while ((st = dr_csv_read(reader, err)) == DR_OK) continue;
        return st == DR_END ? dr_fail(err, DR_ERR_DATA, "%s: the file holds no table: it is empty", file->name) : st;
    }
    size_t titles = format->first_line ? 0 : count_titles(&head);
    dr_csv_record top = {0};
    first_record first;
    dr_status st = compare_first(reader, &head, titles, hints, &top, &first, err);
    dr_csv_record_free(&top);
    DR_TRY(st);
    dr_buf_text(&reader->window); /* So that a search for a line end stops. */
    DR_TRY(decide_layout(reader, format, &head, titles, first, hints.name_count > 0, out, err));
    return go_to_rows(reader, out, err);
}

dr_status dr_csv_layout_open(dr_csv_reader *reader, const dr_pin *file, const dr_table_format *format,
                             const dr_csv_layout *layout, dr_error *err) {
    DR_TRY(open_file(reader, file, format, err));
    return go_to_rows(reader, layout, err);
}

dr_status dr_csv_layout_read(dr_csv_reader *reader, const dr_csv_layout *layout, dr_error *err) {
    const dr_csv_record *record = &reader->record;
    do DR_TRY(dr_csv_read(reader, err));
    while (dr_csv_is_blank(record));
    if (record->fault) return fail_quoting(reader, err);
    size_t count = record->fields.count;
    if (count == layout->width || (count > layout->width && dr_csv_used_width(record) <= layout->width)) return DR_OK;
    return dr_csv_fail(reader, err,
                       "the row '%s' has %zu field%s, but the table that starts at line %" PRIu64
                       " has %zu; mend the row, or set separator or skip_rows",
                       dr_excerpt_of(record->raw).text, count, count == 1 ? "" : "s", layout->lines_above + 1,
                       layout->width);
}

/* The strict row source, which parses the chosen fields as the types of the caller's defaults. */
#include "table/strict.h"

#include "table/plain_row.h"

typedef struct {
    size_t field;
    bool has_default;
    dr_cell fallback;
} strict_column;

typedef struct {
    dr_row_source base;
    dr_csv_options options; /* Without its pointers. */
    dr_csv_syntax syntax;
    dr_bytes na_value;
    strict_column *columns;
    size_t least_fields, most_fields;
    dr_plain_plan plain;
} strict_source;

static const dr_notation notation = {.decimal = '.', .strict = true};

static bool parse_cell(dr_bytes text, dr_dtype dtype, dr_cell *cell) {
    int64_t integer;
    double real;
    switch (dtype) {
    case DR_FLOAT64: return dr_field_real(text, notation, false, &cell->float64);
    case DR_INT64: return dr_field_int(text, notation, &cell->int64);
    case DR_FLOAT32:
        if (!dr_field_real(text, notation, true, &real)) return false;
        cell->float32 = (float)real;
        return true;
    case DR_INT32:
        if (!dr_field_int(text, notation, &integer) || integer < INT32_MIN || integer > INT32_MAX) return false;
        cell->int32 = (int32_t)integer;
        return true;
    default: cell->bytes = text; return true;
    }
}

static dr_status parse_record(const strict_source *s, const dr_csv_record *record, dr_cell *cells, dr_error *err) {
    size_t count = record->fields.count;
    if (record->fault) return dr_fail(err, DR_ERR_DATA, "field %zu: %s", record->faulty_field, record->fault);
    if (count < s->least_fields || count > s->most_fields)
        return dr_fail(err, DR_ERR_DATA, "expected %zu fields, but the record has %zu",
                       count < s->least_fields ? s->least_fields : s->most_fields, count);
    for (size_t i = 0; i < s->base.columns.count; i++) {
        const strict_column *column = &s->columns[i];
        dr_bytes text = record->fields.items[column->field].text;
        dr_dtype dtype = s->base.columns.dtypes[i];
        if (text.size == 0 || dr_bytes_equal(text, s->na_value)) {
            if (!column->has_default)
                return dr_fail(err, DR_ERR_DATA, "field %zu is missing, and has no default", column->field);
            cells[i] = column->fallback;
        } else if (!parse_cell(text, dtype, &cells[i])) {
            return dr_fail(err, DR_ERR_DATA, "field %zu: '%s' is not a valid %s", column->field,
                           dr_excerpt_of(text).text, dr_dtype_name(dtype));
        }
    }
    return DR_OK;
}

dr_status dr_strict_parse(const dr_row_source *source, dr_bytes text, dr_csv_record *scratch, dr_cell *cells,
                          dr_error *err) {
    const strict_source *s = (const strict_source *)source;
    DR_TRY(dr_csv_tokenize(s->syntax, text, true, scratch, err));
    dr_status st = scratch->size < text.size ? dr_fail(err, DR_ERR_DATA, "a line break stands outside quotes")
                                             : parse_record(s, scratch, cells, err);
    return st == DR_OK ? st : dr_fail_within(err, st, "decode_csv: in '%s'", dr_excerpt_of(text).text);
}

static dr_status strict_open(const dr_row_source *source, dr_row_cursor *cursor, dr_error *err) {
    const strict_source *s = (const strict_source *)source;
    dr_csv_reader *reader = &cursor->reader;
    DR_TRY(dr_csv_open(reader, &source->pins[cursor->file], (dr_compression)s->options.compression, NULL,
                       s->options.max_record_bytes, err));
    reader->syntax = s->syntax;
    if (!s->options.header) return DR_OK;
    dr_status st = dr_csv_read(reader, err);
    if (st == DR_END) return dr_fail(err, DR_ERR_DATA, "%s: the file is empty, so it has no header", reader->path);
    return st == DR_OK && reader->record.fault ? dr_csv_fail(reader, err, "the header: %s", reader->record.fault) : st;
}

static dr_status strict_read(const dr_row_source *source, dr_row_cursor *cursor, dr_cell *cells, dr_error *err) {
    dr_csv_reader *reader = &cursor->reader;
    if (dr_read_plain_row(reader, &((const strict_source *)source)->plain, cells)) return DR_OK;
    DR_TRY(dr_csv_read(reader, err));
    dr_status st = parse_record((const strict_source *)source, &reader->record, cells, err);
    return st == DR_OK ? st : dr_fail_within(err, st, "%s:%" PRIu64, reader->path, reader->line);
}

static dr_status take_default(strict_source *s, size_t index, const dr_element *given, dr_error *err) {
    DR_TRY(dr_check_column_type(given, err));
    const dr_array *array = &given->array;
    strict_column *column = &s->columns[index];
    if (array->count > 1) return dr_fail(err, DR_ERR_ARGUMENT, "column %zu has more than one default", index);
    s->base.columns.dtypes[index] = array->dtype;
    column->has_default = array->count == 1;
    if (!column->has_default) return DR_OK;
    memcpy(&column->fallback, array->data, dr_dtype_size(array->dtype));
    dr_bytes *text = &column->fallback.bytes;
    if (array->dtype == DR_BYTES && text->size) text->data = dr_arena_copy(&s->base.arena, text->data, text->size, 1);
    if (array->dtype == DR_BYTES && !text->size) *text = dr_bytes_of("");
    return dr_arena_status(&s->base.arena, err);
}

static dr_status choose_fields(strict_source *s, const dr_csv_options *options, dr_error *err) {
    const int64_t *listed = options->fields;
    size_t count = s->base.columns.count, listed_count = listed ? options->field_count : 0;
    for (size_t i = 0; i < listed_count; i++)
        if (listed[i] < 0 || (i > 0 && listed[i] <= listed[i - 1]))
            return dr_fail(err, DR_ERR_ARGUMENT, "the numbers of the columns must rise strictly, from 0 or more");
    bool selects = listed_count && !options->exclude_fields;
    if (selects && listed_count != count)
        return dr_fail(err, DR_ERR_ARGUMENT, "%zu columns are selected, but there are %zu defaults", listed_count,
                       count);
    size_t field = 0;
    for (size_t i = 0, passed = 0;; i++, field++) {
        while (!selects && passed < listed_count && (size_t)listed[passed] == field) {
            passed++;
            field++;
        }
        if (i == count) break;
        s->columns[i].field = selects ? (size_t)listed[i] : field;
    }
    s->least_fields = s->columns[count - 1].field + 1;
    s->most_fields = selects ? SIZE_MAX : field;
    return DR_OK;
}

dr_status dr_strict_source(const char *const *paths, size_t count, const dr_element *defaults,
                           const dr_csv_options *options, dr_row_source **out, dr_error *err) {
    dr_csv_options given;
    *out = NULL;
    DR_TRY(dr_copy_options(&given, sizeof given, options, err));
    DR_TRY(dr_csv_check_separator(given.separator, err));
    if (given.compression > DR_COMPRESSION_ZLIB)
        return dr_fail(err, DR_ERR_ARGUMENT, "unknown compression %" PRIu64, given.compression);
    if (!defaults || defaults->kind != DR_ELEMENT_TUPLE || defaults->part_count == 0)
        return dr_fail(err, DR_ERR_ARGUMENT, "the defaults must have a type or a value for each column");
    DR_TRY(dr_row_source_new(sizeof(strict_source), paths, count, out, err));
    strict_source *s = (strict_source *)*out;
    dr_arena *arena = &s->base.arena;
    s->base.open = strict_open;
    s->base.read = strict_read;
    s->base.columns = (dr_columns){.count = defaults->part_count,
                                   .dtypes = dr_arena_alloc(arena, defaults->part_count, sizeof(dr_dtype))};
    s->columns = dr_arena_alloc(arena, defaults->part_count, sizeof *s->columns);
    s->options = (dr_csv_options){
        .max_record_bytes = given.max_record_bytes, .header = given.header, .compression = given.compression};
    s->syntax =
        (dr_csv_syntax){.separator = given.separator ? (uint8_t)given.separator : ',', .quotes = !given.no_quotes};
    s->na_value = dr_bytes_of(dr_arena_strdup(arena, given.na_value ? given.na_value : ""));
    DR_TRY(dr_arena_status(arena, err));
    for (size_t i = 0; i < defaults->part_count; i++) DR_TRY(take_default(s, i, defaults->parts[i], err));
    DR_TRY(choose_fields(s, &given, err));
    if (!s->na_value.size && s->most_fields == defaults->part_count)
        s->plain = dr_plain_plan_make(s->most_fields, notation, arena);
    for (size_t i = 0; i < defaults->part_count; i++) dr_plain_plan_read(&s->plain, i, i, s->base.columns.dtypes[i]);
    return dr_arena_status(arena, err);
}

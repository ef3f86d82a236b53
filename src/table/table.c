/* The row source for tables whose layout and types are guessed: sets one up, and converts its fields. */
#include "table/table.h"

#include "io/lookups.h"

#include <math.h>

#include "base/words.h"

enum { SAMPLE_ROWS_IN_ALL = 100000, LEAST_SAMPLE_ROWS = 1000 };

dr_status dr_table_fail_number(const char *path, uint64_t line, const char *column, dr_bytes text, dr_error *err) {
    const char *advice = dr_notation_advice(text);
    return dr_fail(err, DR_ERR_DATA,
                   "%s:%" PRIu64 ": column '%s' holds numbers, but '%s' is not one; %s, or set dtypes={'%s': bytes}",
                   path, line, column, dr_excerpt_of(text).text,
                   advice ? advice : "add it to na_values if it marks a gap", column);
}

static dr_status read_integer(const dr_table *table, const dr_row_cursor *at, size_t column, dr_bytes text,
                              dr_cell *cell, dr_error *err) {
    const char *name = table->base.columns.names[column], *better = "float";
    dr_dtype dtype = table->base.columns.dtypes[column];
    dr_notation notation = table->files[at->file].notation;
    int64_t value;
    double real;
    bool is_missing = text.size == 0 || (table->missing.words && dr_is_missing(text, table->missing));
    bool fits = !is_missing && dr_field_int(text, notation, &value);
    if (!fits && !dr_is_missing(text, table->missing)) {
        if (!dr_field_real(text, notation, false, &real))
            return dr_table_fail_number(at->reader.path, at->reader.line, name, text, err);
        fits = fabs(real) < 0x1p53 && real == floor(real);
        if (fits) value = (int64_t)real;
    }
    if (fits && table->guessed[column] && dr_has_leading_zero(text)) {
        fits = false;
        better = "bytes";
    }
    if (fits && dtype == DR_INT32 && (value < INT32_MIN || value > INT32_MAX)) {
        fits = false;
        better = "int";
    }
    if (!fits)
        return dr_csv_fail(&at->reader, err, "column '%s' is %s%s, which cannot hold '%s'; set dtypes={'%s': %s}", name,
                           dr_dtype_name(dtype), table->guessed[column] ? " by its first rows" : "",
                           dr_excerpt_of(text).text, name, better);
    if (dtype == DR_INT32)
        cell->int32 = (int32_t)value;
    else
        cell->int64 = value;
    return DR_OK;
}

static dr_status table_read(const dr_row_source *source, dr_row_cursor *at, dr_cell *cells, dr_error *err) {
    const dr_table *table = (const dr_table *)source;
    const dr_table_file *file = &table->files[at->file];
    if (dr_read_plain_row(&at->reader, &file->plain, cells)) return DR_OK;
    DR_TRY(dr_csv_layout_read(&at->reader, &file->layout, err));
    for (size_t i = 0; i < source->columns.count; i++) {
        dr_bytes text = at->reader.record.fields.items[file->fields[i]].text;
        dr_dtype dtype = source->columns.dtypes[i];
        if (dtype == DR_FLOAT64 || dtype == DR_FLOAT32) {
            /* The caller's own marks may be numbers, such as -999. */
            bool is_missing = table->missing.words && dr_is_missing(text, table->missing);
            if (is_missing || !dr_field_real(text, file->notation, dtype == DR_FLOAT32, &cells[i].float64)) {
                if (!dr_is_missing(text, table->missing))
                    return dr_table_fail_number(at->reader.path, at->reader.line, source->columns.names[i], text, err);
                cells[i].float64 = NAN;
            }
            if (dtype == DR_FLOAT32) cells[i] = (dr_cell){.float32 = (float)cells[i].float64};
        } else if (dtype != DR_BYTES) {
            DR_TRY(read_integer(table, at, i, text, &cells[i], err));
        } else if (dr_is_text(text)) {
            cells[i].bytes = text;
        } else {
            return dr_csv_fail(&at->reader, err, "column '%s' %s", source->columns.names[i], DR_ENCODING_ADVICE);
        }
    }
    return DR_OK;
}

static dr_status table_open(const dr_row_source *source, dr_row_cursor *at, dr_error *err) {
    const dr_table *table = (const dr_table *)source;
    return dr_csv_layout_open(&at->reader, &source->pins[at->file], &table->format, &table->files[at->file].layout,
                              err);
}

static dr_status set_type(dr_table *table, size_t column, const dr_element *spec, dr_error *err) {
    DR_TRY(dr_check_column_type(spec, err));
    table->base.columns.dtypes[column] = spec->array.dtype;
    table->guessed[column] = false;
    return DR_OK;
}

static dr_status take_types(dr_table *table, const dr_element *dtypes, dr_error *err) {
    dr_columns *columns = &table->base.columns;
    columns->dtypes = dr_arena_alloc(&table->base.arena, columns->count, sizeof *columns->dtypes);
    table->guessed = dr_arena_alloc(&table->base.arena, columns->count, sizeof *table->guessed);
    dr_word_index index =
        dr_word_index_make(columns->names, dtypes && dtypes->keys ? columns->count : 0, &table->base.arena);
    DR_TRY(dr_arena_status(&table->base.arena, err));
    for (size_t i = 0; i < columns->count; i++) {
        table->guessed[i] = true;
        if (dtypes && !dtypes->keys) DR_TRY(set_type(table, i, dtypes, err));
    }
    for (size_t i = 0; dtypes && dtypes->keys && i < dtypes->part_count; i++) {
        ptrdiff_t column = dr_match_column(&index, dtypes->keys[i]);
        if (column < 0)
            return dr_fail(err, DR_ERR_ARGUMENT, "dtypes: no column '%s' is read; %s", dtypes->keys[i],
                           dr_hint_for(dtypes->keys[i], columns->names, columns->count).text);
        DR_TRY(set_type(table, (size_t)column, dtypes->parts[i], err));
    }
    return DR_OK;
}

static dr_status take_notation(const dr_table_options *options, dr_notation *out, dr_error *err) {
    uint32_t decimal = options->decimal, thousands = options->thousands;
    if (decimal && decimal != '.' && decimal != ',') return dr_fail(err, DR_ERR_ARGUMENT, "decimal must be '.' or ','");
    if (thousands && (thousands >= 0x80 || !strchr(".,' ", (int)thousands) || thousands == decimal))
        return dr_fail(err, DR_ERR_ARGUMENT, "thousands must be '.', ',', \"'\" or ' ', and differ from decimal");
    if (!decimal) decimal = thousands == '.' ? ',' : thousands == ',' ? '.' : 0;
    *out = (dr_notation){.decimal = (uint8_t)decimal, .thousands = (uint8_t)thousands};
    return DR_OK;
}

static dr_status plan_plain_rows(dr_table *table, dr_error *err) {
    const dr_columns *columns = &table->base.columns;
    double number;
    for (dr_table_file *file = table->files; file < table->files + table->base.pin_count; file++) {
        bool missing_may_be_number = false;
        for (size_t i = 0; table->missing.words && i < table->missing.count; i++)
            missing_may_be_number |=
                dr_field_real(dr_bytes_of(table->missing.words[i]), file->notation, false, &number);
        if (missing_may_be_number || file->layout.syntax.aligned) continue;
        file->plain = dr_plain_plan_make(file->layout.width, file->notation, &table->base.arena);
        for (size_t i = 0; i < columns->count; i++)
            dr_plain_plan_read(&file->plain, file->fields[i], i, columns->dtypes[i]);
    }
    return dr_arena_status(&table->base.arena, err);
}

enum { START_BYTES = 1 << 20, ALL_STARTS_BYTES = 32 << 20 };

static dr_status open_table(const char *const *paths, size_t count, const dr_table_options *options,
                            dr_row_source **out, dr_error *err) {
    dr_table_options given;
    dr_notation notation;
    *out = NULL;
    DR_TRY(dr_copy_options(&given, sizeof given, options, err));
    DR_TRY(take_notation(&given, &notation, err));
    if (count == 0) return dr_fail(err, DR_ERR_ARGUMENT, "a table needs at least one file");
    DR_TRY(dr_row_source_new(sizeof(dr_table), paths, count, out, err));
    dr_table *table = (dr_table *)*out;
    dr_arena *arena = &table->base.arena;
    table->base.open = table_open;
    table->base.read = table_read;
    table->base.cycle_length = DR_MIN(DR_MAX(given.cycle_length, 1), count);
    table->sample_rows =
        given.sample_rows ? (uint64_t)given.sample_rows : DR_MAX(SAMPLE_ROWS_IN_ALL / count, LEAST_SAMPLE_ROWS);
    DR_TRY(dr_table_format_copy(&table->format, given.format, err));
    if (table->format.encoding) table->format.encoding = dr_arena_strdup(arena, table->format.encoding);
    table->missing = (dr_missing_words){.words = dr_copy_texts(arena, given.na_values, given.na_value_count),
                                        .count = given.na_value_count};
    table->files = dr_arena_alloc(arena, count, sizeof *table->files);
    DR_TRY(dr_arena_status(arena, err));
    for (size_t i = 0; i < count; i++) table->files[i].notation = notation;
    /* Each file's start is read several times. */
    for (size_t i = 0; i < count; i++)
        dr_expect_range(&table->base.pins[i], 0, DR_MAX(DR_MIN(ALL_STARTS_BYTES / count, START_BYTES), 1));
    DR_TRY(dr_table_find_columns(table, &given, err));
    DR_TRY(take_types(table, given.dtypes, err));
    DR_TRY(dr_table_guess(table, &given, err));
    return plan_plain_rows(table, err);
}

dr_status dr_table_source(const char *const *paths, size_t count, const dr_table_options *options, dr_row_source **out,
                          dr_error *err) {
    dr_lookups lookups;
    dr_lookups_begin(&lookups, (dr_poll){0});
    return dr_lookups_end(&lookups, open_table(paths, count, options, out, err), err);
}

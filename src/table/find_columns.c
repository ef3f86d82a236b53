/* Names a table's columns, and finds the field that holds each column in each file. */
#include "base/names.h"
#include "base/words.h"
#include "io/file.h"
#include "table/table.h"
#include "text/text.h"

typedef struct {
    const char **names;
    size_t count;
    dr_word_index index;
    bool *is_taken;
} field_names;

/* As in pandas, the second `count` becomes `count.1`, or the next such name that the header does not have. */
static dr_status number_repeats(field_names *fields, dr_names *known, dr_arena *arena, dr_error *err) {
    size_t *uses = dr_arena_alloc(arena, fields->count, sizeof *uses);
    uint32_t number, other;
    DR_TRY(dr_arena_status(arena, err));
    for (size_t i = 0; i < fields->count; i++) DR_TRY(dr_names_add(known, fields->names[i], &number, err));
    for (size_t i = 0; i < fields->count; i++) {
        const char *name = fields->names[i];
        DR_TRY(dr_names_add(known, name, &number, err));
        if (uses[number] == 0) {
            uses[number] = 1;
            continue;
        }
        do {
            fields->names[i] = dr_arena_printf(arena, "%s.%zu", name, uses[number]++);
            DR_TRY(dr_arena_status(arena, err));
        } while (dr_names_find(known, fields->names[i], &other));
    }
    return DR_OK;
}

static dr_status name_fields(const dr_csv_reader *reader, const dr_table_options *options, dr_csv_layout *layout,
                             dr_arena *arena, field_names *out, dr_error *err) {
    *out = (field_names){.names = dr_arena_alloc(arena, layout->width, sizeof *out->names), .count = layout->width};
    DR_TRY(dr_arena_status(arena, err));
    if (options->name_count && options->name_count != layout->width)
        return dr_csv_fail(reader, err, "the table has %zu columns, but names has %" PRIu64, layout->width,
                           options->name_count);
    for (size_t i = 0; i < out->count; i++) {
        dr_bytes text = layout->has_header ? reader->record.fields.items[i].text : dr_bytes_of("");
        char *copy = dr_arena_alloc(arena, text.size + 1, 1);
        if (!copy) return dr_fail_nomem(err);
        const char *name = dr_trim(memcpy(copy, text.data, text.size));
        out->names[i] = options->name_count ? options->names[i]
                        : *name             ? name
                                            : dr_arena_printf(arena, "column_%zu", i);
    }
    dr_names known = {0};
    dr_status st = options->name_count ? DR_OK : number_repeats(out, &known, arena, err);
    dr_names_free(&known);
    DR_TRY(st);
    out->index = dr_word_index_make(out->names, out->count, arena);
    out->is_taken = dr_arena_alloc(arena, out->count, sizeof *out->is_taken);
    return dr_arena_status(arena, err);
}

ptrdiff_t dr_match_column(const dr_word_index *names, const char *name) {
    dr_alike_words alike = dr_words_alike(names, name);
    return alike.count == 1 ? (ptrdiff_t)alike.numbers[0] : dr_word_index_match(names, name);
}

static dr_status find_field(const dr_csv_reader *reader, field_names fields, const char *column, size_t *out,
                            dr_error *err) {
    ptrdiff_t found = dr_match_column(&fields.index, column);
    if (found < 0)
        return dr_csv_fail(reader, err, "there is no column '%s' (columns chooses which are read); %s", column,
                           dr_hint_for(column, fields.names, fields.count).text);
    *out = (size_t)found;
    dr_alike_words alike = dr_words_alike(&fields.index, column);
    for (size_t i = 0; i < alike.count; i++)
        if (alike.numbers[i] > *out && dr_streq(alike.words[i], fields.names[found]))
            return dr_csv_fail(reader, err, "columns %zu and %zu are both called '%s' in names", *out + 1,
                               alike.numbers[i] + 1, column);
    return DR_OK;
}

static dr_status check_none_is_left(const dr_table *table, const dr_csv_reader *reader, field_names fields,
                                    dr_error *err) {
    for (size_t field = 0; field < fields.count; field++)
        if (!fields.is_taken[field])
            return dr_csv_fail(reader, err, "column '%s' is not in %s; set columns to those that are wanted",
                               fields.names[field], table->base.pins[0].name);
    return DR_OK;
}

static dr_status map_file(dr_table *table, size_t index, const dr_table_options *options, dr_csv_reader *reader,
                          dr_arena *scratch, dr_error *err) {
    dr_table_file *file = &table->files[index];
    dr_columns *columns = &table->base.columns;
    const char *path = table->base.pins[index].name;
    field_names fields;
    if (dr_pin_is_stream(&table->base.pins[index]))
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: is not a regular file, and a table is read more than once", path);
    dr_layout_hints hints = {.names = options->names, .name_count = options->name_count, .missing = table->missing};
    DR_TRY(dr_csv_layout_find(reader, &table->base.pins[index], &table->format, hints, &file->layout, err));
    reader->line = file->layout.lines_above + 1;
    DR_TRY(name_fields(reader, options, &file->layout, scratch, &fields, err));
    if (index == 0) {
        columns->count = options->column_count ? options->column_count : fields.count;
        columns->names =
            dr_copy_texts(&table->base.arena, options->column_count ? options->columns : fields.names, columns->count);
    }
    file->fields = dr_arena_alloc(&table->base.arena, columns->count, sizeof *file->fields);
    DR_TRY(dr_arena_status(&table->base.arena, err));
    for (size_t i = 0; i < columns->count; i++) {
        DR_TRY(find_field(reader, fields, columns->names[i], &file->fields[i], err));
        if (fields.is_taken[file->fields[i]])
            return dr_fail(err, DR_ERR_ARGUMENT, "%s: column '%s' is asked for twice", path, columns->names[i]);
        fields.is_taken[file->fields[i]] = true;
    }
    return options->column_count ? DR_OK : check_none_is_left(table, reader, fields, err);
}

dr_status dr_table_find_columns(dr_table *table, const dr_table_options *options, dr_error *err) {
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < table->base.pin_count; i++) {
        dr_csv_reader reader = {0};
        dr_arena scratch = {0};
        st = map_file(table, i, options, &reader, &scratch, err);
        dr_arena_free(&scratch);
        dr_csv_close(&reader);
    }
    return st;
}

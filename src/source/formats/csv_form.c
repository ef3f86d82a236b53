/* Finds a table's columns by their names, or takes them for RetinaNet's. */
#include "source/formats/csv_form.h"

#include <math.h>

#include "base/words.h"
#include "image/codec.h"
#include "table/cells.h"

enum { START_ROWS = 20 };

/* In lower case and without spacing. Where a table has several of a column's names, the first counts. */
static const char *const COLUMN_NAMES[COLUMNS][12] = {
    [IMAGE] = {"imagepath", "filepath", "filename", "imagename", "path", "file", "image", "imageid"},
    [LEFT] = {"xmin", "x1"},
    [TOP] = {"ymin", "y1"},
    [RIGHT] = {"xmax", "x2"},
    [BOTTOM] = {"ymax", "y2"},
    [CLASS] = {"classname", "labelname", "class", "label", "category", "name"},
    [WIDTH] = {"imagewidth", "width"},
    [HEIGHT] = {"imageheight", "height"},
    [CROWD] = {"isgroupof", "iscrowd"},
    [DIFFICULT] = {"difficult"},
    [SUBSET] = {"split", "subset", "set"},
    /* This marks a model's results, except in Open Images. */
    [CONFIDENCE] = {"confidence", "conf"},
    /* These mark other shapes than upright boxes, or a model's results. */
    [OTHER_KIND] = {"x0", "x3", "angle", "rotation", "score"},
};

static bool is_named(dr_bytes text, const char *name) {
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (byte == ' ' || byte == '_' || byte == '-') continue;
        if (!*name || dr_lower(byte) != *name) return false;
        name++;
    }
    return !*name;
}

static ptrdiff_t find_field(const dr_csv_record *header, const char *const *names) {
    for (; *names; names++)
        for (size_t i = 0; i < header->fields.count; i++)
            if (is_named(header->fields.items[i].text, *names)) return (ptrdiff_t)i;
    return -1;
}

static bool take_header(const dr_csv_record *row, dr_box_table *form) {
    for (size_t column = 0; column < COLUMNS; column++) {
        form->fields[column] = find_field(row, COLUMN_NAMES[column]);
        if (column < NEEDED_COLUMNS && form->fields[column] < 0) return false;
    }
    form->has_header = true;
    form->width = dr_csv_used_width(row);
    form->is_open_images = find_field(row, (const char *[]){"imageid", NULL}) >= 0 &&
                           find_field(row, (const char *[]){"labelname", NULL}) >= 0;
    return form->fields[OTHER_KIND] < 0 && (form->fields[CONFIDENCE] < 0 || form->is_open_images);
}

static bool starts_with_image(const dr_csv_record *row) {
    enum { ENDING_BYTES = 16 };
    dr_bytes name = row->fields.items[IMAGE].text;
    size_t size = DR_MIN(name.size, ENDING_BYTES);
    return dr_is_image_name(dr_excerpt_of((dr_bytes){name.data + name.size - size, size}).text);
}

/* RetinaNet's columns are the needed ones, in their order. */
static bool is_retinanet_row(const dr_csv_record *row, bool *has_five_numbers) {
    size_t used = dr_csv_used_width(row);
    double number;
    if (row->fields.count < NEEDED_COLUMNS || !starts_with_image(row)) return false;
    if (used != NEEDED_COLUMNS) return used == 1;
    for (size_t column = LEFT; column <= BOTTOM; column++)
        if (!dr_field_any_real(row->fields.items[column].text, &number)) return false;
    if (!dr_field_any_real(row->fields.items[CLASS].text, &number)) return true;
    *has_five_numbers = true;
    return number == floor(number); /* A fraction is no class. */
}

/* A header may have titles above it. Rows without one may not, since a title could be a header that says otherwise. */
static dr_status try_separator(dr_bytes text, uint8_t separator, dr_csv_record *row, dr_box_table *form,
                               dr_error *err) {
    dr_csv_syntax syntax = {.separator = separator, .quotes = true, .lenient = true};
    size_t rows = 0, retinanet_rows = 0, first_line = 0;
    bool has_title = false, has_five_numbers = false;
    for (size_t line = 0; text.size && rows < START_ROWS; line += row->line_count) {
        DR_TRY(dr_csv_tokenize(syntax, text, true, row, err));
        text = (dr_bytes){text.data + row->size, text.size - row->size};
        if (dr_csv_is_blank(row) || dr_bytes_start_with(row->raw, "sep=")) continue;
        *form = (dr_box_table){.syntax = syntax, .lines_above = line};
        if (take_header(row, form)) return DR_OK;
        if (rows == 0) {
            first_line = line;
            has_title = !starts_with_image(row);
        }
        rows++;
        retinanet_rows += is_retinanet_row(row, &has_five_numbers);
    }
    if (has_title || retinanet_rows == 0 || retinanet_rows * 2 < rows) return DR_END;
    *form = (dr_box_table){
        .syntax = syntax, .lines_above = first_line, .width = NEEDED_COLUMNS, .has_five_numbers = has_five_numbers};
    for (ptrdiff_t column = 0; column < COLUMNS; column++) form->fields[column] = column < NEEDED_COLUMNS ? column : -1;
    return DR_OK;
}

dr_status dr_box_table_find(dr_bytes start, dr_box_table *form, dr_error *err) {
    dr_csv_record row = {0};
    dr_status st = DR_END;
    for (const char *separator = ",;\t|"; st == DR_END && *separator; separator++)
        st = try_separator(start, (uint8_t)*separator, &row, form, err);
    dr_csv_record_free(&row);
    return st;
}

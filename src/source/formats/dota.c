/* DOTA: a text file for each image, with a row of four corners, a class and a difficulty for each object. */
#include "source/pairs.h"

#include <math.h>
#include <stdio.h>

#include "source/formats/shapes.h"
#include "text/number.h"

enum { COORDINATES = 8, CLASS = COORDINATES, DIFFICULTY, FIELDS };

typedef struct {
    const char *fields[FIELDS];
    size_t count; /* May be more than are kept. */
} dota_row;

static bool is_header(const char *line) {
    size_t length = strcspn(line, ":");
    if (!line[length]) return false;
    dr_path text = dr_path_format("%.*s", (int)DR_MIN(length, 40), line);
    const char *key = dr_trim(text.text);
    return dr_equal_nocase(key, "imagesource") || dr_equal_nocase(key, "gsd") ||
           dr_equal_nocase(key, "acquisition dates");
}

static dota_row split_row(char *line) {
    dota_row row = {0};
    for (const char *field; (field = dr_field_next(&line)); row.count++)
        if (row.count < FIELDS) row.fields[row.count] = field;
    return row;
}

/* Nine numbers are a YOLO row, whose class comes first. */
static bool has_dota_fields(const dota_row *row) {
    double number;
    return row->count == FIELDS || (row->count == FIELDS - 1 && !dr_parse_finite(row->fields[CLASS], &number));
}

static bool claims(const char *start) {
    char text[1024];
    snprintf(text, sizeof text, "%s", start);
    char *line = dr_lines_next(&(dr_lines){.rest = text});
    if (!line) return false;
    if (is_header(line)) return true;
    dota_row row = split_row(line);
    if (!has_dota_fields(&row)) return false;
    double number;
    bool has_pixels = false;
    for (size_t i = 0; i < COORDINATES; i++) {
        if (!dr_parse_finite(row.fields[i], &number)) return false;
        has_pixels |= i > 0 && number > 2;
    }
    /* Ten numbers may also be YOLO's class, fractions and a score. */
    return has_pixels || !dr_parse_finite(row.fields[CLASS], &number);
}

/* Give or take the rounding to pixels. */
static bool is_parallelogram(const double xy[COORDINATES]) {
    return fabs(xy[0] + xy[4] - xy[2] - xy[6]) <= 2 && fabs(xy[1] + xy[5] - xy[3] - xy[7]) <= 2;
}

static dr_status add_row(dr_label_sheet *sheet, char *line, uint32_t place, dr_error *err) {
    static const char *const names[COORDINATES] = {"x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4"};
    dota_row row = split_row(line);
    if (!has_dota_fields(&row)) {
        dr_sheet_fault(sheet, place,
                       "the row has %zu fields, but a DOTA label has 8 coordinates, a class name without spaces, and "
                       "perhaps a difficulty, between spaces",
                       row.count);
        return dr_sheet_add(sheet, NULL, (dr_box){.place = place}, err);
    }
    double numbers[FIELDS] = {0};
    dr_bounds extent = {0};
    dr_box box = {.place = place};
    for (size_t i = 0; i < COORDINATES; i++) dr_sheet_number(sheet, place, names[i], row.fields[i], &numbers[i]);
    for (size_t i = 0; i < COORDINATES; i += 2) dr_bounds_add(&extent, numbers[i], numbers[i + 1]);
    dr_box_set_edges(&box, extent.edges);
    if (dr_parse_finite(row.fields[CLASS], &numbers[CLASS]) && is_parallelogram(numbers + 1) &&
        !is_parallelogram(numbers))
        dr_sheet_fault(sheet, place, "the row seems to start with its class, but DOTA has that after the corners");
    /* The tools that cut images into tiles give 2 to an object that they cut. */
    int64_t difficulty = 0;
    const char *text = row.fields[DIFFICULTY];
    if (text && (!dr_parse_whole(text, &difficulty) || difficulty < 0 || difficulty > 2))
        dr_sheet_fault(sheet, place, "the difficulty, after the class name, is '%.80s' and not 0, 1 or 2", text);
    if (difficulty) box.flags = DR_BOX_DIFFICULT;
    dr_sheet_add_corners(sheet, place, (dr_numbers){numbers, COORDINATES});
    return dr_sheet_add(sheet, row.fields[CLASS], box, err);
}

static dr_status parse(dr_label_sheet *sheet, const void *context, dr_error *err) {
    (void)context;
    dr_lines lines;
    DR_TRY(dr_sheet_lines(sheet, &lines, err));
    for (char *line; !dr_sheet_is_full(sheet) && (line = dr_lines_next(&lines));)
        if (!is_header(line)) DR_TRY(add_row(sheet, line, lines.number, err));
    return DR_OK;
}

static const dr_pair_rules rules = {
    .label_names = (const char *const[]){"labelTxt", NULL},
    .picture_names = (const char *const[]){"images", NULL},
    .beside_depth = -1,
};

static dr_status find_splits(dr_source *source, dr_error *err) { return dr_find_pair_splits(source, &rules, err); }

static dr_status load_split(dr_source *source, dr_source_split *split, dr_error *err) {
    return dr_load_pairs(source, split, &rules, parse, err);
}

const dr_source_format dr_dota_format = {
    .name = "dota",
    .signs = "DOTA's label files",
    .precedence = DR_TOOLS_OWN,
    .ending = ".txt",
    .claims = claims,
    .place_word = "line",
    .find_splits = find_splits,
    .load_split = load_split,
};

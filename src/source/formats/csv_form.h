/* The form of a table of boxes: its separator, its header, and which field holds what. */
#pragma once

#include "table/reader.h"

enum {
    IMAGE,
    LEFT,
    TOP,
    RIGHT,
    BOTTOM,
    CLASS,
    NEEDED_COLUMNS,
    WIDTH = NEEDED_COLUMNS,
    HEIGHT,
    CROWD,
    DIFFICULT,
    SUBSET,
    CONFIDENCE,
    OTHER_KIND,
    COLUMNS
};

typedef struct {
    dr_csv_syntax syntax;
    size_t lines_above; /* Before the header, or else before the first row. */
    bool has_header;
    size_t width;
    ptrdiff_t fields[COLUMNS]; /* -1 for a column that it lacks. */
    bool is_open_images;
    bool has_five_numbers; /* Without a header, so the class might as well be the first of them. */
} dr_box_table;

/* Finds it from the file's first bytes. DR_END if they do not start a table of boxes. */
dr_status dr_box_table_find(dr_bytes start, dr_box_table *form, dr_error *err);

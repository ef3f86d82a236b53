/* Finds how a file that people saved is laid out: its separator, the titles above the table, and its header. */
#pragma once

#include <detrec/table.h>

#include "table/cells.h"
#include "table/reader.h"

typedef struct dr_csv_layout {
    dr_csv_syntax syntax;
    uint64_t lines_above; /* Before the header, or else before the first row. */
    bool has_header;
    size_t width; /* Any field beyond these must be empty. */
} dr_csv_layout;

/* What the caller has said of the table. Each part may be 0. */
typedef struct dr_layout_hints {
    const char *const *names;
    size_t name_count;
    dr_missing_words missing;
} dr_layout_hints;

/* Copies and checks a caller's format, which may be NULL. */
dr_status dr_table_format_copy(dr_table_format *ours, const dr_table_format *theirs, dr_error *err);

/* Opens a file and finds its layout. The reader is left before the first row, with the header, if there is one, as its
 * record. Close it after a failure too. */
dr_status dr_csv_layout_find(dr_csv_reader *reader, const dr_pin *file, const dr_table_format *format,
                             dr_layout_hints hints, dr_csv_layout *out, dr_error *err);
/* The same for a layout that is known. */
dr_status dr_csv_layout_open(dr_csv_reader *reader, const dr_pin *file, const dr_table_format *format,
                             const dr_csv_layout *layout, dr_error *err);
/* Reads the next record that is not blank, and checks its quotes and its width. */
dr_status dr_csv_layout_read(dr_csv_reader *reader, const dr_csv_layout *layout, dr_error *err);

#define DR_ENCODING_ADVICE "is not UTF-8 text; set encoding, such as cp1252 or cp949"

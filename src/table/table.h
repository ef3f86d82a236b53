/* Tables as people save them: columns by name, with the form of each file and the type of each column found. */
#pragma once

#include "base/word_index.h"
#include "table/cells.h"
#include "table/layout.h"
#include "table/plain_row.h"
#include "table/source.h"

typedef struct dr_table_file {
    dr_csv_layout layout;
    dr_notation notation;
    size_t *fields; /* For each column. */
    dr_plain_plan plain;
} dr_table_file;

typedef struct dr_table {
    dr_row_source base;
    dr_table_format format;
    dr_missing_words missing;
    dr_table_file *files;
    bool *guessed; /* For each column's type. */
    uint64_t sample_rows;
} dr_table;

/* The caller frees *out, after a failure too. */
dr_status dr_table_source(const char *const *paths, size_t count, const dr_table_options *options, dr_row_source **out,
                          dr_error *err);

/* ---- Its steps, in find_columns.c and guess.c. */

/* Finds each file's layout, the columns, and where each file has them. */
dr_status dr_table_find_columns(dr_table *table, const dr_table_options *options, dr_error *err);
/* Finds the notation of each file that has no decimal mark yet, and the types that are marked as guessed. */
dr_status dr_table_guess(dr_table *table, const dr_table_options *options, dr_error *err);

/* As dr_match_word(), where a space, a hyphen and an underscore are alike too. */
ptrdiff_t dr_match_column(const dr_word_index *names, const char *name);
/* Fails for a field that is no number, and says what would settle it. */
dr_status dr_table_fail_number(const char *path, uint64_t line, const char *column, dr_bytes text, dr_error *err);

/* The interface to files of typed rows, which the strict reader and the guessing one both implement. */
#pragma once

#include <stdatomic.h>

#include "base/arena.h"
#include "table/reader.h"
#include "table/rows.h"

typedef struct dr_row_source dr_row_source;

/* A place in one of the files. Start from {0}, and end with dr_csv_close() on the reader. */
typedef struct dr_row_cursor {
    dr_csv_reader reader;
    size_t file;
} dr_row_cursor;

/* It does not change once made, counts its references, and keeps all that it owns in its arena. */
struct dr_row_source {
    /* Opens file number `cursor->file`, and passes over what comes before its rows. */
    dr_status (*open)(const dr_row_source *source, dr_row_cursor *cursor, dr_error *err);
    /* Fills a cell for each column. After a failure comes the next row, or DR_END. */
    dr_status (*read)(const dr_row_source *source, dr_row_cursor *cursor, dr_cell *cells, dr_error *err);
    dr_columns columns;
    dr_pin *pins;
    size_t pin_count, cycle_length;
    dr_arena arena;
    atomic_size_t references;
};

/* A zeroed struct of `size` bytes that starts with the one above, and pins the files. The caller frees *out,
 * after a failure too. */
dr_status dr_row_source_new(size_t size, const char *const *paths, size_t count, dr_row_source **out, dr_error *err);
dr_row_source *dr_row_source_retain(dr_row_source *source);
void dr_row_source_free(dr_row_source *source); /* Accepts NULL. */

/* Copies in the arena. NULL stays NULL. */
const char **dr_copy_texts(dr_arena *arena, const char *const *texts, size_t count);

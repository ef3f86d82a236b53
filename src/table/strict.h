/* CSV by TensorFlow's rules: the caller names the types, and nothing is guessed. */
#pragma once

#include <detrec/table.h>

#include "table/source.h"

/* The caller frees *out, after a failure too. */
dr_status dr_strict_source(const char *const *paths, size_t count, const dr_element *defaults,
                           const dr_csv_options *options, dr_row_source **out, dr_error *err);
/* Parses one record that comes from no file. The cells point into `text` and `scratch`. */
dr_status dr_strict_parse(const dr_row_source *source, dr_bytes text, dr_csv_record *scratch, dr_cell *cells,
                          dr_error *err);

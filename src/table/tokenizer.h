/* Cuts CSV text into records and fields. */
#pragma once

#include "base/buffer.h"

typedef struct dr_csv_syntax {
    uint8_t separator;
    bool quotes;
    bool lenient; /* Spaces around a field are dropped, and a quote inside an unquoted field is text. */
    bool aligned; /* Any run of spaces and tabs separates fields. The separator is a space. */
} dr_csv_syntax;

typedef struct dr_csv_field {
    dr_bytes text;
    bool quoted, has_doubled_quotes;
} dr_csv_field;

/* Start from {0}. The fields are valid while the text is, and until the next cut. */
typedef struct dr_csv_record {
    DR_LIST(dr_csv_field) fields;
    dr_bytes raw;      /* Without its line end. */
    size_t size;       /* With it. */
    size_t line_count; /* More than 1 where quotes hold line breaks. */
    const char *fault; /* What is wrong with the record, or NULL. */
    size_t faulty_field;
    bool incomplete; /* It may go on after the text, so it has to be cut again from more. */
    dr_buf unescaped;
} dr_csv_record;

/* Cuts the record at the start of `text`. With `is_last` no text follows, so it is never incomplete. */
dr_status dr_csv_tokenize(dr_csv_syntax syntax, dr_bytes text, bool is_last, dr_csv_record *record, dr_error *err);
/* The number of fields up to the last that is not empty. */
size_t dr_csv_used_width(const dr_csv_record *record);
/* Nothing but spaces and separators. */
bool dr_csv_is_blank(const dr_csv_record *record);
void dr_csv_record_free(dr_csv_record *record);

/* Fails for a byte that cannot separate fields. */
dr_status dr_csv_check_separator(uint32_t separator, dr_error *err);

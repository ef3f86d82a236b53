/* Classifies a CSV field, for guessing a column's type. */
#pragma once

#include "table/numbers.h"

typedef enum dr_cell_kind {
    DR_CELL_EMPTY,
    DR_CELL_MISSING, /* A word such as NA. */
    DR_CELL_INTEGER,
    DR_CELL_LARGE, /* An integer that a float64 would round. */
    DR_CELL_CODE,  /* Digits that an int64 would change: with a leading zero, or too many. */
    DR_CELL_REAL,
    DR_CELL_FOREIGN, /* A number in another notation. */
    DR_CELL_TEXT,
    DR_CELL_KINDS,
} dr_cell_kind;

typedef struct dr_missing_words {
    const char *const *words; /* NULL for the usual ones. */
    size_t count;
} dr_missing_words;

bool dr_is_missing(dr_bytes text, dr_missing_words missing);
bool dr_has_leading_zero(dr_bytes text);
dr_cell_kind dr_cell_kind_of(dr_bytes text, dr_notation notation, dr_missing_words missing);
/* For a number in another notation, what the user can do about it; else NULL. */
const char *dr_notation_advice(dr_bytes text);
/* dr_utf8_valid(), but quick on ASCII. */
bool dr_is_text(dr_bytes text);

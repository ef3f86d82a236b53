/* A row as one string of bytes, which is cheap to keep and to shuffle: a word for each cell, and after the word that
 * gives a byte string's size, the string itself. */
#pragma once

#include "table/rows.h"

enum { DR_ROW_WORD = 8 };

/* Appends the row's size as a word, and then the row. False without memory. */
static inline bool dr_row_pack(const dr_columns *columns, const dr_cell *cells, dr_buf *out) {
    const dr_dtype *dtypes = columns->dtypes;
    size_t count = columns->count, size = count * DR_ROW_WORD;
    for (size_t i = 0; i < count; i++)
        if (dtypes[i] == DR_BYTES) size += cells[i].bytes.size;
    uint8_t *to = dr_buf_extend(out, DR_ROW_WORD + size);
    if (!to) return false;
    dr_store_le64(to, size);
    for (size_t i = 0; i < count; i++) {
        to += DR_ROW_WORD;
        if (dtypes[i] != DR_BYTES) {
            memcpy(to, &cells[i], DR_ROW_WORD);
            continue;
        }
        dr_bytes text = cells[i].bytes;
        dr_store_le64(to, text.size);
        if (text.size) memcpy(to + DR_ROW_WORD, text.data, text.size);
        to += text.size;
    }
    return true;
}

/* Typed columns, gathered a row at a time and then turned into an element. */
#pragma once

#include "base/buffer.h"
#include "tensor/element.h"

typedef struct dr_columns {
    size_t count;
    dr_dtype *dtypes;
    const char **names; /* NULL where the element is a tuple. */
} dr_columns;

typedef union dr_cell {
    int32_t int32;
    int64_t int64;
    float float32;
    double float64;
    dr_bytes bytes;
} dr_cell;

typedef struct dr_rows {
    const dr_columns *columns;
    size_t count, capacity;
    struct dr_gathered {
        uint8_t *values;
        dr_buf text;
    } *gathered;
    dr_element **parts;
} dr_rows;

/* `columns` is borrowed. Free the rows after a failure too. */
dr_status dr_rows_init(dr_rows *rows, const dr_columns *columns, dr_error *err);
/* Copies a packed row, which comes without its size. */
dr_status dr_rows_add(dr_rows *rows, const uint8_t *packed, dr_error *err);
/* Each column as an array of the shape, whose product must be the number of rows. */
dr_status dr_rows_to_element(dr_rows *rows, size_t rank, const int64_t *shape, dr_element **out, dr_error *err);
void dr_rows_clear(dr_rows *rows);
void dr_rows_free(dr_rows *rows);

/* The spec of such an element. */
dr_status dr_columns_spec(const dr_columns *columns, size_t rank, const int64_t *shape, dr_element **out,
                          dr_error *err);
/* Fails unless a column can have the array's type. */
dr_status dr_check_column_type(const dr_element *array, dr_error *err);

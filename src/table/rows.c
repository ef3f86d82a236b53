/* Unpacks rows into a buffer for each column, and makes an element of those. */
#include "table/rows.h"

#include "table/packed_row.h"

dr_status dr_rows_init(dr_rows *rows, const dr_columns *columns, dr_error *err) {
    *rows = (dr_rows){.columns = columns,
                      .gathered = calloc(columns->count, sizeof *rows->gathered),
                      .parts = calloc(columns->count, sizeof(dr_element *))};
    return rows->gathered && rows->parts ? DR_OK : dr_fail_nomem(err);
}

static dr_status grow(dr_rows *rows, dr_error *err) {
    size_t capacity = rows->capacity * 2 + 1;
    for (size_t i = 0; i < rows->columns->count; i++) {
        uint8_t *values = reallocarray(rows->gathered[i].values, capacity, dr_dtype_size(rows->columns->dtypes[i]));
        if (!values) return dr_fail_nomem(err);
        rows->gathered[i].values = values;
    }
    rows->capacity = capacity;
    return DR_OK;
}

dr_status dr_rows_add(dr_rows *rows, const uint8_t *packed, dr_error *err) {
    if (rows->count == rows->capacity) DR_TRY(grow(rows, err));
    const dr_dtype *dtypes = rows->columns->dtypes;
    struct dr_gathered *column = rows->gathered;
    for (size_t i = 0, count = rows->columns->count, row = rows->count; i < count; i++, column++) {
        const uint8_t *word = packed;
        packed += DR_ROW_WORD;
        if (dtypes[i] == DR_FLOAT64 || dtypes[i] == DR_INT64) {
            memcpy(column->values + row * 8, word, 8);
        } else if (dtypes[i] != DR_BYTES) {
            memcpy(column->values + row * 4, word, 4);
        } else {
            size_t size = (size_t)dr_load_le64(word);
            ((dr_bytes *)column->values)[row].size = size;
            dr_buf_append(&column->text, packed, size);
            packed += size;
            DR_TRY(dr_buf_status(&column->text, err));
        }
    }
    rows->count++;
    return DR_OK;
}

static dr_status wrap(const dr_columns *columns, dr_status st, dr_element **parts, dr_element **out, dr_error *err) {
    if (st != DR_OK) {
        dr_elements_free(parts, columns->count);
        return st;
    }
    st = dr_element_wrap(columns->names ? DR_ELEMENT_DICT : DR_ELEMENT_TUPLE, columns->names, parts, columns->count,
                         out, err);
    memset(parts, 0, columns->count * sizeof(dr_element *));
    return st;
}

dr_status dr_rows_to_element(dr_rows *rows, size_t rank, const int64_t *shape, dr_element **out, dr_error *err) {
    const dr_columns *columns = rows->columns;
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < columns->count; i++) {
        struct dr_gathered *column = &rows->gathered[i];
        dr_bytes *strings = (dr_bytes *)column->values;
        for (size_t row = 0, at = 0; columns->dtypes[i] == DR_BYTES && row < rows->count; row++) {
            strings[row].data = column->text.data + at;
            at += strings[row].size;
        }
        st = dr_element_new_array(columns->dtypes[i], rank, shape, column->values, &rows->parts[i], err);
    }
    return wrap(columns, st, rows->parts, out, err);
}

void dr_rows_clear(dr_rows *rows) {
    for (size_t i = 0; i < rows->columns->count; i++) dr_buf_clear(&rows->gathered[i].text);
    rows->count = 0;
}

void dr_rows_free(dr_rows *rows) {
    for (size_t i = 0; rows->gathered && i < rows->columns->count; i++) {
        free(rows->gathered[i].values);
        dr_buf_free(&rows->gathered[i].text);
    }
    free(rows->gathered);
    free(rows->parts);
    *rows = (dr_rows){0};
}

dr_status dr_columns_spec(const dr_columns *columns, size_t rank, const int64_t *shape, dr_element **out,
                          dr_error *err) {
    dr_element **parts = calloc(columns->count, sizeof(dr_element *));
    if (!parts) return dr_fail_nomem(err);
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < columns->count; i++)
        st = dr_element_new_spec(columns->dtypes[i], rank, shape, &parts[i], err);
    st = wrap(columns, st, parts, out, err);
    free(parts);
    return st;
}

dr_status dr_check_column_type(const dr_element *array, dr_error *err) {
    dr_dtype dtype = array->array.dtype;
    if (array->kind == DR_ELEMENT_ARRAY &&
        (dtype == DR_BYTES || dtype == DR_INT32 || dtype == DR_INT64 || dtype == DR_FLOAT32 || dtype == DR_FLOAT64))
        return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "a column holds int32, int64, float32, float64 or bytes, not %s",
                   array->kind == DR_ELEMENT_ARRAY ? dr_dtype_name(dtype) : dr_describe(array).text);
}

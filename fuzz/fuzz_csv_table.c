/* The CSV reader that finds a table's form itself. The input is a byte of choices and the file. The fast path, its
 * portable twin and the general path give the same rows. */
#include "support.h"

#include "table/table.h"

enum {
    HEADER = 3,
    SHORT_SAMPLE = 4,
    DECIMAL_COMMA = 8,
    THOUSANDS = 16,
    KOREAN = 32,
    SHORT_LINES = 64,
    MOST_ROWS = 10000
};

static uint64_t read_rows(const char *path, const dr_table_options *options, bool fast) {
    dr_row_source *source;
    dr_row_cursor cursor = {0};
    dr_rows rows = {0};
    dr_element *columns;
    uint64_t hash = 0;
    if (fuzz_ok(dr_table_source(&path, 1, options, &source, &fuzz_error)) &&
        fuzz_ok(source->open(source, &cursor, &fuzz_error))) {
        if (!fast) ((dr_table *)source)->files[0].plain = (dr_plain_plan){0};
        CHECK(fuzz_ok(dr_rows_init(&rows, &source->columns, &fuzz_error)));
        dr_status st;
        for (size_t i = 0; i < MOST_ROWS && (st = source->read(source, &cursor, rows.cells, &fuzz_error)) != DR_END;
             i++) {
            if (fuzz_ok(st)) CHECK(fuzz_ok(dr_rows_add(&rows, &fuzz_error)));
        }
        CHECK(fuzz_ok(dr_rows_to_element(&rows, 1, (int64_t[]){(int64_t)rows.count}, &columns, &fuzz_error)));
        hash = fuzz_hash(columns, 0);
        dr_element_free(columns);
        dr_rows_free(&rows);
    }
    dr_csv_close(&cursor.reader);
    dr_row_source_free(source);
    return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dr_bytes input = {data, size};
    uint8_t choices = fuzz_take_byte(&input);
    dr_path path = fuzz_write("table.csv", input);
    dr_table_format format = {sizeof format, choices & SHORT_LINES ? 40 : 1 << 16, choices & KOREAN ? "CP949" : NULL,
                              .header = (choices & HEADER) % 3};
    dr_table_options options = {sizeof options, &format, .sample_rows = choices & SHORT_SAMPLE ? 2 : 0,
                                .decimal = choices & DECIMAL_COMMA ? ',' : 0,
                                .thousands = choices & THOUSANDS ? ' ' : 0};
    uint64_t fast = read_rows(path.text, &options, true);
    CHECK(read_rows(path.text, &options, false) == fast);
    setenv("DETREC_SIMD", "0", 1);
    CHECK(read_rows(path.text, &options, true) == fast);
    unsetenv("DETREC_SIMD");
    return 0;
}

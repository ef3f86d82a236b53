/* The CSV reader that finds a table's form itself. The input is a byte of choices and the file. The fast path, its
 * portable twin and the general path give the same rows. */
#include "support.h"

enum {
    HEADER = 3,
    SHORT_SAMPLE = 4,
    DECIMAL_COMMA = 8,
    THOUSANDS = 16,
    KOREAN = 32,
    SHORT_LINES = 64,
    MOST_ROWS = 10000
};

static uint64_t read_rows(const char *path, const dr_table_options *options) {
    dr_dataset *rows;
    return fuzz_ok(dr_dataset_table(&path, 1, options, &rows, &fuzz_error)) ? fuzz_drain(rows, MOST_ROWS) : 0;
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
    uint64_t fast = read_rows(path.text, &options);
    setenv("DETREC_SIMD", "0", 1);
    CHECK(read_rows(path.text, &options) == fast);
    unsetenv("DETREC_SIMD");
    /* A number among the marks for gaps switches the fast path off, and no field is as long as this one. */
    static char never[(1 << 16) + 2];
    options.na_values = (const char *[]){"NA", never[0] ? never : memset(never, '0', sizeof never - 1)};
    options.na_value_count = 1;
    fast = read_rows(path.text, &options);
    options.na_value_count = 2;
    CHECK(read_rows(path.text, &options) == fast);
    return 0;
}

/* The strict CSV reader, and text lines. The input is a byte of choices, a byte of column types, and the file. The
 * fast path, its portable twin and the general path give the same rows. */
#include "support.h"

enum { COLUMNS = 3, HEADER = 4, NO_QUOTES = 8, SEMICOLON = 16, DEFAULTS = 32, SHORT_LINES = 64, MOST_ROWS = 10000 };

static dr_element *make_defaults(uint8_t choices, uint8_t types) {
    static const dr_dtype dtypes[] = {DR_BYTES, DR_INT64, DR_FLOAT32, DR_FLOAT64, DR_INT32};
    dr_element *parts[COLUMNS + 1], *tuple;
    size_t count = (choices & COLUMNS) + 1u;
    for (size_t i = 0; i < count; i++, types /= DR_COUNT(dtypes)) {
        int64_t length = (choices & DEFAULTS) != 0;
        CHECK(
            fuzz_ok(dr_element_new_array(dtypes[types % DR_COUNT(dtypes)], 1, &length, NULL, &parts[i], &fuzz_error)));
    }
    CHECK(fuzz_ok(dr_element_new_tuple(parts, count, &tuple, &fuzz_error)));
    return tuple;
}

static uint64_t read_rows(const char *path, const dr_element *defaults, const dr_csv_options *options) {
    dr_dataset *rows;
    CHECK(fuzz_ok(dr_dataset_csv(&path, 1, defaults, options, &rows, &fuzz_error)));
    return fuzz_drain(rows, MOST_ROWS);
}

static void decode_lines(const char *path, const dr_element *defaults, const dr_csv_options *options) {
    dr_dataset *lines;
    dr_text_options text = {sizeof text, options->max_record_bytes};
    CHECK(fuzz_ok(dr_dataset_text_lines(&path, 1, &text, &lines, &fuzz_error)));
    CHECK(fuzz_ok(dr_dataset_decode_csv(&lines, defaults, options, &fuzz_error)));
    fuzz_drain(lines, MOST_ROWS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dr_bytes input = {data, size};
    uint8_t choices = fuzz_take_byte(&input);
    dr_element *defaults = make_defaults(choices, fuzz_take_byte(&input));
    dr_path path = fuzz_write("table.csv", input);
    dr_csv_options options = {sizeof options, choices & SHORT_LINES ? 40 : 1 << 16,
                              .separator = choices & SEMICOLON ? ';' : ',', .no_quotes = (choices & NO_QUOTES) != 0,
                              .header = (choices & HEADER) != 0};
    uint64_t fast = read_rows(path.text, defaults, &options);
    setenv("DETREC_SIMD", "0", 1);
    CHECK(read_rows(path.text, defaults, &options) == fast);
    unsetenv("DETREC_SIMD");
    /* A mark for gaps switches the fast path off, and no field is as long as this one. */
    static char never[(1 << 16) + 2];
    options.na_value = never[0] ? never : memset(never, '?', sizeof never - 1);
    CHECK(read_rows(path.text, defaults, &options) == fast);
    decode_lines(path.text, defaults, &options);
    dr_element_free(defaults);
    return 0;
}

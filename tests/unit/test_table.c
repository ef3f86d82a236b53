#include "support.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>

#include <detrec/detrec.h>

#include "base/random.h"
#include "table/numbers.h"

/* glibc rounds correctly, so in the C locale it is the reference. */
static void check_number(const char *text, locale_t reference) {
    double wide = strtod_l(text, NULL, reference), narrow = strtof_l(text, NULL, reference), got;
    char with_comma[128];
    snprintf(with_comma, sizeof with_comma, "%s", text);
    char *point = strchr(with_comma, '.');
    if (point) *point = ',';
    for (int way = 0; way < 4; way++) {
        bool single = way & 1, comma = way & 2;
        double wanted = single ? narrow : wide;
        assert_true(
            dr_field_real(dr_bytes_of(comma ? with_comma : text), (dr_notation){comma ? ',' : '.'}, single, &got));
        if (got != wanted || signbit(got) != signbit(wanted)) fail_msg("%s gave %a, not %a", text, got, wanted);
    }
}

static void random_digits(dr_random *random, char *to) {
    size_t count = 1 + dr_random_below(random, 30), point = dr_random_below(random, count + 2);
    size_t zeros = dr_random_below(random, 4) ? 0 : dr_random_below(random, count);
    if (dr_random_below(random, 2)) *to++ = '-';
    for (size_t i = 0; i < count; i++) {
        if (i == point) *to++ = '.';
        *to++ = (char)('0' + (i < zeros ? 0 : dr_random_below(random, 10)));
    }
    *to = 0;
    if (!dr_random_below(random, 8)) snprintf(to, 16, "e%d", (int)dr_random_below(random, 700) - 350);
}

static void check_numbers(size_t rounds) {
    locale_t reference = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    dr_random random = dr_random_make(1, 0);
    char text[128];
    for (size_t i = 0; i < rounds; i++) {
        random_digits(&random, text);
        check_number(text, reference);
        /* The hard cases lie on the midpoint between two floats or two doubles, or next to it. */
        int bits = i % 2 ? 24 : 53;
        uint64_t odd = dr_random_next(&random) >> (63 - bits) | 1 | 1ull << bits;
        long double midpoint = ldexpl((long double)odd, (int)dr_random_below(&random, 80) - 20 - bits);
        locale_t previous = uselocale(reference);
        snprintf(text, sizeof text, "%.*Lg", 15 + (int)dr_random_below(&random, 7), midpoint);
        uselocale(previous);
        check_number(text, reference);
    }
    freelocale(reference);
}

static void numbers_round_correctly(void **state) {
    (void)state;
    check_numbers(200000);
}

/* Few machines have a locale with a decimal comma, so the test compiles one. */
static void numbers_ignore_the_locale(void **state) {
    (void)state;
    dr_path source =
        scratch_text("comma.def", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
    dr_buf map = {0};
    dr_buf_puts(&map, "<code_set_name> ANSI_X3.4-1968\n<escape_char> /\nCHARMAP\n");
    for (int c = 0; c < 128; c++) dr_buf_printf(&map, "<U%04X> /x%02x\n", c, c);
    dr_buf_puts(&map, "END CHARMAP\n");
    dr_path command =
        dr_path_format("localedef -c -f '%s' -i '%s' '%s' 2>/dev/null",
                       scratch_text("ascii.map", dr_buf_text(&map)).text, source.text, scratch("comma").text);
    dr_buf_free(&map);
    assert_int_not_equal(system(command.text), -1); /* It warns of the categories that are left out. */
    setenv("LOCPATH", dr_path_parent(source.text).text, 1);
    bool found = setlocale(LC_NUMERIC, "comma") != NULL;
    unsetenv("LOCPATH");
    if (!found) {
        print_message("localedef could not make a locale with a decimal comma\n");
        skip();
    }
    assert_true(strtod("1,5", NULL) == 1.5);
    check_numbers(20000);
    setlocale(LC_NUMERIC, "C");
}

static void only_whole_fields_are_numbers(void **state) {
    (void)state;
    const char *const bad[] = {"-",     ".",    "-.",     " ",    "1f",    "1 2",      "1e",    "--1",
                               "1.2.3", "0x10", "nan(1)", "1,23", "0,123", "1234,567", "1,2345"};
    double real;
    int64_t integer;
    for (size_t i = 0; i < DR_COUNT(bad); i++) {
        assert_false(dr_field_real(dr_bytes_of(bad[i]), (dr_notation){'.', ','}, false, &real));
        assert_false(dr_field_int(dr_bytes_of(bad[i]), (dr_notation){'.', ','}, &integer));
    }
    assert_true(dr_field_int(dr_bytes_of(" -9,223,372,036,854,775,808 "), (dr_notation){'.', ','}, &integer));
    assert_true(integer == INT64_MIN);
    assert_false(dr_field_int(dr_bytes_of("9223372036854775808"), DR_POINT_NOTATION, &integer));
}

static void a_split_is_the_same_in_any_memory(void **state) {
    (void)state;
    dr_buf text = {0}, results[2] = {{0}};
    dr_buf_puts(&text, "id,note\n");
    for (int i = 0; i < 1500; i++) dr_buf_printf(&text, "%d,\"a\n%*d\"\n", i, i == 7 ? 70000 : 1, i);
    dr_path table = scratch_text("table.csv", dr_buf_text(&text));
    for (size_t i = 0; i < 2; i++) {
        dr_split_options options = {sizeof options, NULL, (const char *[]){"all"},
                                    (double[]){1},  1,    .memory_bytes = i * 500};
        dr_path folder = scratch(i ? "tight" : "roomy");
        assert_ok(dr_table_split(table.text, folder.text, &options, DR_STYLE_TEXT, NULL, &err));
        assert_ok(dr_file_load(dr_path_join(folder.text, "all/part-00000.csv").text, 1 << 20, &results[i], &err));
    }
    assert_int_equal(results[0].size, text.size);
    assert_true(dr_bytes_equal(dr_buf_bytes(&results[0]), dr_buf_bytes(&results[1])));
    dr_buf_free(&text);
    dr_buf_free(&results[0]);
    dr_buf_free(&results[1]);
}

static void a_table_is_encoded_through_the_public_api(void **state) {
    (void)state;
    dr_path table = scratch_text("towns.csv", "town;size;note;price\nb;1,5;x y;10\na;3,5;y;20\n");
    dr_path saved =
        scratch_text("encoder.json",
                     "{\"format\": \"detrec.encoder\", \"version\": 1, \"encoder\": {\"kind\": \"Columns\", \"label\": "
                     "\"price\", \"columns\": {\"size\": {\"kind\": \"Normalization\"}, \"town\": {\"kind\": "
                     "\"StringLookup\"}, \"note\": {\"kind\": \"TextVectorization\", \"output_mode\": \"count\"}}}}");
    dr_dataset *rows;
    dr_encoder *fresh, *adapted;
    dr_iterator *iterator;
    dr_element *pair;
    assert_ok(dr_dataset_table((const char *[]){table.text}, 1, NULL, &rows, &err));
    assert_ok(dr_encoder_load(saved.text, &fresh, &err));
    assert_fails(dr_dataset_encode(&rows, fresh, 0, &err), DR_ERR_ARGUMENT, "adapt");
    assert_ok(dr_encoder_adapt(fresh, rows, NULL, &adapted, &err));
    assert_ok(dr_dataset_batch(&rows, 2, false, &err));
    assert_ok(dr_dataset_encode(&rows, adapted, 2, &err));
    dr_encoder_free(fresh);
    dr_encoder_free(adapted);
    assert_ok(dr_iterator_open(rows, NULL, &iterator, &err));
    assert_ok(dr_iterator_next(iterator, &pair, &err));
    const float features[] = {-1, 1, 0, 1, 1, 1, 2, 0, 1, 0}, labels[] = {10, 20};
    assert_int_equal(dr_element_array(dr_element_part(pair, 0))->count, DR_COUNT(features));
    assert_memory_equal(dr_element_array(dr_element_part(pair, 0))->data, features, sizeof features);
    assert_memory_equal(dr_element_array(dr_element_part(pair, 1))->data, labels, sizeof labels);
    dr_element_free(pair);
    dr_iterator_free(iterator);
    dr_dataset_free(rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_round_correctly),
        cmocka_unit_test(numbers_ignore_the_locale),
        cmocka_unit_test(only_whole_fields_are_numbers),
        cmocka_unit_test(a_split_is_the_same_in_any_memory),
        cmocka_unit_test(a_table_is_encoded_through_the_public_api),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

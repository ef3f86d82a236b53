#include "support.h"

#include <stdio.h>

#include "base/random.h"
#include "text/json_read.h"
#include "text/json_write.h"
#include "text/number.h"
#include "text/yaml_read.h"

static dr_arena arena;
static dr_buf text;

static int free_memory(void **state) {
    (void)state;
    dr_arena_free(&arena);
    dr_buf_free(&text);
    return 0;
}

static void decimals_round_as_strtod_does(void **state) {
    (void)state;
    dr_random random = dr_random_make(4, 0);
    for (int round = 0; round < 20000; round++) {
        char number[64];
        double value;
        snprintf(number, sizeof number, round % 9 ? "%.*f" : "%.*e", round % 18,
                 dr_random_between(&random, -2000, 2000));
        assert_true(dr_parse_finite(number, &value) && value == strtod(number, NULL));
    }
    const char *const refused[] = {"", "-", ".", "nan", "inf", "1e999", "0x10", "1,5", "1.2.3", "1f", " 1"};
    for (size_t i = 0; i < DR_COUNT(refused); i++) assert_false(dr_parse_finite(refused[i], &(double){0}));
}

static void integers_stop_at_their_range(void **state) {
    (void)state;
    int64_t value;
    assert_true(dr_parse_int("-9223372036854775808", &value) && value == INT64_MIN);
    assert_false(dr_parse_int("9223372036854775808", &value));
    assert_false(dr_parse_int("1.0", &value));
}

static void the_random_sequence_never_changes(void **state) {
    (void)state;
    dr_random random = {1234567};
    assert_true(dr_random_next(&random) == 6457827717110365317u); /* SplitMix64's published first value. */
}

static void hostile_text_stays_text(void **state) {
    (void)state;
    const char *hostile = "a\"b\\\n\x1b[2J 차";
    dr_value *value;
    dr_buf_clear(&text);
    dr_json_text(&(dr_json){&text}, NULL, hostile);
    assert_ok(dr_json_parse(dr_buf_bytes(&text), "json", &arena, &value, &err));
    assert_string_equal(value->text, hostile);
    assert_ok(dr_yaml_parse(dr_buf_bytes(&text), "yaml", &DR_DEFAULT_LIMITS, &arena, &value, &err));
    assert_string_equal(value->text, hostile);
    dr_error_set(&err, DR_ERR_DATA, "%s\xff", hostile);
    assert_string_equal(err.message, "a\"b\\\\x0a\\x1b[2J 차\\xff");
}

static void yaml_aliases_and_merges_expand(void **state) {
    (void)state;
    dr_value *top;
    assert_ok(dr_yaml_parse(dr_bytes_of("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}\nc: ~\nd: 'null'"), "t",
                            &DR_DEFAULT_LIMITS, &arena, &top, &err));
    assert_string_equal(dr_value_get(dr_value_get(top, "b"), "x")->text, "1");
    assert_string_equal(dr_value_get(dr_value_get(top, "b"), "y")->text, "3");
    assert_null(dr_value_get(top, "c"));
    assert_string_equal(dr_value_get(top, "d")->text, "null");
    assert_fails(dr_yaml_parse(dr_bytes_of("a: 1\nb: 2\na: 3"), "t", &DR_DEFAULT_LIMITS, &arena, &top, &err),
                 DR_ERR_DATA, "t:3: this key is given twice");
}

static void bombs_are_refused(void **state) {
    (void)state;
    dr_value *top;
    dr_buf_clear(&text);
    dr_buf_puts(&text, "k0: &k0 [x, x]\n");
    for (int i = 1; i < 60; i++) dr_buf_printf(&text, "k%d: &k%d [*k%d, *k%d]\n", i, i, i - 1, i - 1);
    assert_fails(dr_yaml_parse(dr_buf_bytes(&text), "t", &DR_DEFAULT_LIMITS, &arena, &top, &err), DR_ERR_DATA,
                 "aliases expand too far");
    memset(dr_buf_reset(&text, 5000), '[', 5000);
    assert_fails(dr_yaml_parse(dr_buf_bytes(&text), "t", &DR_DEFAULT_LIMITS, &arena, &top, &err), DR_ERR_DATA,
                 "nested deeper");
    assert_fails(dr_json_parse(dr_buf_bytes(&text), "t", &arena, &top, &err), DR_ERR_DATA, "nested deeper");
}

static void paths_between_folders(void **state) {
    (void)state;
    dr_path file = scratch_text("a/b/c.txt", "");
    scratch_text("a/bb/d.txt", "");
    assert_string_equal(dr_path_from(scratch("a").text, file.text).text, "b/c.txt");
    assert_string_equal(dr_path_from(scratch("a/bb").text, file.text).text, "../b/c.txt");
    assert_string_equal(dr_path_from(scratch("a/b").text, scratch("a/bb/no/such").text).text, "../bb/no/such");
    assert_string_equal(dr_path_from(scratch("a/b").text, scratch("a/bb/../b").text).text, ".");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decimals_round_as_strtod_does),
        cmocka_unit_test(integers_stop_at_their_range),
        cmocka_unit_test(the_random_sequence_never_changes),
        cmocka_unit_test(hostile_text_stays_text),
        cmocka_unit_test(yaml_aliases_and_merges_expand),
        cmocka_unit_test(bombs_are_refused),
        cmocka_unit_test(paths_between_folders),
    };
    return cmocka_run_group_tests(tests, NULL, free_memory);
}

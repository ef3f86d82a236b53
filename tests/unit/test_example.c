#include "support.h"

#include <detrec/example.h>

#include "base/random.h"

static dr_example *example;
static dr_buf message;

static int make_example(void **state) {
    (void)state;
    return (int)dr_example_new(&example, &err);
}

static int free_example(void **state) {
    (void)state;
    dr_example_free(example);
    dr_buf_free(&message);
    return 0;
}

static dr_bytes encode(const dr_feature *features, size_t count) {
    dr_example_encode(features, count, dr_buf_reset(&message, dr_example_size(features, count)));
    return dr_buf_bytes(&message);
}

static void writes_the_usual_form(void **state) {
    (void)state;
    dr_buf wanted = {0};
    dr_feature feature = {dr_bytes_of("a"), DR_FEATURE_INT64, 1, (int64_t[]){1}};
    assert_true(dr_bytes_equal(encode(&feature, 1), from_hex("0a0c 0a0a 0a0161 1205 1a03 0a0101", &wanted)));
    feature.count = 0;
    assert_true(dr_bytes_equal(encode(&feature, 1), from_hex("0a09 0a07 0a0161 1202 1a00", &wanted)));
    dr_buf_free(&wanted);
}

static void random_features_come_back(void **state) {
    (void)state;
    dr_random random = dr_random_make(2, 0);
    for (int round = 0; round < 300; round++) {
        int64_t ints[200];
        float floats[200];
        dr_bytes strings[200];
        for (size_t i = 0; i < 200; i++) {
            ints[i] = (int64_t)dr_random_next(&random) >> dr_random_below(&random, 64);
            floats[i] = (float)dr_random_between(&random, -9, 9);
            strings[i] = (dr_bytes){(const uint8_t *)ints, dr_random_below(&random, 300)};
        }
        const dr_feature written[] = {{dr_bytes_of("floats"), DR_FEATURE_FLOAT, dr_random_below(&random, 200), floats},
                                      {dr_bytes_of("ints"), DR_FEATURE_INT64, dr_random_below(&random, 200), ints},
                                      {dr_bytes_of(""), DR_FEATURE_NONE},
                                      {dr_bytes_of("이름"), DR_FEATURE_BYTES, dr_random_below(&random, 200), strings}};
        assert_ok(dr_example_parse(example, encode(written, 4), &err));
        const dr_feature *read[] = {dr_example_find(example, "floats"), dr_example_find(example, "ints"),
                                    dr_example_find(example, ""), dr_example_find(example, "이름")};
        for (size_t i = 0; i < 4; i++)
            assert_true(read[i]->kind == written[i].kind && read[i]->count == written[i].count);
        assert_memory_equal(read[0]->values, floats, read[0]->count * sizeof(float));
        assert_memory_equal(read[1]->values, ints, read[1]->count * sizeof(int64_t));
        for (size_t i = 0; i < read[3]->count; i++)
            assert_true(dr_bytes_equal(((const dr_bytes *)read[3]->values)[i], strings[i]));
        assert_null(dr_example_find(example, "int"));
    }
}

static void every_legal_spelling_gives_all_values(void **state) {
    (void)state;
    static const char *const spellings[] = {
        "0a0d 0a0b 0a016b 1206 1a04 0807 0809",                                  /* Unpacked. */
        "0a0e 0a0c 0a016b 1207 1a05 0a0107 0809",                                /* Packed, then unpacked. */
        "0a11 0a0f 0a016b 120a 1a03 0a0107 1a03 0a0109",                         /* One kind twice. */
        "0a0d 0a0b 1206 1a04 0a020709 0a016b",                                   /* The key last. */
        "0a0c 0a0a 0a016b 1205 1a03 0a0101 0a0d 0a0b 0a016b 1206 1a04 0a020709", /* A later entry. */
        "4b 0801 4c 0a0f 0a0d 0a016b 1208 5001 1a04 0a020709",                   /* Unknown fields. */
    };
    for (size_t i = 0; i < DR_COUNT(spellings); i++) {
        size_t count;
        assert_ok(dr_example_parse(example, from_hex(spellings[i], &message), &err));
        const dr_feature *feature = dr_example_features(example, &count);
        assert_true(count == 1 && feature == dr_example_find(example, "k") && feature->count == 2);
        assert_memory_equal(feature->values, ((int64_t[]){7, 9}), 16);
    }
}

static void feature_lists_keep_their_steps(void **state) {
    (void)state;
    assert_ok(dr_example_parse(example, from_hex("1210 0a0e 0a0173 1209 0a00 0a05 1a03 0a0104", &message), &err));
    const dr_feature_list *list = dr_example_find_list(example, "s");
    assert_true(list->count == 2 && list->steps[0].kind == DR_FEATURE_NONE && list->steps[1].count == 1);
    assert_int_equal(*(const int64_t *)list->steps[1].values, 4);
}

static void every_cut_message_is_refused(void **state) {
    (void)state;
    dr_feature feature = {dr_bytes_of("a"), DR_FEATURE_FLOAT, 3, (float[]){1, 2, 3}};
    for (dr_bytes cut = encode(&feature, 1); --cut.size > 0;)
        assert_fails(dr_example_parse(example, cut, &err), DR_ERR_DATA, "malformed protobuf");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_the_usual_form),
        cmocka_unit_test(random_features_come_back),
        cmocka_unit_test(every_legal_spelling_gives_all_values),
        cmocka_unit_test(feature_lists_keep_their_steps),
        cmocka_unit_test(every_cut_message_is_refused),
    };
    return cmocka_run_group_tests(tests, make_example, free_example);
}

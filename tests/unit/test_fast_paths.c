/* Each quick way of the reading path against the plain one. */
#include "support.h"

#include "base/copy.h"
#include "base/philox.h"
#include "base/random.h"
#include "image/to_float.h"
#include "record/example_pick.h"
#include "record/framing.h"
#include "store/schema.h"
#include "tensor/dtype.h"
#include "tensor/pool.h"

enum { LONGEST = 20000 };

static const uint8_t *noise(void) {
    static uint8_t bytes[LONGEST + 64];
    dr_random random = dr_random_make(1, 0);
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (uint8_t)dr_random_next(&random);
    return bytes;
}

static void floats_are_detlecs_on_every_path(void **state) {
    (void)state;
    const uint8_t *in = noise();
    static float wanted[LONGEST], got[LONGEST + 32];
    const dr_to_float_fn paths[] = {dr_to_float_select((dr_cpu_features){0}, false),
                                    dr_to_float_select(dr_cpu_detect(), false),
                                    dr_to_float_select(dr_cpu_detect(), true)};
    for (int is_signed = 0; is_signed < 2; is_signed++) {
        for (size_t i = 0; i < LONGEST; i++) {
            float unit = (float)in[i] * 0x1.010102p-8f;
            wanted[i] = is_signed ? unit * 2 - 1 : unit;
        }
        for (size_t path = 0; path < DR_COUNT(paths); path++)
            for (size_t count = 0; count < LONGEST; count += count < 80 ? 1 : 4999) {
                float *out = got + count % 17;
                out[count] = 7;
                dr_sample_scale scale = dr_plain_scale(is_signed);
                paths[path](in, count, &scale, out);
                assert_memory_equal(out, wanted, count * sizeof *out);
                assert_true(out[count] == 7);
            }
    }
}

static void streaming_copies_and_short_checksums_agree(void **state) {
    (void)state;
    const uint8_t *in = noise();
    static uint8_t copied[LONGEST + 128];
    for (size_t size = 0; size < LONGEST; size += size < 300 ? 1 : 331) {
        uint8_t *out = copied + size % 67;
        memset(copied, 0, sizeof copied);
        dr_copy_out_select(dr_cpu_detect())(out, in + size % 13, size);
        assert_memory_equal(out, in + size % 13, size);
        assert_int_equal(out[size], 0);
        assert_int_equal(dr_crc32c_select(dr_cpu_detect())(5, out, size),
                         dr_crc32c_select((dr_cpu_features){0})(5, out, size));
    }
}

static void assert_same_feature(const dr_feature *picked, const dr_feature *parsed) {
    assert_int_equal(picked->kind, parsed ? parsed->kind : DR_FEATURE_NONE);
    assert_int_equal(picked->count, parsed ? parsed->count : 0);
    if (parsed && parsed->count)
        assert_memory_equal(picked->values, parsed->values,
                            parsed->count * dr_dtype_size(dr_feature_kind_dtype(parsed->kind)));
}

static void picking_finds_what_parsing_does(void **state) {
    (void)state;
    const char *const names[] = {"a", "a_longer_name", "c", "b"};
    const dr_feature written[] = {
        {dr_bytes_of("a"), DR_FEATURE_INT64, 3, (int64_t[]){1, -1, 300}},
        {dr_bytes_of("a_longer_name"), DR_FEATURE_FLOAT, 2, (float[]){1, 2}},
        {dr_bytes_of("c"), DR_FEATURE_BYTES, 2, (dr_bytes[]){dr_bytes_of("xy"), dr_bytes_of("")}},
        {dr_bytes_of("e"), DR_FEATURE_INT64, 1, (int64_t[]){1 << 20}},
    };
    dr_feature asked[DR_COUNT(names)];
    dr_names numbers = {0};
    for (size_t i = 0; i < DR_COUNT(names); i++) {
        asked[i].name = dr_bytes_of(names[i]);
        assert_ok(dr_names_add_bytes(&numbers, asked[i].name, 0, &(uint32_t){0}, &err));
    }
    dr_picker picker = {.features = asked, .count = DR_COUNT(asked), .numbers = &numbers};
    dr_example *example;
    assert_ok(dr_example_new(&example, &err));
    dr_random random = dr_random_make(2, 0);
    size_t size = dr_example_size(written, DR_COUNT(written)), picked = 0;
    uint8_t *payload = malloc(size);
    for (int round = 0; round < 50000; round++) {
        dr_example_encode(written, DR_COUNT(written), payload);
        for (int flips = round % 3; flips > 0; flips--)
            payload[dr_random_below(&random, size)] ^= (uint8_t)(1 << dr_random_below(&random, 8));
        if (!dr_example_pick(&picker, (dr_bytes){payload, size})) continue;
        picked++;
        assert_ok(dr_example_parse(example, (dr_bytes){payload, size}, &err));
        for (size_t i = 0; i < DR_COUNT(names); i++) assert_same_feature(&asked[i], dr_example_find(example, names[i]));
    }
    assert_in_range(picked, 20000, 40000);
    free(payload);
    dr_buf_free(&picker.values);
    dr_names_free(&numbers);
    dr_example_free(example);
}

static void philox_gives_tensorflows_words(void **state) {
    (void)state;
    dr_philox zero = {0}, jumped = {87654321, 42, .position = 2};
    assert_int_equal(dr_philox_next(&zero), 0x6627e8d5u);
    assert_int_equal(dr_philox_next(&zero), 0xe169c58du);
    assert_int_equal(dr_philox_next(&jumped), 929418493u);
    assert_int_equal(dr_philox_next(&jumped), 249609589u);
}

static void a_pool_reuses_only_what_came_back(void **state) {
    (void)state;
    dr_pool *pool = dr_pool_new(NULL);
    char *first = dr_pool_take(pool, 100000), *second = dr_pool_take(pool, 100000);
    assert_ptr_not_equal(first, second);
    first[0] = 'x';
    dr_pool_give(first);
    char *third = dr_pool_take(pool, 90000);
    assert_int_equal(third[0], 'x');
    dr_pool_close(pool);
    second[99999] = third[0];
    dr_pool_give(second);
    dr_pool_give(third);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_are_detlecs_on_every_path),
        cmocka_unit_test(streaming_copies_and_short_checksums_agree),
        cmocka_unit_test(picking_finds_what_parsing_does),
        cmocka_unit_test(philox_gives_tensorflows_words),
        cmocka_unit_test(a_pool_reuses_only_what_came_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

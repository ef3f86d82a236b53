#include "support.h"

#include "base/random.h"
#include "image/channels.h"
#include "image/resize.h"

typedef dr_status (*resize_fn)(dr_image, dr_image, dr_cpu_features, dr_buf *, dr_error *);

static dr_buf source_memory, first_memory, second_memory, scratch_memory;

static int free_memory(void **state) {
    (void)state;
    dr_buf_free(&source_memory), dr_buf_free(&first_memory), dr_buf_free(&second_memory), dr_buf_free(&scratch_memory);
    return 0;
}

/* Each result is drawn inside a frame of noise, which must come through untouched on both paths. */
static void simd_equals_its_portable_twin(void **state) {
    (void)state;
    dr_random random = dr_random_make(3, 0);
    for (uint64_t round = 0; round < 600; round++) {
        dr_rect inner = {1, round % 5, 1 + dr_random_below(&random, 40), 1 + dr_random_below(&random, 70)};
        size_t factor = 1 + round % 4;
        dr_image source = round % 3 ? noise_image(&source_memory, 1 + dr_random_below(&random, 90),
                                                  1 + dr_random_below(&random, 150), round)
                                    : noise_image(&source_memory, inner.height * factor, inner.width * factor, round);
        resize_fn resize = round / 12 % 2 ? dr_resize_area : dr_resize_linear;
        dr_image first = noise_image(&first_memory, inner.height + 2, inner.width + 12, 7);
        dr_image second = noise_image(&second_memory, first.height, first.width, 7);
        assert_ok(resize(source, dr_image_part(first, inner), dr_cpu_detect(), &scratch_memory, &err));
        assert_ok(resize(source, dr_image_part(second, inner), (dr_cpu_features){0}, &scratch_memory, &err));
        assert_same_image(first, second);
        dr_image_swap_red_blue(dr_image_part(first, inner), dr_cpu_detect());
        dr_image_swap_red_blue(dr_image_part(second, inner), (dr_cpu_features){0});
        assert_same_image(first, second);
    }
}

static void check_row(resize_fn resize, const uint8_t *from, size_t from_width, const uint8_t *wanted, size_t width) {
    dr_image source = noise_image(&source_memory, 1, from_width, 0), result = noise_image(&first_memory, 1, width, 0);
    for (size_t i = 0; i < from_width * 3; i++) source.pixels[i] = from[i / 3];
    assert_ok(resize(source, result, dr_cpu_detect(), &scratch_memory, &err));
    for (size_t i = 0; i < width * 3; i++) assert_int_equal(result.pixels[i], wanted[i / 3]);
}

static void rows_worked_out_on_paper(void **state) {
    (void)state;
    check_row(dr_resize_linear, (uint8_t[]){0, 100}, 2, (uint8_t[]){0, 25, 75, 100}, 4);
    check_row(dr_resize_linear, (uint8_t[]){0, 90, 0, 30, 60, 30}, 6, (uint8_t[]){90, 60}, 2);
    check_row(dr_resize_area, (uint8_t[]){0, 90, 0, 30, 60, 30}, 6, (uint8_t[]){30, 40}, 2);
    check_row(dr_resize_area, (uint8_t[]){30, 90, 240}, 3, (uint8_t[]){50, 190}, 2);
    check_row(dr_resize_area, (uint8_t[]){0, 100}, 2, (uint8_t[]){0, 50, 100}, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(simd_equals_its_portable_twin),
        cmocka_unit_test(rows_worked_out_on_paper),
    };
    return cmocka_run_group_tests(tests, NULL, free_memory);
}

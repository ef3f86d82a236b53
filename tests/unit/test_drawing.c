/* The kernels that recipes draw with: each against its portable twin, and against plain arithmetic. */
#include "support.h"

#include <math.h>

#include "base/random.h"
#include "image/channels.h"
#include "image/colour.h"
#include "image/hsv.h"
#include "image/resize.h"
#include "image/to_float.h"
#include "image/warp.h"

enum { CASES = 300, LONGEST = 150 };

typedef void (*drawing)(dr_image from, dr_image to, dr_random *random, dr_cpu_features cpu);

static void assert_path_agrees(drawing draw, dr_cpu_features cpu) {
    dr_buf source = {0}, outputs[2] = {0};
    if (cpu.avx512 ? !dr_cpu_detect().avx512 : !dr_cpu_detect().avx2) {
        print_message("this CPU has no %s, so there is no second path to compare\n", cpu.avx512 ? "AVX-512" : "AVX2");
        skip();
    }
    for (uint64_t seed = 0; seed < CASES; seed++) {
        dr_image drawn[2];
        for (size_t path = 0; path < 2; path++) {
            dr_random random = dr_random_make(seed, 0);
            size_t sides[4];
            for (size_t i = 0; i < 4; i++) sides[i] = 1 + dr_random_below(&random, seed % 3 ? LONGEST : 10);
            drawn[path] = noise_image(&outputs[path], sides[2], sides[3], seed + 1);
            draw(noise_image(&source, sides[0], sides[1], seed), drawn[path], &random,
                 path ? cpu : (dr_cpu_features){0});
        }
        assert_same_image(drawn[0], drawn[1]);
    }
    dr_buf_free(&source);
    dr_buf_free(&outputs[0]);
    dr_buf_free(&outputs[1]);
}

static void assert_twins_agree(drawing draw) { assert_path_agrees(draw, (dr_cpu_features){.avx2 = true}); }

static dr_matrix any_matrix(dr_random *random) {
    dr_matrix matrix = dr_matrix_shift(dr_random_between(random, -20, 60), dr_random_between(random, -20, 60));
    for (size_t i = 0; i < 4; i++) matrix.rows[i / 2][i % 2] = dr_random_between(random, -1.5, 1.5);
    for (size_t i = 0; i < 2; i++) matrix.rows[2][i] = dr_random_between(random, -0.005, 0.005);
    return matrix;
}

static dr_area whole_of(dr_image image) {
    return (dr_area){.bottom = (double)image.height, .right = (double)image.width};
}

static void warp(dr_image from, dr_image to, dr_random *random, dr_cpu_features cpu) {
    dr_matrix back = any_matrix(random);
    dr_image_warp(from, whole_of(from), &back, to, cpu);
}

static void resample(dr_image from, dr_image to, dr_random *random, dr_cpu_features cpu) {
    dr_buf scratch = {0};
    dr_axes axes = {.down = {dr_random_between(random, -2, 40), dr_random_between(random, -4, 4)},
                    .across = {dr_random_between(random, -2, 40), dr_random_between(random, -4, 4)}};
    assert_ok((dr_random_chance(random, 0.5) ? dr_resample_linear : dr_resample_antialias)(from, to, axes, cpu,
                                                                                           &scratch, &err));
    dr_buf_free(&scratch);
}

static dr_colour_mix any_mix(dr_random *random) {
    dr_colour_mix mix;
    for (size_t i = 0; i < 12; i++)
        mix.rows[i / 4][i % 4] = (float)dr_random_between(random, -1, i % 4 == 3 ? 100 : 1.5);
    return mix;
}

static void mix_and_blend(dr_image from, dr_image to, dr_random *random, dr_cpu_features cpu) {
    dr_rect common = {.height = DR_MIN(from.height, to.height), .width = DR_MIN(from.width, to.width)};
    dr_colour_mix mix = any_mix(random);
    dr_image_mix_colours(to, &mix, cpu);
    dr_image_blend(dr_image_part(to, common), dr_image_part(from, common), dr_random_between(random, 0, 1), cpu);
}

static void split(dr_image from, dr_image to, dr_random *random, dr_cpu_features cpu) {
    (void)random;
    dr_to_planes(from.pixels, DR_MIN(from.height * from.width, to.height * to.width), 3, to.pixels,
                 to.height * to.width, cpu);
}

static void change_hsv(dr_image from, dr_image to, dr_random *random, dr_cpu_features cpu) {
    (void)from;
    dr_hsv_change change = {.hue = (float)dr_random_between(random, -1, 1)};
    change.saturation = (float)dr_random_between(random, 0, 2);
    change.value = (float)dr_random_between(random, 0, 2);
    /* As one long row, and then without each row's first column, which must stay. */
    dr_image_change_hsv((dr_image){.pixels = to.pixels, .height = 1, .width = to.height * to.width}, change, cpu);
    dr_image_change_hsv(dr_image_part(to, (dr_rect){.left = 1, .height = to.height, .width = to.width - 1}), change,
                        cpu);
}

static void hsv_changes_agree(void **state) {
    (void)state;
    assert_twins_agree(change_hsv);
}
static void wide_hsv_changes_agree(void **state) {
    (void)state;
    assert_path_agrees(change_hsv, (dr_cpu_features){.avx2 = true, .avx512 = true});
}
static void warps_agree(void **state) {
    (void)state;
    assert_twins_agree(warp);
}
static void resamplings_agree(void **state) {
    (void)state;
    assert_twins_agree(resample);
}
static void mixes_and_blends_agree(void **state) {
    (void)state;
    assert_twins_agree(mix_and_blend);
}
static void planes_agree(void **state) {
    (void)state;
    assert_twins_agree(split);
}

static double bilinear(dr_image image, dr_point at, size_t channel) {
    double x = fmin(fmax(at.x - 0.5, 0), (double)image.width - 1),
           y = fmin(fmax(at.y - 0.5, 0), (double)image.height - 1), sum = 0;
    for (size_t row = (size_t)y; row < DR_MIN((size_t)y + 2, image.height); row++)
        for (size_t column = (size_t)x; column < DR_MIN((size_t)x + 2, image.width); column++)
            sum += dr_image_row(image, row)[3 * column + channel] * (1 - fabs(y - (double)row)) *
                   (1 - fabs(x - (double)column));
    return sum;
}

static void a_warp_is_bilinear_and_leaves_the_rest(void **state) {
    (void)state;
    dr_buf memory[3] = {0};
    dr_image from = noise_image(&memory[0], 50, 70, 1), before = noise_image(&memory[1], 60, 90, 2);
    size_t inside_count = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        dr_random random = dr_random_make(seed, 1);
        dr_matrix back = any_matrix(&random);
        dr_image to = noise_image(&memory[2], before.height, before.width, 2);
        dr_image_warp(from, whole_of(from), &back, to, dr_cpu_detect());
        for (size_t y = 0; y < to.height; y++)
            for (size_t i = 0; i < to.width * 3; i++) {
                size_t x = i / 3;
                dr_point at = dr_matrix_move(&back, (dr_point){(double)x + 0.5, (double)y + 0.5});
                bool is_inside = at.x >= 0 && at.y >= 0 && at.x <= (double)from.width && at.y <= (double)from.height;
                double wanted = is_inside ? bilinear(from, at, i % 3) : dr_image_row(before, y)[i];
                assert_true(fabs(dr_image_row(to, y)[i] - wanted) <= (is_inside ? 4.5 : 0));
                inside_count += is_inside;
            }
    }
    assert_true(inside_count > 10000);
    for (size_t i = 0; i < DR_COUNT(memory); i++) dr_buf_free(&memory[i]);
}

static void each_channel_has_its_own_scale_on_every_path(void **state) {
    (void)state;
    const dr_sample_scale scale = {.step = {0.5f, 2, 3}, .shift = {1, 10, 100}};
    dr_buf memory = {0};
    const uint8_t *in = noise_image(&memory, 1, LONGEST, 3).pixels;
    float out[3 * LONGEST + 16];
    for (size_t path = 0; path < 3; path++)
        for (size_t count = 0; count <= 3 * LONGEST; count++) {
            float *start = out + count % 16;
            dr_to_float_select(path ? dr_cpu_detect() : (dr_cpu_features){0}, path == 2)(in, count, &scale, start);
            for (size_t i = 0; i < count; i++) assert_true(start[i] == in[i] * scale.step[i % 3] - scale.shift[i % 3]);
        }
    dr_buf_free(&memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hsv_changes_agree),
        cmocka_unit_test(wide_hsv_changes_agree),
        cmocka_unit_test(warps_agree),
        cmocka_unit_test(resamplings_agree),
        cmocka_unit_test(mixes_and_blends_agree),
        cmocka_unit_test(planes_agree),
        cmocka_unit_test(a_warp_is_bilinear_and_leaves_the_rest),
        cmocka_unit_test(each_channel_has_its_own_scale_on_every_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support.h"

#include <png.h>

#include "base/limits.h"
#include "base/random.h"
#include "base/words.h"
#include "image/png.h"

static dr_decoder decoder;
static dr_buf file;

static int free_memory(void **state) {
    (void)state;
    dr_decoder_free(&decoder);
    dr_buf_free(&file);
    return 0;
}

static dr_status decode(dr_bytes bytes, dr_image *out) {
    dr_image_header header;
    DR_TRY(dr_image_read_header(bytes, DR_DEFAULT_LIMITS.image_pixels, &header, &err));
    return dr_image_decode(&decoder, bytes, &header, out, &err);
}

static void append(png_structp png, png_bytep data, size_t size) { dr_buf_append(png_get_io_ptr(png), data, size); }

static dr_bytes encode_with_filters(dr_image image, int filters) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    dr_buf_clear(&file);
    png_set_write_fn(png, &file, append, NULL);
    png_set_compression_buffer_size(png, 300); /* Many IDAT chunks. */
    png_set_IHDR(png, info, (uint32_t)image.width, (uint32_t)image.height, 8, PNG_COLOR_TYPE_RGB, 0, 0, 0);
    png_set_filter(png, 0, filters);
    png_write_info(png, info);
    for (size_t y = 0; y < image.height; y++) png_write_row(png, dr_image_row(image, y));
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    return dr_buf_bytes(&file);
}

static void fast_path_undoes_every_filter_with_and_without_simd(void **state) {
    (void)state;
    const int filters[] = {PNG_FILTER_NONE, PNG_FILTER_SUB,   PNG_FILTER_UP,
                           PNG_FILTER_AVG,  PNG_FILTER_PAETH, PNG_ALL_FILTERS};
    dr_buf memory = {0};
    for (size_t width = 1; width <= 70; width++) {
        dr_image original = noise_image(&memory, 9, width, width), decoded;
        /* Few distinct values make the ties in Paeth's rule common. */
        for (size_t i = 0; width % 2 && i < memory.size; i++) memory.data[i] &= 0x83;
        for (size_t i = 0; i < 2 * DR_COUNT(filters); i++) {
            dr_bytes bytes = encode_with_filters(original, filters[i / 2]);
            decoder.cpu = i % 2 ? dr_cpu_detect() : (dr_cpu_features){0};
            assert_ok(dr_decoder_borrow(&decoder, 1, &err));
            assert_true(dr_png_decode_fast(&decoder, bytes, &(dr_image_header){&dr_png_codec, 9, width, 1}, &decoded));
            assert_same_image(decoded, original);
        }
    }
    dr_buf_free(&memory);
}

static void every_cut_and_every_flipped_bit_is_refused(void **state) {
    (void)state;
    dr_buf memory = {0};
    dr_image decoded;
    dr_bytes whole = encode_with_filters(noise_image(&memory, 12, 12, 1), PNG_ALL_FILTERS);
    for (size_t size = 0; size < whole.size; size++)
        assert_fails(decode((dr_bytes){whole.data, size}, &decoded), DR_ERR_DATA, "");
    for (size_t bit = 0; bit < whole.size * 8; bit++) {
        file.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        assert_fails(decode(whole, &decoded), DR_ERR_DATA, "");
        file.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    dr_buf_puts(&file, "bytes after the end");
    assert_ok(decode(dr_buf_bytes(&file), &decoded));
    dr_buf_free(&memory);
}

static void an_image_over_the_limit_is_refused_from_its_header(void **state) {
    (void)state;
    dr_buf memory = {0};
    dr_image_header header;
    dr_bytes bytes = encode_with_filters(noise_image(&memory, 10, 10, 1), PNG_FILTER_SUB);
    assert_ok(dr_image_read_header(bytes, 100, &header, &err));
    assert_fails(dr_image_read_header(bytes, 99, &header, &err), DR_ERR_DATA, "limits.image_pixels");
    dr_buf_free(&memory);
}

/* By libpng's one-call reader, with the reduction to 8-bit RGB done here rather than by its transforms. */
static void check_against_libpng(const char *path, dr_image decoded) {
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, stream);
    png_read_png(png, info, PNG_TRANSFORM_EXPAND, NULL);
    size_t channels = png_get_channels(png, info), sample_bytes = png_get_bit_depth(png, info) / 8;
    assert_true(decoded.height == png_get_image_height(png, info) && decoded.width == png_get_image_width(png, info));
    for (size_t y = 0; y < decoded.height; y++)
        for (size_t i = 0; i < decoded.width * 3; i++)
            assert_int_equal(
                dr_image_row(decoded, y)[i],
                png_get_rows(png, info)[y][(i / 3 * channels + (channels < 3 ? 0 : i % 3)) * sample_bytes]);
    png_destroy_read_struct(&png, &info, NULL);
    assert_int_equal(fclose(stream), 0);
}

static void pngsuite_decodes_as_libpng_does(void **state) {
    (void)state;
    dr_path folder = real_data("data/images/pngsuite");
    dr_arena arena = {0};
    dr_listing names;
    size_t valid = 0, invalid = 0;
    decoder.cpu = dr_cpu_detect();
    assert_ok(dr_folder_list(folder.text, DR_LIST_FILES, &arena, &names, &err));
    for (size_t i = 0; i < names.count; i++) {
        dr_path path = dr_path_join(folder.text, names.names[i]);
        dr_image decoded = {0};
        if (!dr_ends_with_nocase(path.text, ".png")) continue;
        assert_ok(dr_file_load(path.text, 1 << 20, &file, &err));
        if (names.names[i][0] == 'x') {
            assert_fails(decode(dr_buf_bytes(&file), &decoded), DR_ERR_DATA, "PNG");
            invalid++;
        } else {
            assert_ok(decode(dr_buf_bytes(&file), &decoded));
            check_against_libpng(path.text, decoded);
            valid++;
        }
    }
    assert_int_equal(valid, 162);
    assert_int_equal(invalid, 14);
    dr_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fast_path_undoes_every_filter_with_and_without_simd),
        cmocka_unit_test(every_cut_and_every_flipped_bit_is_refused),
        cmocka_unit_test(an_image_over_the_limit_is_refused_from_its_header),
        cmocka_unit_test(pngsuite_decodes_as_libpng_does),
    };
    return cmocka_run_group_tests(tests, NULL, free_memory);
}

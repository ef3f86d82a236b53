#include "support.h"

#include <png.h>

#include "image/inflate.h"
#include "image/png.h"

enum { ZLIB_USUAL = 0, ZLIB_HUFFMAN_ONLY = 2 };
typedef enum { PHOTO, MOSTLY_ZERO, ONE_VALUE, EVEN_CODES, NOISE, CHANGING, KINDS } kind;

static dr_buf plain, file, stream;
static dr_decoder decoder;

static int free_memory(void **state) {
    (void)state;
    dr_buf_free(&plain);
    dr_buf_free(&file);
    dr_buf_free(&stream);
    dr_decoder_free(&decoder);
    return 0;
}

static uint8_t sample(kind of, size_t index, const uint8_t noise[3]) {
    switch (of == CHANGING ? index / 20000 % CHANGING : of) {
    case PHOTO: return noise[0] >> noise[1] % 8 >> noise[2] % 4; /* Some codes are too long for the table. */
    case MOSTLY_ZERO: return noise[0] < 8 ? noise[1] : 0;
    case ONE_VALUE: return 0;
    case EVEN_CODES: return noise[0] % 63; /* All of six bits, so a lane that starts out of step stays so. */
    default: return noise[0];              /* zlib stores these. */
    }
}

static void append(png_structp png, png_bytep data, size_t size) { dr_buf_append(png_get_io_ptr(png), data, size); }

/* Sets `plain` to a PNG's one row with its filter byte, and `stream` to what zlib makes of that. */
static void make_stream(kind of, size_t width, int strategy, int memory_level) {
    dr_image noise = noise_image(&file, 1, width, width);
    uint8_t *row = dr_buf_reset(&plain, 1 + width);
    row[0] = 0;
    for (size_t i = 0; i < width; i++) row[1 + i] = sample(of, i, noise.pixels + 3 * i);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    dr_buf_clear(&file);
    png_set_write_fn(png, &file, append, NULL);
    png_set_IHDR(png, info, (uint32_t)width, 1, 8, PNG_COLOR_TYPE_GRAY, 0, 0, 0);
    png_set_filter(png, 0, PNG_FILTER_NONE);
    png_set_compression_strategy(png, strategy);
    png_set_compression_mem_level(png, memory_level); /* A block holds 2^(6 + level) - 1 symbols. */
    png_write_info(png, info);
    png_write_row(png, row + 1);
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    dr_buf_clear(&stream);
    dr_png_chunk chunk;
    for (size_t at = DR_PNG_FIRST_CHUNK; dr_png_next_chunk(dr_buf_bytes(&file), &at, &chunk);)
        if (dr_png_chunk_is(&chunk, "IDAT")) dr_buf_append(&stream, chunk.body.data, chunk.body.size);
}

/* Whether the stream's first bytes are accepted, which ISA-L must then do too, and with the bytes of `plain`. The
 * buffers have no slack, so that ASan sees any step outside. */
static bool accepts(dr_cpu_features cpu, size_t stream_size, size_t size) {
    uint8_t *copy = malloc(DR_MAX(stream_size, 1)), *out = malloc(size);
    dr_bytes bytes = {memcpy(copy, stream.data, stream_size), stream_size};
    bool accepted = dr_inflate_literals(cpu, bytes, out, size);
    if (accepted) {
        assert_memory_equal(out, plain.data, size);
        assert_true(dr_inflate_any(bytes, out, size));
    }
    free(copy);
    free(out);
    return accepted;
}

static void every_kind_of_block_comes_back(void **state) {
    (void)state;
    const size_t widths[] = {1, 20, 150, 400, 3000, 16382, 16383, 120000};
    for (kind of = 0; of < KINDS; of++) {
        for (size_t i = 0; i < 3 * DR_COUNT(widths); i++) {
            make_stream(of, widths[i / 3], ZLIB_HUFFMAN_ONLY, (int[]){5, 8, 9}[i % 3]);
            assert_true(accepts(dr_cpu_detect(), stream.size, plain.size));
            assert_true(accepts((dr_cpu_features){0}, stream.size, plain.size));
            assert_false(accepts(dr_cpu_detect(), stream.size, plain.size + 1));
            assert_false(accepts(dr_cpu_detect(), stream.size, plain.size - 1));
            assert_false(accepts(dr_cpu_detect(), stream.size, plain.size / 2));
        }
    }
}

static void matches_and_short_blocks_are_left_to_isal(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++) {
        make_stream(PHOTO, 30000, i ? ZLIB_USUAL : ZLIB_HUFFMAN_ONLY, i ? 8 : 1);
        assert_false(accepts(dr_cpu_detect(), stream.size, plain.size));
        assert_true(dr_inflate_any(dr_buf_bytes(&stream), dr_buf_reset(&file, plain.size), plain.size));
        assert_memory_equal(file.data, plain.data, plain.size);
    }
}

static void no_cut_or_flipped_bit_gives_other_bytes(void **state) {
    (void)state;
    const size_t cases[][2] = {{PHOTO, 20}, {PHOTO, 1500}, {NOISE, 200}}; /* Fixed, dynamic and stored blocks. */
    dr_cpu_features cpu = dr_cpu_detect();
    for (size_t i = 0; i < DR_COUNT(cases); i++) {
        make_stream((kind)cases[i][0], cases[i][1], ZLIB_HUFFMAN_ONLY, 4);
        for (size_t size = 0; size < stream.size; size++) assert_false(accepts(cpu, size, plain.size));
        size_t harmless = 0;
        for (size_t bit = 0; bit < stream.size * 8; bit++) {
            stream.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
            harmless += accepts(cpu, stream.size, plain.size);
            stream.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        }
        assert_in_range(harmless, 0, 16); /* Padding, and the unused distance codes. */
    }
}

static void kitti_takes_this_path_and_decodes_as_libpng_does(void **state) {
    (void)state;
    dr_image_header header;
    dr_image ours, theirs;
    dr_decoder reference = {0};
    decoder.cpu = dr_cpu_detect();
    assert_ok(dr_file_load(real_data("data/kitti/object/training/image_2/000000.png").text, 1 << 21, &file, &err));
    assert_ok(dr_image_read_header(dr_buf_bytes(&file), INT64_MAX, &header, &err));
    assert_ok(dr_decoder_borrow(&decoder, 1, &err));
    assert_ok(dr_decoder_borrow(&reference, 1, &err));
    assert_true(dr_png_decode_fast(&decoder, dr_buf_bytes(&file), &header, &ours));
    assert_ok(dr_libpng_decode(&reference, dr_buf_bytes(&file), &header, &theirs, &err));
    assert_same_image(ours, theirs);
    size_t size = ours.height * ours.stride;
    assert_true(
        dr_inflate_literals(decoder.cpu, dr_buf_bytes(&decoder.memory->scratch), dr_buf_reset(&plain, size), size));
    dr_decoder_free(&reference);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_block_comes_back),
        cmocka_unit_test(matches_and_short_blocks_are_left_to_isal),
        cmocka_unit_test(no_cut_or_flipped_bit_gives_other_bytes),
        cmocka_unit_test(kitti_takes_this_path_and_decodes_as_libpng_does),
    };
    return cmocka_run_group_tests(tests, NULL, free_memory);
}

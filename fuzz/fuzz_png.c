/* The PNG fast path. Whatever it accepts, its portable twin and libpng accept too, with the same pixels. */
#include "support.h"

#include "image/png.h"

static void check_same(dr_image a, dr_image b) {
    CHECK(a.height == b.height && a.width == b.width);
    for (size_t y = 0; y < a.height; y++) CHECK(memcmp(dr_image_row(a, y), dr_image_row(b, y), a.width * 3) == 0);
}

static void compare_decoders(dr_bytes file) {
    dr_image_header header;
    if (!fuzz_ok(dr_image_read_header(file, 1 << 16, &header, &fuzz_error)) || header.codec != &dr_png_codec) return;
    dr_decoder fast = dr_decoder_make(), portable = {0}, reference = {0};
    dr_image by_fast, by_portable, by_libpng;
    dr_decoder *all[] = {&fast, &portable, &reference};
    for (size_t i = 0; i < DR_COUNT(all); i++) CHECK(dr_decoder_borrow(all[i], 1, &fuzz_error) == DR_OK);
    bool accepted = dr_png_decode_fast(&fast, file, &header, &by_fast);
    CHECK(accepted == dr_png_decode_fast(&portable, file, &header, &by_portable));
    if (accepted) {
        CHECK(fuzz_ok(header.codec->check_whole(file, &fuzz_error)));
        CHECK(fuzz_ok(dr_libpng_decode(&reference, file, &header, &by_libpng, &fuzz_error)));
        check_same(by_fast, by_libpng);
        check_same(by_portable, by_libpng);
    } else {
        fuzz_ok(dr_image_decode(&reference, file, &header, &by_libpng, &fuzz_error));
    }
    dr_decoder_free(&fast);
    dr_decoder_free(&portable);
    dr_decoder_free(&reference);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dr_bytes input = {data, size};
    dr_buf file = {0};
    if (dr_bytes_start_with(input, DR_PNG_SIGNATURE)) {
        compare_decoders(input);
        dr_buf_append(&file, data, size);
        fuzz_mend_png(&file);
    } else {
        fuzz_make_png(input, &file);
    }
    compare_decoders(dr_buf_bytes(&file));
    dr_buf_free(&file);
    return 0;
}

/* JPEG, BMP, WebP and TIFF. A picture has the size that its header promised, and owes nothing to the one before. */
#include "support.h"

#include "image/codec.h"

enum { MOST_PIXELS = 1 << 14 };

static bool decode_over(uint8_t leftover, dr_decoder *decoder, dr_bytes file, const dr_image_header *header,
                        dr_image *out) {
    size_t size = header->height * header->width * 3;
    /* The decoder gets the same buffers back. */
    CHECK(dr_decoder_borrow(decoder, size, &fuzz_error) == DR_OK);
    memset(dr_buf_reset(&decoder->memory->pixels, size), leftover, size);
    return fuzz_ok(dr_image_decode(decoder, file, header, out, &fuzz_error));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dr_bytes file = {data, size};
    dr_image_header header;
    if (!fuzz_ok(dr_image_read_header(file, MOST_PIXELS, &header, &fuzz_error))) return 0;
    CHECK(header.height * header.width <= MOST_PIXELS);
    if (header.codec->check_whole) fuzz_ok(header.codec->check_whole(file, &fuzz_error));
    dr_decoder first = dr_decoder_make(), second = {0};
    dr_image a, b;
    if (decode_over(0, &first, file, &header, &a)) {
        size_t upright[2];
        dr_image_upright_size(&header, upright);
        CHECK(a.height == upright[0] && a.width == upright[1]);
        CHECK(decode_over(255, &second, file, &header, &b));
        for (size_t y = 0; y < a.height; y++) CHECK(memcmp(dr_image_row(a, y), dr_image_row(b, y), a.width * 3) == 0);
    }
    dr_decoder_free(&first);
    dr_decoder_free(&second);
    return 0;
}

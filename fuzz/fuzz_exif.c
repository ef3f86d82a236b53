/* EXIF data gives one of the eight orientations, and turning a picture by it loses no pixel. */
#include "support.h"

#include "image/orientation.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int orientation = dr_exif_orientation((dr_bytes){data, size});
    CHECK(orientation >= 1 && orientation <= 8);
    size_t height = 1 + size % 3, width = 1 + size % 83;
    dr_buf stored_memory = {0}, upright_memory = {0};
    dr_image stored, upright;
    CHECK(fuzz_ok(dr_image_make(&stored_memory, height, width, &stored, &fuzz_error)));
    for (size_t i = 0; i < height * width; i++) memset(stored.pixels + i * 3, (int)i, 3);
    CHECK(fuzz_ok(dr_image_orient(stored, orientation, &upright_memory, &upright, &fuzz_error)));
    CHECK(upright.height == (dr_orientation_turns(orientation) ? width : height));
    bool seen[256] = {0};
    for (size_t i = 0; i < height * width; i++) seen[upright.pixels[i * 3]] = true;
    CHECK(!memchr(seen, false, height * width));
    dr_buf_free(&stored_memory);
    dr_buf_free(&upright_memory);
    return 0;
}

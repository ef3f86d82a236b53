/* Cityscapes' polygons, and after them the makings of an image of instance ids. */
#include "support.h"

#define LABELS "data/gtFine/train/city/a_gtFine_"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dr_bytes input = {data, size};
    fuzz_write_images((const char *[]){"data/leftImg8bit/train/city/a_leftImg8bit.png", NULL});
    fuzz_write(LABELS "polygons.json", fuzz_take_part(&input));
    fuzz_remove(LABELS "instanceIds.png");
    if (input.size) {
        dr_buf ids = {0};
        fuzz_make_png(input, &ids);
        fuzz_write(LABELS "instanceIds.png", dr_buf_bytes(&ids));
        dr_buf_free(&ids);
    }
    fuzz_source("cityscapes", (dr_bytes){data, size});
    return 0;
}

/* DOTA labels. */
#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_write_images((const char *[]){"data/images/0.png", "data/images/1.png", NULL});
    fuzz_write_parts((dr_bytes){data, size}, (const char *[]){"data/labelTxt/0.txt", "data/labelTxt/1.txt", NULL});
    fuzz_source("dota", (dr_bytes){data, size});
    return 0;
}

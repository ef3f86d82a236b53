/* Tables of boxes, and Open Images' class descriptions. */
#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_write_images((const char *[]){"data/train/a.jpg", "data/train/b.png", NULL});
    fuzz_write_parts((dr_bytes){data, size}, (const char *[]){"data/train.csv", "data/class-descriptions.csv", NULL});
    fuzz_source("csv", (dr_bytes){data, size});
    return 0;
}

/* LabelMe's JSON files. */
#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_write_images((const char *[]){"data/0.png", "data/1.png", NULL});
    fuzz_write_parts((dr_bytes){data, size}, (const char *[]){"data/0.json", "data/1.json", NULL});
    fuzz_source("labelme", (dr_bytes){data, size});
    return 0;
}

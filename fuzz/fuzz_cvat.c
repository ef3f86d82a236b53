/* CVAT's XML for images. */
#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_write_images((const char *[]){"data/images/a.png", "data/images/b.png", "data/images/val/a.png", NULL});
    fuzz_write_parts((dr_bytes){data, size}, (const char *[]){"data/annotations.xml", NULL});
    fuzz_source("cvat", (dr_bytes){data, size});
    return 0;
}

/* KITTI tracking labels. */
#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_write_images((const char *[]){"data/image_02/0/0.png", "data/image_02/0/1.png", "data/image_02/0/01.png",
                                       "data/image_02/1/2.png", "data/image_02/1/x.png", NULL});
    fuzz_write_parts((dr_bytes){data, size}, (const char *[]){"data/label_02/0.txt", "data/label_02/1.txt", NULL});
    fuzz_source("kitti_tracking", (dr_bytes){data, size});
    return 0;
}

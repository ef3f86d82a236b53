/* KITTI object labels. */
#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_write_images((const char *[]){"data/training/image_2/0.png", "data/training/image_2/1.png", NULL});
    fuzz_write_parts((dr_bytes){data, size},
                     (const char *[]){"data/training/label_2/0.txt", "data/training/label_2/1.txt",
                                      "data/training/label_2/2.txt", NULL});
    fuzz_source("kitti", (dr_bytes){data, size});
    return 0;
}

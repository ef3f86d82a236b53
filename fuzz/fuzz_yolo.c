/* YOLO labels, with each kind of file that describes a set. */
#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_write_images((const char *[]){"data/images/train/a.png", "data/images/train/b.png", NULL});
    fuzz_write_parts((dr_bytes){data, size},
                     (const char *[]){"data/labels/train/a.txt", "data/data.yaml", "data/classes.txt", "data/train.txt",
                                      "data/obj.data", NULL});
    fuzz_source("yolo", (dr_bytes){data, size});
    return 0;
}

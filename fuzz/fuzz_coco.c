/* COCO JSON, in the places where it is looked for. */
#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_write_images((const char *[]){"data/train/a.png", "data/train/b.png", NULL});
    fuzz_write_parts((dr_bytes){data, size},
                     (const char *[]){"data/annotations/instances_train.json", "data/train/labels.json", NULL});
    fuzz_source("coco", (dr_bytes){data, size});
    return 0;
}

/* Pascal VOC's XML, with its lists and CVAT's label map. */
#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_write_images(
        (const char *[]){"data/JPEGImages/a.png", "data/JPEGImages/b.png", "data/JPEGImages/b.jpg", NULL});
    fuzz_write_parts((dr_bytes){data, size},
                     (const char *[]){"data/Annotations/a.xml", "data/Annotations/b.xml",
                                      "data/ImageSets/Main/train.txt", "data/labelmap.txt", NULL});
    fuzz_source("voc", (dr_bytes){data, size});
    return 0;
}

/* Other people's records, as a source and loaded as frames. The input is a label map, and then the Examples. */
#include "support.h"

static void load_frames(void) {
    dr_catalog *catalog;
    dr_dataset *dataset;
    dr_load_options options = {sizeof options, .batch_size = 2, .threads = 1,
                               .frames = "{\"size\": [32, 32], \"targets\": true, \"max_boxes\": 2, "
                                         "\"limits\": {\"image_pixels\": 16384, \"boxes\": 6}}"};
    if (!fuzz_ok(dr_catalog_open(fuzz_path("data").text, NULL, NULL, NULL, &catalog, &fuzz_error))) return;
    if (fuzz_ok(dr_dataset_load(catalog, &options, &dataset, &fuzz_error))) {
        /* Not through an iterator, whose thread would make each run take another course. */
        dr_element *batch;
        if (fuzz_ok(dr_load_get(dataset, 0, &batch, &fuzz_error))) fuzz_hash(batch, 0), dr_element_free(batch);
        dr_dataset_free(dataset);
    }
    dr_catalog_free(catalog);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dr_bytes input = {data, size};
    dr_buf records = {0}, packed = {0};
    fuzz_write_parts(fuzz_take_part(&input), (const char *[]){"data/label_map.pbtxt", NULL});
    do fuzz_append_record(&records, fuzz_take_part(&input));
    while (input.size);
    if (size % 8 == 0) fuzz_append_compressed(&packed, dr_buf_bytes(&records), DR_COMPRESSION_GZIP);
    if (size % 8 == 1) records.size--;
    fuzz_write("data/train.tfrecord", dr_buf_bytes(packed.size ? &packed : &records));
    fuzz_source("tfrecord", (dr_bytes){data, size});
    load_frames();
    dr_buf_free(&records);
    dr_buf_free(&packed);
    return 0;
}

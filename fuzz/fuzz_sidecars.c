/* detrec.json and tfr_config.txt beside a shard of two records, and then all that believes them. */
#include "support.h"

#include "io/file.h"
#include "record/framing.h"
#include "text/json_read.h"

static void write_shard(const char *name) {
    static const uint8_t pixels[8 * 8 * 3];
    static const float boxes[2][5] = {{0.5f, 0.5f, 0.5f, 0.5f, 1}};
    const dr_feature features[] = {
        {dr_bytes_of("image"), DR_FEATURE_BYTES, 1, &(dr_bytes){pixels, sizeof pixels}},
        {dr_bytes_of("bboxes"), DR_FEATURE_BYTES, 1, &(dr_bytes){(const uint8_t *)boxes, sizeof boxes}},
        {dr_bytes_of("f"), DR_FEATURE_FLOAT, 4, boxes},
        {dr_bytes_of("i"), DR_FEATURE_INT64, 1, &(int64_t){7}}};
    dr_buf record = {0}, file = {0};
    CHECK(fuzz_ok(dr_record_of_example(features, DR_COUNT(features), &record, &fuzz_error)));
    for (int i = 0; i < 2; i++) dr_buf_append(&file, record.data, record.size);
    CHECK(file.size == 650); /* The seeds say so. */
    fuzz_write(name, dr_buf_bytes(&file));
    dr_buf_free(&record);
    dr_buf_free(&file);
}

static bool check_json(void *context, const char *text) {
    (void)context;
    dr_arena arena = {0};
    dr_value *value;
    CHECK(fuzz_ok(dr_json_parse(dr_bytes_of(text), "report", &arena, &value, &fuzz_error)));
    dr_arena_free(&arena);
    return true;
}

static void describe(const dr_store *store) {
    for (dr_style style = DR_STYLE_TEXT; style <= DR_STYLE_JSON; style++) {
        char *report;
        if (!fuzz_ok(dr_store_describe(store, style, &report, &fuzz_error))) continue;
        if (style == DR_STYLE_JSON) check_json(NULL, report);
        dr_free(report);
    }
    fuzz_ok(dr_store_print(store, 1, DR_STYLE_JSON, check_json, NULL, &fuzz_error));
}

static void load(dr_catalog *catalog, const char *frames) {
    dr_load_options options = {sizeof options, .batch_size = 2, .threads = 1, .frames = frames};
    dr_dataset *dataset;
    dr_element *batch;
    if (!fuzz_ok(dr_dataset_load(catalog, &options, &dataset, &fuzz_error))) return;
    if (fuzz_ok(dr_load_get(dataset, 0, &batch, &fuzz_error))) fuzz_hash(batch, 0), dr_element_free(batch);
    dr_dataset_free(dataset);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!dr_is_folder(fuzz_path("built").text)) write_shard("built/a.tfrecord");
    fuzz_write_parts((dr_bytes){data, size}, (const char *[]){"built/detrec.json", "built/tfr_config.txt", NULL});
    dr_reader_options options = {sizeof options, .max_record_bytes = 1 << 16};
    dr_catalog *catalog;
    dr_element *record;
    if (!fuzz_ok(dr_catalog_open(fuzz_path("built").text, &options, NULL, NULL, &catalog, &fuzz_error))) return 0;
    describe(dr_catalog_store(catalog));
    if (fuzz_ok(dr_catalog_get(catalog, 1, &record, &fuzz_error))) fuzz_hash(record, 0), dr_element_free(record);
    load(catalog, NULL);
    load(catalog, "{\"size\": [16, 16]}");
    dr_catalog_free(catalog);
    return 0;
}

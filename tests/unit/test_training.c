/* Loading frames and resuming through the C API, where a leak shows under the sanitizers. */
#include "support.h"

#include <stdatomic.h>

#include <detrec/detrec.h>

#include "image/codec.h"
#include "record/framing.h"

enum { FRAMES = 7, BATCH = 2, STEPS = 4 };

static const char *const SETTINGS = "{\"size\": [32, 64], \"targets\": true, \"augment\": {\"flip\": 0.5, "
                                    "\"scale\": [0.5, 2], \"hsv\": [0.1, 0.5, 0.5], \"mosaic\": 0.5}}";

static dr_catalog *open_frames(const char *name) {
    dr_buf pixels = {0}, file = {0};
    dr_writer *writer;
    dr_catalog *catalog;
    dr_path path = scratch(name);
    assert_ok(dr_writer_open(path.text, DR_COMPRESSION_NONE, &writer, &err));
    for (uint64_t i = 0; i < FRAMES; i++) {
        dr_buf record = {0};
        assert_ok(dr_png_codec.encode(noise_image(&pixels, 20 + i, 50, i), 0, &file, &err));
        dr_bytes encoded = dr_buf_bytes(&file);
        dr_feature features[] = {{dr_bytes_of("image/encoded"), DR_FEATURE_BYTES, 1, &encoded},
                                 {dr_bytes_of("image/object/bbox/xmin"), DR_FEATURE_FLOAT, 1, &(float){0.1f}},
                                 {dr_bytes_of("image/object/bbox/xmax"), DR_FEATURE_FLOAT, 1, &(float){0.9f}},
                                 {dr_bytes_of("image/object/bbox/ymin"), DR_FEATURE_FLOAT, 1, &(float){0.2f}},
                                 {dr_bytes_of("image/object/bbox/ymax"), DR_FEATURE_FLOAT, 1, &(float){0.7f}},
                                 {dr_bytes_of("image/object/class/label"), DR_FEATURE_INT64, 1, &(int64_t){3}}};
        assert_ok(dr_record_of_example(features, DR_COUNT(features), &record, &err));
        assert_ok(dr_writer_write(writer, record.data + DR_RECORD_HEADER, record.size - DR_RECORD_OVERHEAD, &err));
        dr_buf_free(&record);
    }
    assert_ok(dr_writer_commit(writer, &err));
    dr_writer_free(writer);
    dr_buf_free(&pixels), dr_buf_free(&file);
    assert_ok(dr_catalog_open(path.text, NULL, NULL, NULL, &catalog, &err));
    return catalog;
}

static void assert_next_is(dr_iterator *iterator, const dr_element *wanted) {
    dr_element *batch;
    assert_ok(dr_iterator_next(iterator, &batch, &err));
    const dr_array *ours = dr_element_array(dr_element_find(batch, "image"));
    const dr_array *theirs = dr_element_array(dr_element_find(wanted, "image"));
    assert_int_equal(ours->count, theirs->count);
    assert_memory_equal(ours->data, theirs->data, ours->count * sizeof(float));
    dr_element_free(batch);
}

static void a_load_and_a_longer_pipeline_resume(void **unused) {
    (void)unused;
    dr_catalog *catalog = open_frames("resume.tfrecord");
    for (int replays = 0; replays < 2; replays++) {
        dr_load_options options = {sizeof options, BATCH, .threads = 3, .shuffle = 1, .frames = SETTINGS};
        dr_dataset *dataset;
        dr_iterator *iterator;
        dr_element *batches[STEPS];
        char *states[STEPS], *counts;
        assert_ok(dr_dataset_load(catalog, &options, &dataset, &err));
        for (size_t i = 0; i < STEPS; i++) assert_ok(dr_load_get(dataset, i, &batches[i], &err));
        if (replays) assert_ok(dr_dataset_prefetch(&dataset, 2, &err));
        assert_ok(dr_iterator_open(dataset, NULL, &iterator, &err));
        dr_dataset_free(dataset);
        for (size_t i = 0; i < STEPS; i++) {
            assert_ok(dr_iterator_save(iterator, &states[i], &err));
            assert_next_is(iterator, batches[i]);
        }
        assert_ok(dr_iterator_counts(iterator, &counts, &err));
        assert_non_null(strstr(counts, "\"frames_read\": 7"));
        dr_free(counts);
        assert_fails(dr_iterator_restore(iterator, "{\"version\": 1", &err), DR_ERR_ARGUMENT, "state");
        for (size_t i = STEPS; i-- > 0;) {
            assert_ok(dr_iterator_restore(iterator, states[i], NULL));
            assert_next_is(iterator, batches[i]);
            dr_free(states[i]);
            dr_element_free(batches[i]);
        }
        dr_iterator_free(iterator);
    }
    dr_catalog_free(catalog);
}

static void bad_settings_leave_nothing_behind(void **unused) {
    (void)unused;
    static const char *const cases[][2] = {
        {NULL, "`size`"}, {"[1]", "a map"}, {"{", "load"}, {"{\"sise\": 1}", "size"}};
    dr_catalog *catalog = open_frames("settings.tfrecord");
    for (size_t i = 0; i < DR_COUNT(cases); i++) {
        dr_dataset *dataset;
        dr_load_options options = {sizeof options, .frames = cases[i][0]};
        assert_fails(dr_dataset_load(catalog, &options, &dataset, &err), DR_ERR_ARGUMENT, cases[i][1]);
        assert_null(dataset);
    }
    dr_catalog_free(catalog);
}

static void *allocate(void *live, size_t bytes, void **handle) {
    ++*(atomic_int *)live;
    return *handle = malloc(bytes);
}

static void release(void *live, void *handle) {
    --*(atomic_int *)live;
    free(handle);
}

static void end_allocator(void *live) { *(atomic_int *)live -= 100; }

static void a_recipe_fills_an_allocators_memory_and_leads_back_to_the_source(void **state) {
    (void)state;
    atomic_int live = 0;
    dr_allocator allocator = {allocate, release, {&live, end_allocator}};
    dr_iterator_options reading = {sizeof reading, .allocator = &allocator};
    dr_load_options options = {
        sizeof options, .batch_size = BATCH, .epochs = -1,
        .frames = "{\"size\": [64, 96], \"boxes\": \"cxcywh\", \"cache\": 12000, \"augment\": \"yolo\"}"};
    dr_catalog *catalog = open_frames("recipe.tfrecord");
    dr_dataset *dataset;
    dr_iterator *iterator;
    dr_element *batch = NULL;
    assert_ok(dr_dataset_load(catalog, &options, &dataset, &err));
    for (int pass = 0; pass < 2; pass++) {
        if (pass) assert_ok(dr_load_set_augment(dataset, "{\"recipe\": \"lsj\", \"scale_range\": [0.5, 1]}", &err));
        assert_ok(dr_iterator_open(dataset, pass ? &reading : NULL, &iterator, &err));
        for (int step = 0; step <= 2 * STEPS; step++) {
            dr_element_free(batch);
            assert_ok(dr_iterator_next(iterator, &batch, &err));
        }
        dr_iterator_free(iterator);
    }
    assert_int_equal(live, 1);
    assert_non_null(dr_element_allocation(dr_element_find(batch, "image")));

    float corners[4];
    const float *boxes = dr_element_array(dr_element_part(dr_element_find(batch, "boxes"), 0))->data;
    assert_ok(dr_boxes_to_source(boxes, 1, "cxcywh", (int32_t[]){64, 96},
                                 dr_element_array(dr_element_find(batch, "transform"))->data,
                                 dr_element_array(dr_element_find(batch, "source_size"))->data, corners, &err));
    for (size_t i = 0; i < 4; i++) assert_float_equal(corners[i], ((float[]){5, 4, 45, 14})[i], 1e-3);
    dr_element_free(batch);
    assert_int_equal(live, -100);
    dr_dataset_free(dataset);
    dr_catalog_free(catalog);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_load_and_a_longer_pipeline_resume), cmocka_unit_test(bad_settings_leave_nothing_behind),
        cmocka_unit_test(a_recipe_fills_an_allocators_memory_and_leads_back_to_the_source)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

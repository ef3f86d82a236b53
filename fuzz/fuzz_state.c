/* An iterator's saved state, of a load and of a pipeline that is replayed. Once one is accepted, saving and restoring
 * again leads to the same elements. */
#include "support.h"

#include "record/framing.h"

static dr_dataset *make_load(void) {
    static dr_catalog *catalog;
    if (!catalog) {
        dr_buf file = {0}, record = {0};
        for (int64_t i = 0; i < 7; i++) {
            dr_feature feature = {dr_bytes_of("i"), DR_FEATURE_INT64, 1, &i};
            CHECK(fuzz_ok(dr_record_of_example(&feature, 1, &record, &fuzz_error)));
            dr_buf_append(&file, record.data, record.size);
        }
        dr_path path = fuzz_write("a.tfrecord", dr_buf_bytes(&file));
        CHECK(fuzz_ok(dr_catalog_open(path.text, NULL, NULL, NULL, &catalog, &fuzz_error)));
        dr_buf_free(&file);
        dr_buf_free(&record);
    }
    dr_load_options options = {sizeof options, .batch_size = 2, .epochs = 2,    .threads = 1,
                               .shuffle = 1,   .rank = 1,       .world_size = 2};
    dr_dataset *dataset;
    CHECK(fuzz_ok(dr_dataset_load(catalog, &options, &dataset, &fuzz_error)));
    return dataset;
}

static dr_dataset *make_replayed(void) {
    dr_shuffle_options options = {sizeof options, .seed = 1, .has_seed = 1};
    dr_dataset *dataset;
    CHECK(fuzz_ok(dr_dataset_range(0, 5, 1, &dataset, &fuzz_error)));
    CHECK(fuzz_ok(dr_dataset_shuffle(&dataset, 3, &options, &fuzz_error)));
    CHECK(fuzz_ok(dr_dataset_repeat(&dataset, 2, &fuzz_error)));
    return dataset;
}

static dr_iterator *start(bool load) {
    dr_dataset *dataset = load ? make_load() : make_replayed();
    dr_iterator *iterator;
    CHECK(fuzz_ok(dr_iterator_open(dataset, NULL, &iterator, &fuzz_error)));
    dr_dataset_free(dataset);
    return iterator;
}

static void check_restore(const char *state, bool load) {
    dr_iterator *first = start(load);
    dr_status st = dr_iterator_restore(first, state, &fuzz_error);
    CHECK(fuzz_ok(st) || st == DR_ERR_ARGUMENT);
    if (st == DR_OK) {
        dr_iterator *second = start(load);
        char *saved;
        CHECK(fuzz_ok(dr_iterator_save(first, &saved, &fuzz_error)));
        CHECK(fuzz_ok(dr_iterator_restore(second, saved, &fuzz_error)));
        CHECK(fuzz_drain_pass(first, 20) == fuzz_drain_pass(second, 20));
        dr_free(saved);
        dr_iterator_free(second);
    }
    dr_iterator_free(first);
}

/* Nobody guesses a digest. So an input that starts with a digit goes before the members of the true state after so
 * many reads, and overrules them. */
static const char *make_state(dr_bytes input, bool load, dr_buf *text) {
    bool overrules = input.size && input.data[0] >= '0' && input.data[0] <= '9';
    size_t reads = overrules ? fuzz_take_byte(&input) - '0' : 0;
    dr_buf_clear(text);
    dr_buf_append(text, input.data, input.size);
    if (overrules) {
        dr_iterator *iterator = start(load);
        char *saved;
        fuzz_drain_pass(iterator, reads);
        CHECK(fuzz_ok(dr_iterator_save(iterator, &saved, &fuzz_error)));
        dr_buf_puts(text, saved + 1);
        dr_free(saved);
        dr_iterator_free(iterator);
    }
    return dr_buf_text(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dr_buf text = {0};
    for (int load = 0; load < 2; load++) check_restore(make_state((dr_bytes){data, size}, load, &text), load);
    dr_buf_free(&text);
    return 0;
}

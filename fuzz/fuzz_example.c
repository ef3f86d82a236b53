/* Example and SequenceExample. The picker agrees with the full parser, and what is parsed survives being written. */
#include "support.h"

#include "record/example_pick.h"

enum { MOST_PICKED = 80 };

static void check_same(const dr_feature *a, const dr_feature *b) {
    CHECK(dr_bytes_equal(a->name, b->name) && a->kind == b->kind && a->count == b->count);
    if (a->kind == DR_FEATURE_BYTES) {
        for (size_t i = 0; i < a->count; i++)
            CHECK(dr_bytes_equal(((const dr_bytes *)a->values)[i], ((const dr_bytes *)b->values)[i]));
    } else {
        size_t size = a->count * (a->kind == DR_FEATURE_FLOAT ? sizeof(float) : sizeof(int64_t));
        CHECK(dr_bytes_equal((dr_bytes){a->values, size}, (dr_bytes){b->values, size}));
    }
}

static void check_rewritten(const dr_feature *features, size_t count) {
    size_t size = dr_example_size(features, count), count_again;
    uint8_t *message = malloc(size);
    dr_example *again;
    CHECK(message && fuzz_ok(dr_example_new(&again, &fuzz_error)));
    dr_example_encode(features, count, message);
    CHECK(fuzz_ok(dr_example_parse(again, (dr_bytes){message, size}, &fuzz_error)));
    const dr_feature *features_again = dr_example_features(again, &count_again);
    CHECK(count_again == count);
    for (size_t i = 0; i < count; i++) check_same(&features[i], &features_again[i]);
    dr_example_free(again);
    free(message);
}

static void check_picker(dr_bytes message, bool valid, const dr_feature *features, size_t count, size_t step) {
    dr_feature picked[MOST_PICKED];
    dr_names numbers = {0};
    dr_picker picker = {.features = picked, .numbers = &numbers};
    for (size_t i = 0; i < count && picker.count < MOST_PICKED; i += step)
        picked[picker.count++] = (dr_feature){features[i].name};
    for (size_t i = 0; i < picker.count; i++)
        CHECK(dr_names_add_bytes(&numbers, picked[i].name, 0, &(uint32_t){0}, &fuzz_error) == DR_OK);
    /* The second time, it has grown its memory and remembers the order. */
    for (int attempt = 0; attempt < 2; attempt++) {
        if (!dr_example_pick(&picker, message)) continue;
        CHECK(valid && picker.saw_others == (picker.count < count));
        for (size_t i = 0; i < picker.count; i++) check_same(&picked[i], &features[i * step]);
    }
    dr_buf_free(&picker.values);
    dr_names_free(&numbers);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dr_example *example;
    CHECK(fuzz_ok(dr_example_new(&example, &fuzz_error)));
    bool valid = fuzz_ok(dr_example_parse(example, (dr_bytes){data, size}, &fuzz_error));
    size_t count, list_count;
    const dr_feature *features = dr_example_features(example, &count);
    const dr_feature_list *lists = dr_example_lists(example, &list_count);
    CHECK(valid || count + list_count == 0);
    check_rewritten(features, count);
    for (size_t i = 0; i < list_count; i++)
        for (size_t step = 0; step < lists[i].count; step++) check_rewritten(&lists[i].steps[step], 1);
    for (size_t step = 1; step <= 2; step++) check_picker((dr_bytes){data, size}, valid, features, count, step);
    dr_example_free(example);
    return 0;
}

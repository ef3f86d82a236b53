/* label_map.pbtxt, and the class lists of TF-Slim and TFDS. Ids rise, and what is read survives being written. */
#include "support.h"

#include "store/label_map.h"

static bool load(dr_bytes text, dr_arena *arena, dr_label **labels, size_t *count) {
    dr_path path = fuzz_write(DR_LABEL_MAP_NAME, text);
    return fuzz_ok(dr_label_map_load(path.text, &DR_DEFAULT_LIMITS, arena, labels, count, &fuzz_error));
}

static void check_class_file(dr_bytes text, bool has_ids, dr_arena *arena) {
    dr_path path = fuzz_write("labels.txt", text);
    dr_label *labels;
    size_t count;
    if (!fuzz_ok(dr_class_file_load(path.text, has_ids, &DR_DEFAULT_LIMITS, arena, &labels, &count, &fuzz_error)))
        return;
    for (size_t i = 0; i < count; i++) CHECK(labels[i].name[0] && (i == 0 || labels[i - 1].id < labels[i].id));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dr_arena arena = {0};
    dr_buf written = {0};
    dr_label *labels, *again;
    size_t count, count_again;
    if (load((dr_bytes){data, size}, &arena, &labels, &count)) {
        dr_label_map_write(labels, count, &written);
        CHECK(load(dr_buf_bytes(&written), &arena, &again, &count_again) && count_again == count);
        for (size_t i = 0; i < count; i++) {
            CHECK(labels[i].id == again[i].id && dr_streq(labels[i].name, again[i].name));
            CHECK(i == 0 || labels[i - 1].id < labels[i].id);
        }
    }
    check_class_file((dr_bytes){data, size}, size % 2, &arena);
    dr_buf_free(&written);
    dr_arena_free(&arena);
    return 0;
}

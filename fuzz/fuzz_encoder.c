/* A saved encoder. One that loads can be applied, and does the same after being saved and loaded again. */
#include "support.h"

static dr_element *make_input(dr_dtype dtype) {
    const dr_bytes texts[] = {dr_bytes_of("Red, blue"), dr_bytes_of("b")};
    const void *values = dtype == DR_BYTES   ? (const void *)texts
                         : dtype == DR_INT64 ? (const void *)(int64_t[]){1, 0}
                                             : (float[]){0.5f, -2};
    dr_element *input;
    CHECK(fuzz_ok(dr_element_new_array(dtype, 1, (int64_t[]){2}, values, &input, &fuzz_error)));
    return input;
}

static uint64_t apply_to_all(const dr_encoder *encoder) {
    dr_element *inputs[] = {make_input(DR_BYTES), make_input(DR_INT64), make_input(DR_FLOAT32), NULL}, *output;
    CHECK(fuzz_ok(dr_element_new_dict((const char *[]){"s", "i", "f"}, inputs, 3, &inputs[3], &fuzz_error)));
    uint64_t hash = 0;
    for (size_t i = 0; i < DR_COUNT(inputs); i++) {
        if (!fuzz_ok(dr_encoder_apply(encoder, inputs[i], &output, &fuzz_error))) continue;
        hash = fuzz_hash(output, hash + i);
        dr_element_free(output);
    }
    dr_element_free(inputs[3]);
    return hash;
}

/* The width of the output is the user's to choose, and may rightly take all memory. */
static bool is_modest(const dr_element *settings) {
    for (size_t i = 0; i < dr_element_part_count(settings); i++)
        if (!is_modest(dr_element_part(settings, i))) return false;
    const dr_array *array = dr_element_array(settings);
    return !array || array->rank > 0 || array->dtype != DR_INT64 || *(const int64_t *)array->data <= 1000;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dr_path path = fuzz_write("encoder.json", (dr_bytes){data, size});
    dr_encoder *encoder, *again;
    dr_element *settings;
    if (!fuzz_ok(dr_encoder_load(path.text, &encoder, &fuzz_error))) return 0;
    CHECK(fuzz_ok(dr_encoder_save(encoder, path.text, &fuzz_error)));
    CHECK(fuzz_ok(dr_encoder_load(path.text, &again, &fuzz_error)));
    CHECK(fuzz_ok(dr_encoder_settings(encoder, &settings, &fuzz_error)));
    if (is_modest(settings)) CHECK(apply_to_all(encoder) == apply_to_all(again));
    dr_element_free(settings);
    dr_encoder_free(encoder);
    dr_encoder_free(again);
    return 0;
}

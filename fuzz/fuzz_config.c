/* A config file, a --set and a preset's name. Every fault is the caller's, and settings can be written as JSON. */
#include "support.h"

#include "convert/config/settings.h"
#include "text/json_read.h"

static bool accepted(dr_status status) {
    CHECK(status != DR_ERR_DATA);
    return fuzz_ok(status);
}

static void check_split(const dr_settings *settings, const dr_dataset_settings *dataset, const dr_split_settings *split,
                        dr_arena *arena) {
    uint32_t frames[10] = {0};
    CHECK(dr_slice_apply(&split->slice, frames, DR_COUNT(frames)) <= DR_COUNT(frames));
    dr_buf text = {0};
    dr_json json = {&text};
    dr_value *read_back;
    dr_json_map(&json, NULL);
    dr_settings_write_shaping(settings, dataset, &json);
    dr_settings_write_sharding(settings, dataset, split, &json);
    dr_json_close(&json);
    CHECK(fuzz_ok(dr_json_parse(dr_buf_bytes(&text), "settings", arena, &read_back, &fuzz_error)));
    dr_buf_free(&text);
}

static void check_settings(const dr_config *config, dr_arena *arena) {
    dr_settings settings;
    if (!accepted(dr_settings_read(config, false, arena, &settings, &fuzz_error))) return;
    for (size_t i = 0; i < settings.dataset_count; i++) {
        const dr_dataset_settings *dataset = &settings.datasets[i];
        const dr_frame_options *frame = &dataset->frame;
        CHECK(frame->size[0] * frame->size[1] <= settings.limits.image_pixels);
        for (size_t k = 0; k < frame->targets.stride_count; k++)
            CHECK(frame->size[0] % frame->targets.strides[k] == 0 && frame->size[1] % frame->targets.strides[k] == 0);
        check_split(&settings, dataset, &(dr_split_settings){0}, arena);
        for (size_t k = 0; k < dataset->split_count; k++) check_split(&settings, dataset, &dataset->splits[k], arena);
    }
}

static const char *take_text(dr_bytes *input, dr_arena *arena) {
    dr_bytes part = fuzz_take_part(input);
    return dr_arena_strndup(arena, (const char *)part.data, part.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dr_bytes input = {data, size};
    dr_arena arena = {0};
    dr_config *config;
    dr_path path = fuzz_write("detrec.yaml", fuzz_take_part(&input));
    const char *assignment = take_text(&input, &arena), *preset = take_text(&input, &arena);
    CHECK(fuzz_ok(dr_config_new(&config, &fuzz_error)));
    fuzz_confine(true);
    if (assignment[0]) accepted(dr_config_set(config, assignment, &fuzz_error));
    if (preset[0]) accepted(dr_config_use_preset(config, preset, &fuzz_error));
    if (accepted(dr_config_load(config, path.text, &fuzz_error))) check_settings(config, &arena);
    fuzz_confine(false);
    dr_config_free(config);
    dr_arena_free(&arena);
    return 0;
}

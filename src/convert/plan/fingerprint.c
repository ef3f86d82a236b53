/* Hashes the settings and inputs of shards and folders, and explains a difference. */
#include "convert/plan/fingerprint.h"

#include <stdio.h>
#include <xxhash.h>

#include "text/json_read.h"

static const char *const input_names[DR_INPUT_COUNT] = {"frames", "labels", "images"};
static const char *const input_changes[DR_INPUT_COUNT] = {"the frames or their order changed", "labels changed",
                                                          "image files changed"};

dr_hex dr_hex_of(uint64_t hash) {
    dr_hex hex;
    snprintf(hex.text, sizeof hex.text, "%016" PRIx64, hash);
    return hex;
}

static void mix(uint64_t *hash, const void *data, size_t size) { *hash = XXH3_64bits_withSeed(data, size, *hash); }
static void mix_number(uint64_t *hash, uint64_t number) { mix(hash, &number, sizeof number); }
static void mix_text(uint64_t *hash, const char *text) { mix(hash, text ? text : "", text ? strlen(text) + 1 : 0); }

static void mix_fault(uint64_t *hash, const dr_fault *fault) {
    mix_text(hash, fault->file);
    mix_text(hash, fault->cause);
}

/* Labels count as parsed, and without their line numbers, so that the way a file is saved changes nothing. */
static void mix_labels(uint64_t *hash, const dr_source_frame *frame, const dr_source *source) {
    const uint32_t facts[] = {frame->box_count + frame->surplus, frame->declared_size[0], frame->declared_size[1],
                              frame->in_fractions};
    mix(hash, facts, sizeof facts);
    if (frame->fault) mix_fault(hash, frame->fault);
    for (size_t i = 0; !frame->fault && i < frame->box_count; i++) {
        const dr_box *box = &frame->boxes[i];
        const double numbers[] = {box->top, box->left, box->bottom, box->right, box->area, box->flags};
        mix(hash, numbers, sizeof numbers);
        mix_text(hash, source->classes.list.items[box->source_class]);
    }
}

static dr_status mix_shapes(uint64_t *hash, const dr_source_frame *frame, const dr_dataset_plan *dataset, dr_buf *bytes,
                            dr_error *err) {
    for (size_t i = 0; !dataset->shapes.is_survey && !frame->fault && i < frame->box_count; i++) {
        if (!frame->boxes[i].shapes) continue;
        dr_buf_clear(bytes);
        DR_TRY(dr_source_read_shapes(dataset->source, &frame->boxes[i], bytes, err));
        mix_number(hash, i);
        mix(hash, bytes->data, bytes->size);
    }
    return DR_OK;
}

static void hash_inputs(const dr_plan *plan, const dr_folder_plan *folder, size_t position, uint64_t stamp,
                        uint64_t inputs[DR_INPUT_COUNT]) {
    const dr_source_frame *frame = dr_planned_frame(folder, position);
    const char *names[] = {frame->id, frame->original_id, frame->image, frame->labels};
    for (size_t i = 0; i < DR_COUNT(names); i++) mix_text(&inputs[DR_INPUT_FRAMES], names[i]);
    if (plan->settings.layout == DR_LAYOUT_ENCODED)
        mix_number(&inputs[DR_INPUT_FRAMES], dr_planned_source_id(folder, position));
    mix_labels(&inputs[DR_INPUT_LABELS], frame, folder->dataset->source);
    inputs[DR_INPUT_IMAGES] = stamp;
}

static void write_settings(const dr_plan *plan, const dr_folder_plan *folder, bool with_sharding, dr_json *json) {
    dr_json_int(json, "revision", DR_OUTPUT_REVISION);
    dr_json_text(json, "source", folder->dataset->source->format->name);
    dr_json_texts(json, "classes", plan->classes, plan->class_count);
    if (plan->settings.source_ids) {
        dr_json_list(json, "class_ids");
        for (size_t i = 0; i < plan->class_count; i++) dr_json_int(json, NULL, plan->labels[i].id);
        dr_json_close(json);
    }
    dr_settings_write_shaping(&plan->settings, folder->dataset->settings, json);
    dr_shape_schema_write(&folder->dataset->shapes, json);
    if (with_sharding) dr_settings_write_sharding(&plan->settings, folder->dataset->settings, &folder->settings, json);
}

static dr_status fingerprint_shard(const dr_plan *plan, dr_folder_plan *folder, dr_shard_plan *shard,
                                   const uint64_t *stamps, dr_buf *scratch, dr_error *err) {
    shard->fingerprint = folder->settings_hash;
    mix_text(&shard->fingerprint, shard->name);
    for (size_t position = shard->first; position < shard->first + shard->count; position++) {
        uint64_t inputs[DR_INPUT_COUNT] = {0};
        hash_inputs(plan, folder, position, stamps[position], inputs);
        DR_TRY(mix_shapes(&inputs[DR_INPUT_LABELS], dr_planned_frame(folder, position), folder->dataset, scratch, err));
        mix(&shard->fingerprint, inputs, sizeof inputs);
        for (size_t i = 0; i < DR_INPUT_COUNT; i++) mix_number(&folder->inputs[i], inputs[i]);
    }
    mix_number(&folder->fingerprint, shard->fingerprint);
    return DR_OK;
}

dr_status dr_fingerprint_folder(const dr_plan *plan, dr_folder_plan *folder, const uint64_t *stamps, dr_error *err) {
    dr_buf text = {0};
    write_settings(plan, folder, false, &(dr_json){.out = &text});
    mix(&folder->settings_hash, text.data, text.size);
    dr_status st = dr_buf_status(&text, err);
    DR_EACH_SHARD(shard, folder) {
        if (st == DR_OK) st = fingerprint_shard(plan, folder, shard, stamps, &text, err);
    }
    for (size_t i = 0; i < folder->unmatched.count; i++) {
        mix_fault(&folder->inputs[DR_INPUT_LABELS], &folder->unmatched.items[i].where);
        mix_fault(&folder->fingerprint, &folder->unmatched.items[i].where);
    }
    dr_buf_free(&text);
    return st;
}

void dr_fingerprint_write(const dr_plan *plan, const dr_folder_plan *folder, dr_json *json) {
    dr_json_text(json, "fingerprint", dr_hex_of(folder->fingerprint).text);
    dr_json_map(json, "inputs");
    for (size_t i = 0; i < DR_INPUT_COUNT; i++) dr_json_text(json, input_names[i], dr_hex_of(folder->inputs[i]).text);
    dr_json_close(json);
    dr_json_map_block(json, "settings");
    write_settings(plan, folder, true, json);
    dr_json_close(json);
}

static bool has_hash(const dr_value *map, const char *key, uint64_t hash) {
    return dr_streq(dr_value_text_of(map, key), dr_hex_of(hash).text);
}

bool dr_fingerprint_matches(const dr_value *map, uint64_t fingerprint) {
    return has_hash(map, "fingerprint", fingerprint);
}

static void spell(const dr_value *value, dr_buf *out) {
    if (!value || value->kind < DR_VALUE_LIST) {
        dr_buf_puts(out, value ? value->text : "unset");
        return;
    }
    dr_buf_puts(out, value->kind == DR_VALUE_MAP ? "{" : "[");
    DR_EACH(child, value) {
        if (child->key) dr_buf_printf(out, "%s: ", child->key);
        spell(child, out);
        if (child->next) dr_buf_puts(out, ", ");
    }
    dr_buf_puts(out, value->kind == DR_VALUE_MAP ? "}" : "]");
}

static void explain_setting(const char *key, const dr_value *before, const dr_value *now, dr_buf *out) {
    enum { LONGEST_SHOWN = 120 };
    dr_buf old_text = {0}, new_text = {0};
    spell(before, &old_text);
    spell(now, &new_text);
    if (!dr_bytes_equal(dr_buf_bytes(&old_text), dr_buf_bytes(&new_text))) {
        if (out->size) dr_buf_puts(out, "; ");
        if (DR_MAX(old_text.size, new_text.size) > LONGEST_SHOWN)
            dr_buf_printf(out, "%s changed", key);
        else
            dr_buf_printf(out, "%s was %s and is now %s", key, dr_buf_text(&old_text), dr_buf_text(&new_text));
    }
    dr_buf_free(&old_text);
    dr_buf_free(&new_text);
}

static void explain(const dr_folder_plan *folder, const dr_value *manifest, const dr_value *now, dr_buf *out) {
    const dr_value *before = dr_value_get(manifest, "settings"), *inputs = dr_value_get(manifest, "inputs");
    if (!before || before->kind != DR_VALUE_MAP) {
        dr_buf_puts(out, "it was not written by a build");
        return;
    }
    DR_EACH(setting, now) { explain_setting(setting->key, dr_value_get(before, setting->key), setting, out); }
    DR_EACH(setting, before) {
        if (!dr_value_get(now, setting->key)) explain_setting(setting->key, setting, NULL, out);
    }
    for (size_t i = 0; i < DR_INPUT_COUNT; i++) {
        if (has_hash(inputs, input_names[i], folder->inputs[i])) continue;
        dr_buf_printf(out, "%s%s", out->size ? "; " : "", input_changes[i]);
        if (i != DR_INPUT_FRAMES) continue;
        /* Other frames have other labels and images, which would be no news. */
        const dr_value *read = dr_value_get(dr_value_get(manifest, "counts"), "frames_read");
        dr_buf_printf(out, " (%s then, %zu now)", read ? read->text : "?", folder->frame_count);
        break;
    }
    if (out->size == 0) dr_buf_puts(out, "its shards would be named or cut differently");
}

dr_status dr_fingerprint_explain(const dr_plan *plan, const dr_folder_plan *folder, const dr_value *manifest,
                                 dr_buf *out, dr_error *err) {
    dr_buf text = {0};
    dr_arena arena = {0};
    dr_value *now;
    dr_json json = {.out = &text};
    dr_json_map(&json, NULL);
    write_settings(plan, folder, true, &json);
    dr_json_close(&json);
    dr_status st = dr_buf_status(&text, err);
    if (st == DR_OK) st = dr_json_parse(dr_buf_bytes(&text), "settings", &arena, &now, err);
    if (st == DR_OK) explain(folder, manifest, now, out);
    dr_arena_free(&arena);
    dr_buf_free(&text);
    return st;
}

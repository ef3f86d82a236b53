/* Writing and reading saved states, for the operations and for a replay. */
#include "pipeline/state.h"

#include <stdio.h>
#include <xxhash.h>

#include "text/json_read.h"

/* A new version is due whenever an old state would lead to other records or other augmentation. */
enum { VERSION = 1, SAMPLE_BYTES = 128, SAMPLE_STRINGS = 4, HEX_DIGITS = 16 };

/* A writer that is within a map already. */
static dr_json start_members(dr_buf *out) {
    dr_buf_clear(out);
    return (dr_json){.out = out, .depth = 1};
}

void dr_stage_save(const dr_stage *stage, dr_buf *out) {
    dr_json state = start_members(out);
    stage->dataset->operation->save(stage, &state);
}

void dr_save_input(const dr_stage *stage, dr_json *state) {
    state->out->failed |= stage->input_state.failed;
    if (stage->input_state.size)
        dr_json_raw(state, NULL, dr_buf_bytes(&stage->input_state));
    else if (stage->input)
        stage->input->dataset->operation->save(stage->input, state);
}

dr_status dr_restore_input(dr_stage *stage, const dr_value *state, dr_error *err) {
    return stage->input ? stage->input->dataset->operation->restore(stage->input, state, err) : DR_OK;
}

void dr_save_count(const dr_stage *stage, const char *kind, int64_t count, dr_json *state) {
    dr_json_text(state, "kind", kind);
    dr_json_int(state, "cardinality", stage->dataset->cardinality);
    dr_json_ints(state, "arguments", stage->dataset->arguments, DR_COUNT(stage->dataset->arguments));
    dr_json_int(state, "count", count);
    dr_json_map(state, "input");
    dr_save_input(stage, state);
    dr_json_close(state);
}

static dr_status read_int(const dr_value *state, const char *key, int64_t lowest, int64_t highest, int64_t *out,
                          dr_error *err) {
    const dr_value *value;
    DR_TRY(dr_value_member(state, key, DR_VALUE_SCALAR, &value, err));
    return dr_value_int(value, lowest, highest, out, err);
}

static dr_status fail_other_pipeline(dr_error *err) {
    return dr_fail(err, DR_ERR_ARGUMENT, "the state is from other data, or another pipeline");
}

static dr_status check_cardinality(const dr_value *state, const dr_dataset *dataset, dr_error *err) {
    int64_t cardinality;
    DR_TRY(read_int(state, "cardinality", INT64_MIN, INT64_MAX, &cardinality, err));
    return cardinality == dataset->cardinality ? DR_OK : fail_other_pipeline(err);
}

dr_status dr_restore_count(dr_stage *stage, const char *kind, int64_t most, int64_t *count, const dr_value *state,
                           dr_error *err) {
    const dr_value *input, *list;
    int64_t arguments[DR_COUNT(stage->dataset->arguments)];
    DR_TRY(dr_state_expect_kind(state, kind, err));
    DR_TRY(dr_value_member(state, "arguments", DR_VALUE_LIST, &list, err));
    DR_TRY(dr_value_ints(list, DR_COUNT(arguments), INT64_MIN, INT64_MAX, arguments, err));
    if (memcmp(arguments, stage->dataset->arguments, sizeof arguments) != 0) return fail_other_pipeline(err);
    DR_TRY(check_cardinality(state, stage->dataset, err));
    DR_TRY(read_int(state, "count", 0, most, count, err));
    DR_TRY(dr_value_member(state, "input", DR_VALUE_MAP, &input, err));
    return dr_restore_input(stage, input, err);
}

dr_status dr_state_expect_kind(const dr_value *state, const char *kind, dr_error *err) {
    if (dr_streq(dr_value_text_of(state, "kind"), kind)) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "the state is from another pipeline");
}

void dr_state_write_hex(dr_json *state, const char *key, uint64_t value) {
    char text[HEX_DIGITS + 1];
    snprintf(text, sizeof text, "%016" PRIx64, value);
    dr_json_text(state, key, text);
}

dr_status dr_state_read_hex(const dr_value *state, const char *key, uint64_t *out, dr_error *err) {
    const char *text;
    DR_TRY(dr_value_member_text(state, key, &text, err));
    if (strlen(text) != HEX_DIGITS || strspn(text, "0123456789abcdef") != HEX_DIGITS)
        return dr_value_fail(state, err, DR_ERR_DATA, "'%s' is not 16 hexadecimal digits", key);
    *out = strtoull(text, NULL, 16);
    return DR_OK;
}

dr_status dr_state_write(const dr_buf *members, char **out, dr_error *err) {
    dr_buf text = {.failed = members->failed};
    dr_json state = {.out = &text};
    dr_json_map(&state, NULL);
    dr_json_int(&state, "version", VERSION);
    dr_json_raw(&state, NULL, dr_buf_bytes(members));
    dr_json_close(&state);
    return dr_buf_take_text(&text, out, err);
}

dr_status dr_state_parse(const char *text, dr_arena *arena, dr_value **out, dr_error *err) {
    uint64_t version;
    DR_TRY(dr_json_parse(dr_bytes_of(text), "state", arena, out, err));
    DR_TRY(dr_value_member_count(*out, "version", &version, err));
    if (version == VERSION) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "the state has version %" PRIu64 ", but detrec %s reads version %d", version,
                   dr_version(), VERSION);
}

/* Both ends and the middle: all of a large batch would cost as much as making it. */
static uint64_t digest_bytes(const uint8_t *data, size_t size, uint64_t digest) {
    if (size <= 3 * SAMPLE_BYTES) return XXH3_64bits_withSeed(data, size, digest);
    digest = XXH3_64bits_withSeed(data, SAMPLE_BYTES, digest + size);
    digest = XXH3_64bits_withSeed(data + size / 2, SAMPLE_BYTES, digest);
    return XXH3_64bits_withSeed(data + size - SAMPLE_BYTES, SAMPLE_BYTES, digest);
}

static uint64_t digest_element(const dr_element *element, uint64_t digest) {
    for (size_t i = 0; i < element->part_count; i++) digest = digest_element(element->parts[i], digest);
    if (element->kind != DR_ELEMENT_ARRAY) return digest;
    const dr_array *array = &element->array;
    if (array->dtype != DR_BYTES) return digest_bytes(array->data, array->count * dr_dtype_size(array->dtype), digest);
    const dr_bytes *strings = array->data;
    for (size_t i = 0; i < array->count; i += array->count / SAMPLE_STRINGS + 1)
        digest = digest_bytes(strings[i].data, strings[i].size, digest);
    return digest;
}

void dr_replay_advance(dr_replay *replay, const dr_element *element) {
    replay->reads++;
    replay->digest = element ? digest_element(element, replay->digest) : replay->digest + 1;
}

void dr_replay_save(const dr_replay *replay, const dr_dataset *dataset, dr_buf *out) {
    dr_json state = start_members(out);
    dr_json_text(&state, "kind", DR_REPLAY_KIND);
    dr_json_int(&state, "cardinality", dataset->cardinality);
    dr_json_ints(&state, "passes", replay->passes.items, replay->passes.count);
    dr_json_count(&state, "reads", replay->reads);
    dr_state_write_hex(&state, "digest", replay->digest);
}

dr_status dr_replay_read(const dr_value *state, const dr_dataset *dataset, dr_replay *out, dr_error *err) {
    const dr_value *passes;
    DR_TRY(dr_state_expect_kind(state, DR_REPLAY_KIND, err));
    DR_TRY(check_cardinality(state, dataset, err));
    DR_TRY(dr_value_member(state, "passes", DR_VALUE_LIST, &passes, err));
    DR_TRY(dr_passes_get(dataset, &out->passes, err));
    if (passes->count != out->passes.count) return fail_other_pipeline(err);
    DR_TRY(dr_value_ints(passes, passes->count, 0, INT64_MAX, out->passes.items, err));
    DR_TRY(dr_value_member_count(state, "reads", &out->reads, err));
    return dr_state_read_hex(state, "digest", &out->digest, err);
}

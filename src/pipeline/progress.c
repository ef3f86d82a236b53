#include "pipeline/progress.h"

#include <stdio.h>

#include <xxhash.h>

#include "text/json_read.h"
#include "text/json_write.h"

/* A new version is due whenever an old state would lead to other records or other augmentation. */
enum { VERSION = 1, SAMPLE_BYTES = 128, SAMPLE_STRINGS = 4 };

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

void dr_progress_advance(dr_progress *progress, const dr_dataset *dataset, const dr_element *element) {
    const dr_schedule *schedule = dr_load_schedule(dataset);
    if (schedule) {
        dr_schedule_next(schedule, &progress->cursor, &(dr_span){0});
        return;
    }
    progress->reads++;
    progress->digest = element ? digest_element(element, progress->digest) : progress->digest + 1;
}

/* As text, since many readers of JSON round numbers of 64 bits. */
static void write_hex(dr_json *json, const char *key, uint64_t value) {
    char text[17];
    snprintf(text, sizeof text, "%016" PRIx64, value);
    dr_json_text(json, key, text);
}

static dr_status read_hex(const dr_value *state, const char *key, uint64_t *out, dr_error *err) {
    const char *text;
    DR_TRY(dr_value_member_text(state, key, &text, err));
    if (strlen(text) != 16 || strspn(text, "0123456789abcdef") != 16)
        return dr_value_fail(state, err, DR_ERR_DATA, "'%s' is not 16 hexadecimal digits", key);
    *out = strtoull(text, NULL, 16);
    return DR_OK;
}

dr_status dr_progress_write(const dr_progress *progress, const dr_dataset *dataset, char **out, dr_error *err) {
    dr_buf text = {0};
    dr_json json = {&text};
    dr_json_map(&json, NULL);
    dr_json_int(&json, "version", VERSION);
    dr_json_text(&json, "kind", dr_load_schedule(dataset) ? "load" : "replay");
    if (dr_load_schedule(dataset)) {
        dr_load_order order = dr_load_order_of(dataset);
        write_hex(&json, "data", order.data);
        write_hex(&json, "seed", order.seed);
        dr_json_bool(&json, "shuffle", order.shuffle);
        dr_json_count(&json, "first_epoch", progress->cursor.first_epoch);
        dr_json_count(&json, "epoch", progress->cursor.epoch);
        dr_json_count(&json, "position", progress->cursor.position);
    } else {
        dr_json_int(&json, "cardinality", dataset->cardinality);
        dr_json_ints(&json, "passes", progress->passes.items, progress->passes.count);
        dr_json_count(&json, "reads", progress->reads);
        write_hex(&json, "digest", progress->digest);
    }
    dr_json_close(&json);
    return dr_buf_take_text(&text, out, err);
}

static dr_status read_cursor(const dr_value *state, const dr_dataset *dataset, dr_cursor *cursor, dr_error *err) {
    const dr_schedule *schedule = dr_load_schedule(dataset);
    dr_load_order order = dr_load_order_of(dataset);
    uint64_t data, seed;
    DR_TRY(read_hex(state, "data", &data, err));
    DR_TRY(read_hex(state, "seed", &seed, err));
    if (data != order.data) return dr_fail(err, DR_ERR_ARGUMENT, "the state is from other data");
    if (seed != order.seed)
        return dr_fail(err, DR_ERR_ARGUMENT, "the state is from seed %" PRId64 ", not %" PRId64, (int64_t)seed,
                       (int64_t)order.seed);
    if (!dr_streq(dr_value_text_of(state, "shuffle"), order.shuffle ? "true" : "false"))
        return dr_fail(err, DR_ERR_ARGUMENT, "the state is from a load %s shuffle", order.shuffle ? "without" : "with");
    DR_TRY(dr_value_member_count(state, "first_epoch", &cursor->first_epoch, err));
    DR_TRY(dr_value_member_count(state, "epoch", &cursor->epoch, err));
    DR_TRY(dr_value_member_count(state, "position", &cursor->position, err));
    if (cursor->position > schedule->length || cursor->epoch < cursor->first_epoch ||
        (schedule->epochs > 0 && cursor->epoch - cursor->first_epoch >= (uint64_t)schedule->epochs))
        return dr_fail(err, DR_ERR_ARGUMENT, "the state lies beyond the records or the epochs of this load");
    return DR_OK;
}

static dr_status read_replay(const dr_value *state, const dr_dataset *dataset, dr_progress *out, dr_error *err) {
    const dr_value *passes, *length;
    int64_t cardinality;
    DR_TRY(dr_value_member(state, "cardinality", DR_VALUE_SCALAR, &length, err));
    DR_TRY(dr_value_int(length, INT64_MIN, INT64_MAX, &cardinality, err));
    DR_TRY(dr_value_member(state, "passes", DR_VALUE_LIST, &passes, err));
    DR_TRY(dr_passes_get(dataset, &out->passes, err));
    if (cardinality != dataset->cardinality || passes->count != out->passes.count)
        return dr_fail(err, DR_ERR_ARGUMENT, "the state is from other data, or another pipeline");
    DR_TRY(dr_value_ints(passes, passes->count, 0, INT64_MAX, out->passes.items, err));
    DR_TRY(dr_value_member_count(state, "reads", &out->reads, err));
    return read_hex(state, "digest", &out->digest, err);
}

static dr_status read_state(const dr_value *state, const dr_dataset *dataset, dr_progress *out, dr_error *err) {
    bool is_load = dr_load_schedule(dataset);
    uint64_t version;
    DR_TRY(dr_value_member_count(state, "version", &version, err));
    if (version != VERSION)
        return dr_fail(err, DR_ERR_ARGUMENT, "the state has version %" PRIu64 ", but detrec %s reads version %d",
                       version, dr_version(), VERSION);
    if (!dr_streq(dr_value_text_of(state, "kind"), is_load ? "load" : "replay"))
        return dr_fail(err, DR_ERR_ARGUMENT, "the state is from another pipeline");
    return is_load ? read_cursor(state, dataset, &out->cursor, err) : read_replay(state, dataset, out, err);
}

dr_status dr_progress_read(const char *text, const dr_dataset *dataset, dr_progress *out, dr_error *err) {
    dr_arena arena = {0};
    dr_value *state;
    *out = (dr_progress){0};
    dr_status st = dr_json_parse(dr_bytes_of(text), "state", &arena, &state, err);
    if (st == DR_OK) st = read_state(state, dataset, out, err);
    dr_arena_free(&arena);
    if (st == DR_ERR_DATA && err) err->status = DR_ERR_ARGUMENT;
    return st == DR_ERR_DATA ? DR_ERR_ARGUMENT : st;
}

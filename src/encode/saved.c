/* An encoder's settings to and from JSON. */
#include "base/utf8.h"
#include "encode/settings.h"
#include "io/output.h"
#include "text/json_read.h"
#include "text/json_write.h"
#include "text/number.h"

#define FORMAT_NAME "detrec.encoder"
enum { FORMAT_VERSION = 1 };

static const char HEX_DIGITS[] = "0123456789abcdef";

/* Bytes that JSON has no string for become {"hex": "ff00"}. */
static void write_string(dr_json *json, const char *key, dr_bytes text) {
    if (dr_utf8_valid(text) && !memchr(text.data, 0, text.size)) {
        dr_json_bytes(json, key, text);
        return;
    }
    dr_buf hex = {0};
    dr_buf_hex(&hex, text);
    dr_json_map(json, key);
    dr_json_bytes(json, "hex", dr_buf_bytes(&hex));
    dr_json_close(json);
    json->out->failed |= hex.failed;
    dr_buf_free(&hex);
}

static void write_values(dr_json *json, const char *key, const dr_array *array, size_t axis, size_t *at) {
    if (axis < array->rank) {
        if (axis + 1 < array->rank)
            dr_json_list_block(json, key);
        else
            dr_json_list(json, key);
        for (int64_t i = 0; i < array->shape[axis]; i++) write_values(json, NULL, array, axis + 1, at);
        dr_json_close(json);
        return;
    }
    switch (array->dtype) {
    case DR_BOOL: dr_json_bool(json, key, ((const uint8_t *)array->data)[*at]); break;
    case DR_INT64: dr_json_int(json, key, ((const int64_t *)array->data)[*at]); break;
    case DR_FLOAT32: dr_json_float(json, key, ((const float *)array->data)[*at]); break;
    default: write_string(json, key, ((const dr_bytes *)array->data)[*at]);
    }
    ++*at;
}

static void write_element(dr_json *json, const char *key, const dr_element *element) {
    if (element->kind == DR_ELEMENT_ARRAY) {
        write_values(json, key, &element->array, 0, &(size_t){0});
        return;
    }
    if (element->part_count)
        dr_json_map_block(json, key);
    else
        dr_json_map(json, key);
    for (size_t i = 0; i < element->part_count; i++) write_element(json, element->keys[i], element->parts[i]);
    dr_json_close(json);
}

dr_status dr_encoder_save(const dr_encoder *encoder, const char *path, dr_error *err) {
    dr_buf text = {0};
    dr_json json = {.out = &text};
    dr_json_map_block(&json, NULL);
    dr_json_text(&json, "format", FORMAT_NAME);
    dr_json_int(&json, "version", FORMAT_VERSION);
    write_element(&json, "encoder", encoder->settings);
    dr_json_close(&json);
    dr_status st = dr_file_save(path, &text, err);
    dr_buf_free(&text);
    return st;
}

static dr_status read_string(const dr_value *value, dr_arena *arena, dr_bytes *out, dr_error *err) {
    const char *text;
    bool is_hex = value->kind == DR_VALUE_MAP;
    DR_TRY(is_hex ? dr_value_member_text(value, "hex", &text, err) : dr_value_text(value, &text, err));
    *out = dr_bytes_of(text);
    if (!is_hex) return DR_OK;
    if (out->size % 2 || text[strspn(text, HEX_DIGITS)])
        return dr_value_fail(value, err, DR_ERR_DATA, "expected pairs of lower-case hexadecimal digits");
    uint8_t *bytes = dr_arena_alloc(arena, out->size / 2 + 1, 1);
    if (!bytes) return dr_fail_nomem(err);
    for (size_t i = 0; i < out->size; i++)
        bytes[i / 2] = (uint8_t)(bytes[i / 2] << 4 | (strchr(HEX_DIGITS, text[i]) - HEX_DIGITS));
    *out = (dr_bytes){bytes, out->size / 2};
    return DR_OK;
}

static dr_status read_scalar(const dr_value *value, dr_dtype dtype, dr_arena *arena, void *out, dr_error *err) {
    double real;
    if (dtype == DR_BYTES) return read_string(value, arena, out, err);
    if (dtype == DR_INT64) return dr_value_int(value, INT64_MIN, INT64_MAX, out, err);
    if (dtype == DR_BOOL) {
        *(bool *)out = dr_streq(value->text, "true");
        if (*(bool *)out || dr_streq(value->text, "false")) return DR_OK;
        return dr_value_fail(value, err, DR_ERR_DATA, "expected true or false");
    }
    if (!dr_parse_c_real(value->text, true, &real)) return dr_value_fail(value, err, DR_ERR_DATA, "expected a number");
    *(float *)out = (float)real;
    return DR_OK;
}

/* The first list on each axis sets its length. */
static dr_status read_values(const dr_value *value, dr_array *array, size_t axis, dr_arena *arena, dr_buf *values,
                             dr_error *err) {
    if (axis == array->rank) {
        void *room = dr_buf_extend(values, dr_dtype_size(array->dtype));
        return room ? read_scalar(value, array->dtype, arena, room, err) : dr_fail_nomem(err);
    }
    DR_TRY(dr_value_expect(value, DR_VALUE_LIST, err));
    if (value == value->parent->first || axis == 0) array->shape[axis] = (int64_t)value->count;
    if ((int64_t)value->count != array->shape[axis])
        return dr_value_fail(value, err, DR_ERR_DATA, "expected %" PRId64 " values", array->shape[axis]);
    DR_EACH(item, value) { DR_TRY(read_values(item, array, axis + 1, arena, values, err)); }
    return DR_OK;
}

static dr_status read_array(const dr_value *value, const dr_setting *setting, dr_arena *arena, dr_element **out,
                            dr_error *err) {
    dr_array array = {.dtype = setting->dtype, .rank = setting->rank};
    dr_buf values = {0};
    dr_status st = read_values(value, &array, 0, arena, &values, err);
    if (st == DR_OK) st = dr_element_new_array(array.dtype, array.rank, array.shape, values.data, out, err);
    dr_buf_free(&values);
    return st;
}

/* One encoder's settings, or else a map of those by column. The caller frees *out after a failure too. */
static dr_status read_map(const dr_value *map, bool holds_encoders, dr_arena *arena, dr_element **out, dr_error *err) {
    const dr_encoder_kind *kind = NULL;
    DR_TRY(dr_value_expect(map, DR_VALUE_MAP, err));
    DR_TRY(dr_element_new_dict(NULL, NULL, 0, out, err));
    if (map->count && !holds_encoders) DR_TRY(dr_find_encoder_kind(dr_value_text_of(map, "kind"), &kind, err));
    DR_EACH(member, map) {
        const dr_setting *setting = NULL;
        dr_element *part = NULL;
        if (kind) DR_TRY(dr_find_setting(kind, member->key, &setting, err));
        dr_status st = setting && !setting->holds_encoders ? read_array(member, setting, arena, &part, err)
                                                           : read_map(member, setting != NULL, arena, &part, err);
        if (st != DR_OK) dr_element_free(part);
        DR_TRY(st);
        DR_TRY(dr_settings_put(out, member->key, part, err));
    }
    return DR_OK;
}

static dr_status read_file(const char *path, dr_arena *arena, dr_element **settings, dr_error *err) {
    dr_value *root;
    const dr_value *encoder;
    uint64_t version;
    DR_TRY(dr_json_load(path, arena, &root, err));
    if (!dr_streq(dr_value_text_of(root, "format"), FORMAT_NAME))
        return dr_fail(err, DR_ERR_DATA, "%s: is not an encoder that detrec saved", path);
    DR_TRY(dr_value_member_count(root, "version", &version, err));
    if (version != FORMAT_VERSION)
        return dr_fail(err, DR_ERR_DATA, "%s: has version %" PRIu64 ", and this detrec reads version %d", path, version,
                       FORMAT_VERSION);
    DR_TRY(dr_value_member(root, "encoder", DR_VALUE_MAP, &encoder, err));
    return read_map(encoder, false, arena, settings, err);
}

dr_status dr_encoder_load(const char *path, dr_encoder **out, dr_error *err) {
    dr_arena arena = {0};
    dr_element *settings = NULL;
    *out = NULL;
    path = dr_hide_secrets(path);
    dr_status st = read_file(path, &arena, &settings, err);
    if (st == DR_OK) st = dr_encoder_new(settings, out, err);
    dr_element_free(settings);
    dr_arena_free(&arena);
    if (st != DR_ERR_ARGUMENT) return st;
    if (err) err->status = DR_ERR_DATA; /* The fault is the file's, not the caller's. */
    return dr_fail_within(err, DR_ERR_DATA, "%s", path);
}

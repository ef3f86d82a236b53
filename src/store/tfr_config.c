/* Writes a schema as tfr_config.txt, and reads one back. */
#include "store/tfr_config.h"

#include "base/words.h"
#include "io/path.h"
#include "tensor/dtype.h"
#include "text/json_read.h"

static const char *const parse_types[] = {"", "tf.string", "tf.float32", "tf.int64"}; /* By dr_feature_kind. */

void dr_tfr_config_write(dr_schema schema, uint64_t length, dr_buf *out) {
    dr_json json = {.out = out};
    dr_json_map(&json, NULL);
    for (size_t i = 0; i < schema.count; i++) {
        const dr_field *field = &schema.fields[i];
        if (!dr_field_is_raw(field)) continue;
        dr_json_map(&json, field->name);
        dr_json_text(&json, "parse_type", parse_types[field->stored]);
        dr_json_text(&json, "decode_type", dr_path_format("tf.%s", dr_dtype_name(field->dtype)).text);
        dr_json_ints(&json, "shape", field->shape, field->rank);
        dr_json_close(&json);
    }
    dr_json_count(&json, "length", length);
    dr_json_close(&json);
}

static dr_status read_field(const dr_value *entry, dr_field *field, dr_error *err) {
    const char *parse_type;
    DR_TRY(dr_value_member_text(entry, "parse_type", &parse_type, err));
    ptrdiff_t kind = dr_match_word(parse_type, parse_types, DR_COUNT(parse_types));
    if (kind <= DR_FEATURE_NONE) return dr_value_fail(entry, err, DR_ERR_DATA, "unknown parse_type '%s'", parse_type);
    *field = (dr_field){
        .name = entry->key, .stored = (dr_feature_kind)kind, .dtype = dr_feature_kind_dtype((dr_feature_kind)kind)};

    const dr_value *decode_type = dr_value_get(entry, "decode_type"), *shape = dr_value_get(entry, "shape");
    if (decode_type && decode_type->text[0] && !dr_streq(decode_type->text, parse_type)) {
        const char *name = decode_type->text;
        if (kind != DR_FEATURE_BYTES || !dr_starts_with(name, "tf.") ||
            !dr_dtype_from_name(name + strlen("tf."), &field->dtype))
            return dr_value_fail(entry, err, DR_ERR_DATA, "%s cannot be decoded as '%s'", parse_type, name);
    }
    if (shape) return dr_field_read_shape(shape, field, err);
    /* Without a shape a raw array is flat, and anything else is a scalar. */
    if (dr_field_is_raw(field)) field->shape[field->rank++] = -1;
    return DR_OK;
}

dr_status dr_tfr_config_load(const char *folder, dr_arena *arena, dr_schema *schema, int64_t *length, dr_error *err) {
    dr_value *document;
    DR_TRY(dr_json_load(dr_path_join(folder, DR_TFR_CONFIG_NAME).text, arena, &document, err));
    DR_TRY(dr_value_expect(document, DR_VALUE_MAP, err));
    dr_field *fields = dr_arena_alloc(arena, document->count, sizeof *fields);
    if (!fields) return dr_fail_nomem(err);
    *schema = (dr_schema){.fields = fields, .count = 0};
    *length = -1;
    DR_EACH(entry, document) {
        if (entry->kind == DR_VALUE_MAP)
            DR_TRY(read_field(entry, &fields[schema->count++], err));
        else if (dr_streq(entry->key, "length"))
            DR_TRY(dr_value_int(entry, 0, INT64_MAX, length, err));
    }
    dr_schema_sort(schema, arena);
    return dr_arena_status(arena, err);
}

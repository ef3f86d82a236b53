/* Looking fields up, and the schema as detrec.json has it. */
#include "store/schema.h"

#include "base/words.h"
#include "tensor/dtype.h"

static const char *const kind_names[] = {"none", "bytes", "float", "int64"};

const char *dr_feature_kind_name(dr_feature_kind kind) { return kind_names[kind]; }

dr_dtype dr_feature_kind_dtype(dr_feature_kind kind) {
    return kind == DR_FEATURE_FLOAT ? DR_FLOAT32 : kind == DR_FEATURE_INT64 ? DR_INT64 : DR_BYTES;
}

static int compare_name(const void *name, const void *field) {
    dr_bytes a = *(const dr_bytes *)name, b = dr_bytes_of((*(const dr_field *const *)field)->name);
    return a.size != b.size || a.size == 0 ? DR_COMPARE(a.size, b.size) : memcmp(a.data, b.data, a.size);
}

static int compare_fields(const void *first, const void *second) {
    dr_bytes name = dr_bytes_of((*(const dr_field *const *)first)->name);
    return compare_name(&name, second);
}

void dr_schema_sort(dr_schema *schema, dr_arena *arena) {
    schema->by_name = dr_arena_alloc(arena, schema->count, sizeof(dr_field *));
    if (!schema->by_name) return;
    for (size_t i = 0; i < schema->count; i++) schema->by_name[i] = &schema->fields[i];
    qsort((void *)schema->by_name, schema->count, sizeof(dr_field *), compare_fields);
}

const dr_field *dr_schema_find(dr_schema schema, dr_bytes name) {
    if (schema.by_name) {
        const dr_field **found =
            bsearch(&name, (const void *)schema.by_name, schema.count, sizeof(dr_field *), compare_name);
        return found ? *found : NULL;
    }
    for (size_t i = 0; i < schema.count; i++)
        if (dr_bytes_equal(dr_bytes_of(schema.fields[i].name), name)) return &schema.fields[i];
    return NULL;
}

bool dr_schema_has(dr_schema schema, const dr_field *wanted) {
    const dr_field *field = dr_schema_find(schema, dr_bytes_of(wanted->name));
    return field && field->stored == wanted->stored && field->dtype == wanted->dtype && field->rank == wanted->rank &&
           memcmp(field->shape, wanted->shape, field->rank * sizeof *field->shape) == 0;
}

dr_bytes dr_single_string(const dr_example *example, const char *name) {
    const dr_feature *feature = dr_example_find(example, name);
    bool is_one = feature && feature->kind == DR_FEATURE_BYTES && feature->count == 1;
    return is_one ? *(const dr_bytes *)feature->values : (dr_bytes){0};
}

void dr_schema_write(dr_schema schema, dr_json *json) {
    dr_json_map_block(json, "schema");
    for (size_t i = 0; i < schema.count; i++) {
        const dr_field *field = &schema.fields[i];
        dr_json_map(json, field->name);
        dr_json_text(json, "stored", kind_names[field->stored]);
        dr_json_text(json, "dtype", dr_dtype_name(field->dtype));
        dr_json_ints(json, "shape", field->shape, field->rank);
        dr_json_close(json);
    }
    dr_json_close(json);
}

dr_status dr_field_read_shape(const dr_value *list, dr_field *field, dr_error *err) {
    DR_TRY(dr_value_expect(list, DR_VALUE_LIST, err));
    if (list->count > DR_MAX_RANK) return dr_value_fail(list, err, DR_ERR_DATA, "more than %d dimensions", DR_MAX_RANK);
    int64_t known[DR_MAX_RANK];
    size_t known_count = 0, bytes;
    field->rank = 0;
    DR_EACH(dimension, list) {
        int64_t *length = &field->shape[field->rank++];
        DR_TRY(dr_value_int(dimension, -1, INT64_MAX, length, err));
        if (*length >= 0) known[known_count++] = *length;
    }
    if (field->rank - known_count > 1) return dr_value_fail(list, err, DR_ERR_DATA, "only one dimension may be -1");
    if (!dr_array_bytes(field->dtype, known, known_count, &bytes))
        return dr_value_fail(list, err, DR_ERR_DATA, "no array is that large");
    return DR_OK;
}

static dr_status read_field(const dr_value *entry, dr_field *field, dr_error *err) {
    const char *stored, *dtype;
    const dr_value *shape;
    DR_TRY(dr_value_member_text(entry, "stored", &stored, err));
    DR_TRY(dr_value_member_text(entry, "dtype", &dtype, err));
    DR_TRY(dr_value_member(entry, "shape", DR_VALUE_LIST, &shape, err));
    ptrdiff_t kind = dr_match_word(stored, kind_names, DR_COUNT(kind_names));
    if (kind <= DR_FEATURE_NONE) return dr_value_fail(entry, err, DR_ERR_DATA, "unknown kind of list '%s'", stored);
    *field = (dr_field){.name = entry->key, .stored = (dr_feature_kind)kind};
    if (!dr_dtype_from_name(dtype, &field->dtype))
        return dr_value_fail(entry, err, DR_ERR_DATA, "unknown dtype '%s'", dtype);
    if (!dr_field_is_raw(field) && field->dtype != dr_feature_kind_dtype(field->stored))
        return dr_value_fail(entry, err, DR_ERR_DATA, "a list of %s cannot hold %s", stored, dtype);
    return dr_field_read_shape(shape, field, err);
}

dr_status dr_schema_read(const dr_value *map, dr_arena *arena, dr_schema *out, dr_error *err) {
    dr_field *fields = dr_arena_alloc(arena, map->count, sizeof *fields);
    if (!fields) return dr_fail_nomem(err);
    *out = (dr_schema){.fields = fields};
    DR_EACH(entry, map) { DR_TRY(read_field(entry, &fields[out->count++], err)); }
    dr_schema_sort(out, arena);
    return dr_arena_status(arena, err);
}

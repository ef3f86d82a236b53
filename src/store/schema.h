/* The features that records hold, with the arrays that they stand for. */
#pragma once

#include <detrec/store.h>

#include "text/json_write.h"
#include "text/value.h"

typedef struct dr_schema {
    const dr_field *fields;
    size_t count;
    const dr_field **by_name; /* NULL unless dr_schema_sort() has made it. */
} dr_schema;

/* Initialisers of a field that is a list of any length. */
#define DR_LIST_FIELD(key, kind, type)                                                                                 \
    {                                                                                                                  \
        .name = (key), .stored = (kind), .dtype = (type), .rank = 1, .shape = { -1 }                                   \
    }
#define DR_STRINGS(key) DR_LIST_FIELD(key, DR_FEATURE_BYTES, DR_BYTES)
#define DR_INTS(key) DR_LIST_FIELD(key, DR_FEATURE_INT64, DR_INT64)
#define DR_FLOATS(key) DR_LIST_FIELD(key, DR_FEATURE_FLOAT, DR_FLOAT32)

/* "bytes", "float", "int64" or "none". */
const char *dr_feature_kind_name(dr_feature_kind kind);
/* The type of a list's own values. */
dr_dtype dr_feature_kind_dtype(dr_feature_kind kind);

static inline bool dr_field_is_raw(const dr_field *field) {
    return field->stored == DR_FEATURE_BYTES && field->dtype != DR_BYTES;
}
/* Lets dr_schema_find() search by halves, for a schema that may be wide. Running out of memory is marked in `arena`. */
void dr_schema_sort(dr_schema *schema, dr_arena *arena);
const dr_field *dr_schema_find(dr_schema schema, dr_bytes name);

/* Whether the schema has a field of that name, type and shape. */
bool dr_schema_has(dr_schema schema, const dr_field *wanted);
/* Empty unless the feature is one byte string. */
dr_bytes dr_single_string(const dr_example *example, const char *name);

/* The `schema` member of detrec.json. */
void dr_schema_write(dr_schema schema, dr_json *json);
dr_status dr_schema_read(const dr_value *map, dr_arena *arena, dr_schema *out, dr_error *err);
/* Reads a list of dimensions into a field whose dtype is set. */
dr_status dr_field_read_shape(const dr_value *list, dr_field *field, dr_error *err);

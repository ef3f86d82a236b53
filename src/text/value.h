/* A parsed JSON or YAML document. Scalars keep their text, and whoever reads one says which type it should be. */
#pragma once

#include "base/arena.h"

typedef enum dr_value_kind { DR_VALUE_NULL, DR_VALUE_SCALAR, DR_VALUE_LIST, DR_VALUE_MAP } dr_value_kind;

typedef struct dr_value {
    dr_value_kind kind;
    uint32_t line;    /* From 1; 0 when unknown. */
    const char *file; /* For messages. */
    const char *key;  /* Within a map, else NULL. */
    const char *text; /* A scalar's, else "". */
    size_t count;     /* Children. */
    struct dr_value *first, *last, *next, *parent;
} dr_value;

#define DR_EACH(child, container)                                                                                      \
    for (const dr_value *(child) = (container) ? (container)->first : NULL; (child); (child) = (child)->next)

/* Makes a value in `arena`, as the last child of `parent` unless that is NULL. Strings are not copied. */
dr_value *dr_value_add(dr_arena *arena, dr_value *parent, const char *key, dr_value_kind kind);
/* The same for a deep copy of `value`, which shares its strings. */
dr_value *dr_value_copy(dr_arena *arena, dr_value *parent, const char *key, const dr_value *value);

/* NULL if `map` is NULL or no map, or if the key is absent or null. */
const dr_value *dr_value_get(const dr_value *map, const char *key);

/* A scalar member's text, or "". */
const char *dr_value_text_of(const dr_value *map, const char *key);

/* Lays `layer` over the map `base`: maps merge by key, null removes a key, and anything else replaces. */
dr_status dr_value_merge(dr_arena *arena, dr_value *base, const dr_value *layer, dr_error *err);

/* Fails as "file:line: key.path: <message>". */
void dr_value_error(const dr_value *value, dr_error *err, dr_status status, const char *format, ...) DR_PRINTF(4, 5);
#define dr_value_fail(value, err, status, ...) (dr_value_error(value, err, status, __VA_ARGS__), (status))

/* Readers of values speak of bad data. In a config, a setting or a state, that is a bad argument. */
static inline dr_status dr_as_bad_argument(dr_status st, dr_error *err) {
    if (st != DR_ERR_DATA) return st;
    if (err) err->status = DR_ERR_ARGUMENT;
    return DR_ERR_ARGUMENT;
}

/* Typed reads, which fail with DR_ERR_DATA and say what was expected. */
dr_status dr_value_expect(const dr_value *value, dr_value_kind kind, dr_error *err);
dr_status dr_value_text(const dr_value *value, const char **out, dr_error *err);
dr_status dr_value_int(const dr_value *value, int64_t lowest, int64_t highest, int64_t *out, dr_error *err);
dr_status dr_value_real(const dr_value *value, double lowest, double highest, double *out, dr_error *err);
/* The index of the value among `words`, which ends with NULL. */
dr_status dr_value_choice(const dr_value *value, const char *const *words, int *out, dr_error *err);
/* A list of exactly `count` numbers. */
dr_status dr_value_ints(const dr_value *value, size_t count, int64_t lowest, int64_t highest, int64_t *out,
                        dr_error *err);
dr_status dr_value_reals(const dr_value *value, size_t count, double lowest, double highest, double *out,
                         dr_error *err);
/* A list of scalars, as an array in `arena`. */
dr_status dr_value_texts(const dr_value *value, dr_arena *arena, const char ***out, size_t *count, dr_error *err);

/* The same reads for a key that must be there. */
dr_status dr_value_member(const dr_value *map, const char *key, dr_value_kind kind, const dr_value **out,
                          dr_error *err);
dr_status dr_value_member_text(const dr_value *map, const char *key, const char **out, dr_error *err);
dr_status dr_value_member_count(const dr_value *map, const char *key, uint64_t *out, dr_error *err);

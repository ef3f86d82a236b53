/* Writes JSON into a buffer. Every call takes the member's key, or NULL outside a map. */
#pragma once

#include "base/buffer.h"

/* Start from {.out = &buf}. Containers are laid out on one line unless they are opened as blocks. */
typedef struct dr_json {
    dr_buf *out;
    uint32_t depth;
    uint32_t maps, blocks; /* Bit n describes the container at depth n. */
    bool after_member;
} dr_json;

void dr_json_map(dr_json *json, const char *key);
void dr_json_list(dr_json *json, const char *key);
/* A member per line. An outermost block ends with a newline. */
void dr_json_map_block(dr_json *json, const char *key);
void dr_json_list_block(dr_json *json, const char *key);
void dr_json_close(dr_json *json);

/* NULL gives null. Bytes that are not UTF-8 become U+FFFD. */
void dr_json_text(dr_json *json, const char *key, const char *text);
void dr_json_bytes(dr_json *json, const char *key, dr_bytes text);
void dr_json_int(dr_json *json, const char *key, int64_t value);
void dr_json_count(dr_json *json, const char *key, uint64_t value);
void dr_json_bool(dr_json *json, const char *key, bool value);
/* JSON has no NaN or infinity, so those become the strings "nan", "inf" and "-inf". */
void dr_json_double(dr_json *json, const char *key, double value);
void dr_json_float(dr_json *json, const char *key, float value);
/* As dr_buf_decimal() writes it. */
void dr_json_decimal(dr_json *json, const char *key, double value, unsigned decimals);
void dr_json_texts(dr_json *json, const char *key, const char *const *texts, size_t count);
void dr_json_ints(dr_json *json, const char *key, const int64_t *values, size_t count);
/* A member that is JSON already. */
void dr_json_raw(dr_json *json, const char *key, dr_bytes text);

/* Appends a quoted string, which YAML reads as JSON does. */
void dr_buf_quoted(dr_buf *out, dr_bytes text);
/* The same for one of our own configs, without quotes where it needs none. */
void dr_yaml_write_text(const char *name, dr_buf *out);

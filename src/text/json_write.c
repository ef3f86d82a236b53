/* Lays out JSON's commas, brackets and indentation, and escapes its strings. */
#include "text/json_write.h"

#include <math.h>

#include "base/utf8.h"
#include "base/words.h"
#include "text/number.h"

void dr_buf_quoted(dr_buf *out, dr_bytes text) {
    dr_buf_puts(out, "\"");
    for (size_t at = 0; at < text.size;) {
        uint32_t c;
        size_t length = dr_utf8_decode(text.data + at, text.size - at, &c);
        if (length == 0)
            dr_buf_puts(out, "\\ufffd");
        else if (c == '"' || c == '\\')
            dr_buf_printf(out, "\\%c", (int)c);
        /* Some readers take the first two for line ends, and YAML forbids the others. */
        else if (dr_is_control(c) || c == 0x2028 || c == 0x2029 || c == 0xfffe || c == 0xffff)
            dr_buf_printf(out, "\\u%04" PRIx32, c);
        else
            dr_buf_append(out, text.data + at, length);
        at += length ? length : 1;
    }
    dr_buf_puts(out, "\"");
}

static bool in_block(const dr_json *json) { return json->blocks >> json->depth & 1; }
static void new_line(dr_json *json, uint32_t depth) { dr_buf_printf(json->out, "\n%*s", (int)depth * 2, ""); }

static void begin_member(dr_json *json, const char *key) {
    if (json->after_member && json->depth > 0) dr_buf_puts(json->out, in_block(json) ? "," : ", ");
    if (in_block(json)) new_line(json, json->depth);
    json->after_member = true;
    if (!key) return;
    dr_buf_quoted(json->out, dr_bytes_of(key));
    dr_buf_puts(json->out, ": ");
}

static void open_container(dr_json *json, const char *key, bool map, bool block) {
    begin_member(json, key);
    dr_buf_puts(json->out, map ? "{" : "[");
    json->depth++;
    uint32_t bit = 1u << json->depth;
    json->maps = map ? json->maps | bit : json->maps & ~bit;
    json->blocks = block ? json->blocks | bit : json->blocks & ~bit;
    json->after_member = false;
}

void dr_json_map(dr_json *json, const char *key) { open_container(json, key, true, false); }
void dr_json_list(dr_json *json, const char *key) { open_container(json, key, false, false); }
void dr_json_map_block(dr_json *json, const char *key) { open_container(json, key, true, true); }
void dr_json_list_block(dr_json *json, const char *key) { open_container(json, key, false, true); }

void dr_json_close(dr_json *json) {
    if (in_block(json) && json->after_member) new_line(json, json->depth - 1);
    dr_buf_puts(json->out, json->maps >> json->depth & 1 ? "}" : "]");
    if (in_block(json) && json->depth == 1) dr_buf_puts(json->out, "\n");
    json->depth--;
    json->after_member = true;
}

void dr_json_raw(dr_json *json, const char *key, dr_bytes text) {
    begin_member(json, key);
    dr_buf_append(json->out, text.data, text.size);
}

void dr_json_bytes(dr_json *json, const char *key, dr_bytes text) {
    begin_member(json, key);
    dr_buf_quoted(json->out, text);
}

void dr_json_text(dr_json *json, const char *key, const char *text) {
    if (text)
        dr_json_bytes(json, key, dr_bytes_of(text));
    else
        dr_json_raw(json, key, dr_bytes_of("null"));
}

void dr_json_int(dr_json *json, const char *key, int64_t value) {
    begin_member(json, key);
    dr_buf_printf(json->out, "%" PRId64, value);
}

void dr_json_count(dr_json *json, const char *key, uint64_t value) {
    begin_member(json, key);
    dr_buf_printf(json->out, "%" PRIu64, value);
}

void dr_json_bool(dr_json *json, const char *key, bool value) {
    dr_json_raw(json, key, dr_bytes_of(value ? "true" : "false"));
}

static void put_real(dr_json *json, const char *key, double value, bool single) {
    begin_member(json, key);
    if (isnan(value))
        dr_buf_puts(json->out, "\"nan\"");
    else if (isinf(value))
        dr_buf_puts(json->out, value > 0 ? "\"inf\"" : "\"-inf\"");
    else
        dr_buf_real(json->out, value, single);
}

void dr_json_double(dr_json *json, const char *key, double value) { put_real(json, key, value, false); }
void dr_json_float(dr_json *json, const char *key, float value) { put_real(json, key, value, true); }

void dr_json_decimal(dr_json *json, const char *key, double value, unsigned decimals) {
    begin_member(json, key);
    dr_buf_decimal(json->out, value, decimals);
}

void dr_json_texts(dr_json *json, const char *key, const char *const *texts, size_t count) {
    dr_json_list(json, key);
    for (size_t i = 0; i < count; i++) dr_json_text(json, NULL, texts[i]);
    dr_json_close(json);
}

void dr_json_ints(dr_json *json, const char *key, const int64_t *values, size_t count) {
    dr_json_list(json, key);
    for (size_t i = 0; i < count; i++) dr_json_int(json, NULL, values[i]);
    dr_json_close(json);
}

void dr_yaml_write_text(const char *name, dr_buf *out) {
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./";
    if (name[0] && !name[strspn(name, plain)] && !dr_equal_nocase(name, "null"))
        dr_buf_puts(out, name);
    else
        dr_buf_quoted(out, dr_bytes_of(name));
}

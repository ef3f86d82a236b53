/* Builds and merges trees of values, and reads them with messages that name the file, line and key. */
#include "text/value.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/words.h"
#include "text/number.h"

dr_value *dr_value_add(dr_arena *arena, dr_value *parent, const char *key, dr_value_kind kind) {
    dr_value *value = dr_arena_alloc(arena, 1, sizeof *value);
    if (!value) return NULL;
    *value = (dr_value){.kind = kind, .file = parent ? parent->file : "", .key = key, .text = "", .parent = parent};
    if (!parent) return value;
    if (parent->last)
        parent->last->next = value;
    else
        parent->first = value;
    parent->last = value;
    parent->count++;
    return value;
}

/* Makes `to` a copy of `from` without moving it within its parent. */
static bool assign(dr_arena *arena, dr_value *to, const dr_value *from) {
    *to = (dr_value){.kind = from->kind,
                     .line = from->line,
                     .file = from->file,
                     .text = from->text,
                     .key = to->key,
                     .next = to->next,
                     .parent = to->parent};
    DR_EACH(child, from) {
        if (!dr_value_copy(arena, to, child->key, child)) return false;
    }
    return true;
}

dr_value *dr_value_copy(dr_arena *arena, dr_value *parent, const char *key, const dr_value *value) {
    dr_value *copy = dr_value_add(arena, parent, key, value->kind);
    return copy && assign(arena, copy, value) ? copy : NULL;
}

static dr_value *find(const dr_value *map, const char *key) {
    dr_value *child = map && map->kind == DR_VALUE_MAP ? map->first : NULL;
    while (child && !dr_streq(child->key, key)) child = child->next;
    return child;
}

const dr_value *dr_value_get(const dr_value *map, const char *key) {
    const dr_value *child = find(map, key);
    return child && child->kind != DR_VALUE_NULL ? child : NULL;
}

const char *dr_value_text_of(const dr_value *map, const char *key) {
    const dr_value *member = find(map, key);
    return member ? member->text : "";
}

dr_status dr_value_merge(dr_arena *arena, dr_value *base, const dr_value *layer, dr_error *err) {
    DR_EACH(over, layer) {
        dr_value *under = find(base, over->key);
        if (under && under->kind == DR_VALUE_MAP && over->kind == DR_VALUE_MAP)
            DR_TRY(dr_value_merge(arena, under, over, err));
        else if (under ? !assign(arena, under, over) : !dr_value_copy(arena, base, over->key, over))
            return dr_fail_nomem(err);
    }
    return DR_OK;
}

static void append_key_path(dr_buf *out, const dr_value *value) {
    if (!value->parent) return;
    append_key_path(out, value->parent);
    if (value->key) {
        dr_buf_printf(out, "%s%s", value->parent->parent ? "." : "", value->key);
        return;
    }
    size_t index = 0;
    for (const dr_value *sibling = value->parent->first; sibling != value; sibling = sibling->next) index++;
    dr_buf_printf(out, "[%zu]", index);
}

void dr_value_error(const dr_value *value, dr_error *err, dr_status status, const char *format, ...) {
    char cause[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    dr_buf place = {0};
    dr_buf_puts(&place, value->file);
    if (value->line) dr_buf_printf(&place, ":%" PRIu32, value->line);
    if (value->parent && place.size) dr_buf_puts(&place, ": ");
    append_key_path(&place, value);
    dr_error_set(err, status, "%s%s%s", dr_buf_text(&place), place.size ? ": " : "", cause);
    dr_buf_free(&place);
}

static const char *const kind_names[] = {"nothing", "a single value", "a list", "a map"};

static dr_status fail_expected(const dr_value *value, const char *expected, dr_error *err) {
    if (value->kind == DR_VALUE_SCALAR)
        return dr_value_fail(value, err, DR_ERR_DATA, "expected %s, found '%.200s'", expected, value->text);
    return dr_value_fail(value, err, DR_ERR_DATA, "expected %s, found %s", expected, kind_names[value->kind]);
}

dr_status dr_value_expect(const dr_value *value, dr_value_kind kind, dr_error *err) {
    return value->kind == kind ? DR_OK : fail_expected(value, kind_names[kind], err);
}

dr_status dr_value_text(const dr_value *value, const char **out, dr_error *err) {
    *out = value->text;
    return dr_value_expect(value, DR_VALUE_SCALAR, err);
}

dr_status dr_value_int(const dr_value *value, int64_t lowest, int64_t highest, int64_t *out, dr_error *err) {
    if (dr_parse_whole(value->text, out) && *out >= lowest && *out <= highest) return DR_OK;
    char expected[96] = "a whole number";
    if (highest < INT64_MAX)
        snprintf(expected, sizeof expected, "a whole number from %" PRId64 " to %" PRId64, lowest, highest);
    else if (lowest > INT64_MIN)
        snprintf(expected, sizeof expected, "a whole number of %" PRId64 " or more", lowest);
    return fail_expected(value, expected, err);
}

dr_status dr_value_real(const dr_value *value, double lowest, double highest, double *out, dr_error *err) {
    if (dr_parse_finite(value->text, out) && *out >= lowest && *out <= highest) return DR_OK;
    char expected[96];
    snprintf(expected, sizeof expected, "a number from %g to %g", lowest, highest);
    return fail_expected(value, expected, err);
}

dr_status dr_value_choice(const dr_value *value, const char *const *words, int *out, dr_error *err) {
    DR_TRY(dr_value_expect(value, DR_VALUE_SCALAR, err));
    size_t count = 0;
    while (words[count]) count++;
    ptrdiff_t match = dr_match_word(value->text, words, count);
    if (match < 0)
        return dr_value_fail(value, err, DR_ERR_DATA, "unknown value '%s'; %s", value->text,
                             dr_hint_for(value->text, words, count).text);
    *out = (int)match;
    return DR_OK;
}

dr_status dr_value_ints(const dr_value *value, size_t count, int64_t lowest, int64_t highest, int64_t *out,
                        dr_error *err) {
    char expected[64];
    snprintf(expected, sizeof expected, "a list of %zu whole numbers", count);
    if (value->kind != DR_VALUE_LIST) return fail_expected(value, expected, err);
    if (value->count != count)
        return dr_value_fail(value, err, DR_ERR_DATA, "expected %s, found %zu", expected, value->count);
    DR_EACH(item, value) { DR_TRY(dr_value_int(item, lowest, highest, out++, err)); }
    return DR_OK;
}

dr_status dr_value_reals(const dr_value *value, size_t count, double lowest, double highest, double *out,
                         dr_error *err) {
    if (value->kind != DR_VALUE_LIST || value->count != count)
        return dr_value_fail(value, err, DR_ERR_DATA, "expected a list of %zu numbers", count);
    DR_EACH(item, value) { DR_TRY(dr_value_real(item, lowest, highest, out++, err)); }
    return DR_OK;
}

dr_status dr_value_texts(const dr_value *value, dr_arena *arena, const char ***out, size_t *count, dr_error *err) {
    DR_TRY(dr_value_expect(value, DR_VALUE_LIST, err));
    *count = 0;
    *out = dr_arena_alloc(arena, value->count, sizeof **out);
    if (!*out) return dr_fail_nomem(err);
    DR_EACH(item, value) { DR_TRY(dr_value_text(item, &(*out)[(*count)++], err)); }
    return DR_OK;
}

dr_status dr_value_member(const dr_value *map, const char *key, dr_value_kind kind, const dr_value **out,
                          dr_error *err) {
    DR_TRY(dr_value_expect(map, DR_VALUE_MAP, err));
    *out = dr_value_get(map, key);
    if (!*out) return dr_value_fail(map, err, DR_ERR_DATA, "'%s' is missing", key);
    return dr_value_expect(*out, kind, err);
}

dr_status dr_value_member_text(const dr_value *map, const char *key, const char **out, dr_error *err) {
    const dr_value *member;
    DR_TRY(dr_value_member(map, key, DR_VALUE_SCALAR, &member, err));
    *out = member->text;
    return DR_OK;
}

dr_status dr_value_member_count(const dr_value *map, const char *key, uint64_t *out, dr_error *err) {
    const dr_value *member;
    int64_t count = 0;
    DR_TRY(dr_value_member(map, key, DR_VALUE_SCALAR, &member, err));
    DR_TRY(dr_value_int(member, 0, INT64_MAX, &count, err));
    *out = (uint64_t)count;
    return DR_OK;
}

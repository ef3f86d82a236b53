/* Turns libyaml's events into a tree of values, within the limits on depth, length and aliases. */
#include "text/yaml_read.h"

#include <yaml.h>

#include "base/names.h"
#include "base/words.h"
#include "text/text.h"

/* Aliases and `<<` can make a few lines stand for billions of values. */
enum { MAX_ALIASED_VALUES = 100000, MAX_ALIASED_BYTES = 64 << 20 };

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    dr_bytes text;
    const char *name;
    dr_arena *arena;
    dr_names anchor_names;
    DR_LIST(const dr_value *) anchors; /* By the number of the name. */
    dr_limits limits;
    size_t aliased_values, aliased_bytes;
} yaml_reader;

static uint32_t event_line(const yaml_reader *r) { return (uint32_t)r->event.start_mark.line + 1; }

static dr_status fail_here(const yaml_reader *r, const char *cause, const char *word, dr_error *err) {
    return dr_fail(err, DR_ERR_DATA, "%s:%" PRIu32 ": %s%s", r->name, event_line(r), cause, word);
}

/* A likely cause of a syntax error that the user cannot see in an editor. */
static const char *syntax_hint(dr_bytes text) {
    if (memmem(text.data, text.size, "\n\t", 2)) return " (YAML is indented with spaces, not tabs)";
    if (memmem(text.data, text.size, "\xc2\xa0", 2))
        return " (the file has a no-break space, which YAML does not take for a space)";
    return "";
}

static dr_status advance(yaml_reader *r, dr_error *err) {
    yaml_event_delete(&r->event);
    if (yaml_parser_parse(&r->parser, &r->event)) {
        if (r->event.type != YAML_SCALAR_EVENT || r->event.data.scalar.length <= (size_t)r->limits.line_bytes)
            return DR_OK;
        return dr_fail(err, DR_ERR_DATA, "%s:%" PRIu32 ": a value is " DR_TOO_LONG, r->name, event_line(r),
                       r->limits.line_bytes);
    }
    if (r->parser.error == YAML_MEMORY_ERROR) return dr_fail_nomem(err);
    return dr_fail(err, DR_ERR_DATA, "%s:%zu: not valid YAML at column %zu: %s%s", r->name,
                   r->parser.problem_mark.line + 1, r->parser.problem_mark.column + 1, r->parser.problem,
                   syntax_hint(r->text));
}

static dr_status remember_anchor(yaml_reader *r, const char *anchor, const dr_value *value, dr_error *err) {
    uint32_t number;
    if (!anchor) return DR_OK;
    DR_TRY(dr_names_add(&r->anchor_names, anchor, &number, err));
    if (number == r->anchors.count && !DR_PUSH(&r->anchors)) return dr_fail_nomem(err);
    r->anchors.items[number] = value;
    return DR_OK;
}

/* Counts a copy of `value` at `depth` against the limits on aliases. False once one is exceeded. */
static bool count_alias(yaml_reader *r, const dr_value *value, int64_t depth) {
    r->aliased_bytes += strlen(value->text) + (value->key ? strlen(value->key) : 0);
    if (++r->aliased_values > MAX_ALIASED_VALUES || r->aliased_bytes > MAX_ALIASED_BYTES || depth > r->limits.depth)
        return false;
    DR_EACH(child, value) {
        if (!count_alias(r, child, depth + 1)) return false;
    }
    return true;
}

static dr_status read_alias(yaml_reader *r, dr_value *parent, const char *key, int64_t depth, dr_value **out,
                            dr_error *err) {
    uint32_t number;
    const char *anchor = (const char *)r->event.data.alias.anchor;
    if (!dr_names_find(&r->anchor_names, anchor, &number)) return fail_here(r, "unknown alias *", anchor, err);
    if (!count_alias(r, r->anchors.items[number], depth))
        return fail_here(r, "aliases expand too far at *", anchor, err);
    *out = dr_value_copy(r->arena, parent, key, r->anchors.items[number]);
    return *out ? DR_OK : dr_fail_nomem(err);
}

static const char *scalar_text(yaml_reader *r) {
    return dr_arena_strndup(r->arena, (const char *)r->event.data.scalar.value, r->event.data.scalar.length);
}

static bool scalar_is_null(const yaml_event_t *event) {
    const char *text = (const char *)event->data.scalar.value;
    return event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (!text[0] || dr_streq(text, "~") || dr_equal_nocase(text, "null"));
}

static dr_status read_value(yaml_reader *r, dr_value *parent, const char *key, int64_t depth, dr_value **out,
                            dr_error *err);

/* Adds the members that `<<` brings and the map lacks. */
static dr_status merge_members(yaml_reader *r, dr_value *map, dr_names *keys, const dr_value *from, dr_error *err) {
    if (from->kind != DR_VALUE_LIST) DR_TRY(dr_value_expect(from, DR_VALUE_MAP, err));
    DR_EACH(member, from) {
        uint32_t number;
        if (from->kind == DR_VALUE_LIST) {
            DR_TRY(merge_members(r, map, keys, member, err));
        } else if (!dr_names_find(keys, member->key, &number)) {
            if (!count_alias(r, member, 0)) return fail_here(r, "aliases expand too far at ", "<<", err);
            DR_TRY(dr_names_add(keys, member->key, &number, err));
            if (!dr_value_copy(r->arena, map, member->key, member)) return dr_fail_nomem(err);
        }
    }
    return DR_OK;
}

static dr_status read_members(yaml_reader *r, dr_value *map, dr_names *keys, int64_t depth, dr_error *err) {
    dr_value *merged = NULL;
    for (;;) {
        DR_TRY(advance(r, err));
        if (r->event.type == YAML_MAPPING_END_EVENT) return merged ? merge_members(r, map, keys, merged, err) : DR_OK;
        if (r->event.type != YAML_SCALAR_EVENT) return fail_here(r, "a key must be a single value", "", err);
        const char *key = scalar_text(r);
        uint32_t number, line = event_line(r);
        if (dr_names_find(keys, key, &number)) return fail_here(r, "this key is given twice: ", key, err);
        DR_TRY(dr_names_add(keys, key, &number, err));
        DR_TRY(advance(r, err));
        dr_value *member;
        bool merges = dr_streq(key, "<<");
        DR_TRY(read_value(r, merges ? NULL : map, key, depth, &member, err));
        member->line = line;
        if (merges) merged = member;
    }
}

static dr_status read_items(yaml_reader *r, dr_value *list, int64_t depth, dr_error *err) {
    for (dr_value *item;;) {
        DR_TRY(advance(r, err));
        if (r->event.type == YAML_SEQUENCE_END_EVENT) return DR_OK;
        DR_TRY(read_value(r, list, NULL, depth, &item, err));
    }
}

/* Reads the value that starts at the current event. */
static dr_status read_value(yaml_reader *r, dr_value *parent, const char *key, int64_t depth, dr_value **out,
                            dr_error *err) {
    const yaml_event_t *event = &r->event;
    if (event->type == YAML_ALIAS_EVENT) return read_alias(r, parent, key, depth, out, err);
    dr_value_kind kind = DR_VALUE_NULL;
    if (event->type == YAML_MAPPING_START_EVENT) kind = DR_VALUE_MAP;
    if (event->type == YAML_SEQUENCE_START_EVENT) kind = DR_VALUE_LIST;
    if (event->type == YAML_SCALAR_EVENT && !scalar_is_null(event)) kind = DR_VALUE_SCALAR;
    if (kind >= DR_VALUE_LIST && depth >= r->limits.depth)
        return dr_fail(err, DR_ERR_DATA, "%s:%" PRIu32 ": " DR_TOO_DEEP, r->name, event_line(r), r->limits.depth);
    const yaml_char_t *anchor = event->data.scalar.anchor;
    if (kind == DR_VALUE_MAP) anchor = event->data.mapping_start.anchor;
    if (kind == DR_VALUE_LIST) anchor = event->data.sequence_start.anchor;
    const char *kept_anchor = anchor ? dr_arena_strdup(r->arena, (const char *)anchor) : NULL;
    dr_value *value = *out = dr_value_add(r->arena, parent, key, kind);
    if (!value) return dr_fail_nomem(err);
    value->file = r->name;
    value->line = event_line(r);
    if (kind == DR_VALUE_SCALAR) value->text = scalar_text(r);
    if (kind == DR_VALUE_LIST) DR_TRY(read_items(r, value, depth + 1, err));
    if (kind == DR_VALUE_MAP) {
        dr_names keys = {0};
        dr_status st = read_members(r, value, &keys, depth + 1, err);
        dr_names_free(&keys);
        DR_TRY(st);
    }
    /* Only now, so that a value cannot contain itself. */
    return remember_anchor(r, kept_anchor, value, err);
}

static dr_status read_stream(yaml_reader *r, dr_value **out, dr_error *err) {
    for (*out = NULL; r->event.type != YAML_STREAM_END_EVENT;) {
        DR_TRY(advance(r, err));
        if (r->event.type != YAML_DOCUMENT_START_EVENT) continue;
        dr_value *document;
        DR_TRY(advance(r, err));
        DR_TRY(read_value(r, NULL, NULL, 0, &document, err));
        if (document->kind == DR_VALUE_NULL) continue;
        if (*out) return dr_value_fail(document, err, DR_ERR_DATA, "a second YAML document; only one is read");
        *out = document;
    }
    if (!*out) *out = dr_value_add(r->arena, NULL, NULL, DR_VALUE_NULL);
    if (*out) (*out)->file = r->name;
    return dr_arena_status(r->arena, err);
}

dr_status dr_yaml_parse(dr_bytes text, const char *name, const dr_limits *limits, dr_arena *arena, dr_value **out,
                        dr_error *err) {
    yaml_reader r = {.text = text, .name = dr_arena_strdup(arena, name), .arena = arena, .limits = *limits};
    if (!yaml_parser_initialize(&r.parser)) return dr_fail_nomem(err);
    yaml_parser_set_input_string(&r.parser, text.data, text.size);
    dr_status st = read_stream(&r, out, err);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    dr_names_free(&r.anchor_names);
    free(r.anchors.items);
    return st;
}

static void forget_lines(dr_value *value) {
    value->line = 0;
    for (dr_value *child = value->first; child; child = child->next) forget_lines(child);
}

dr_status dr_yaml_parse_snippet(const char *text, const char *name, dr_arena *arena, dr_value **out, dr_error *err) {
    DR_TRY(dr_yaml_parse(dr_bytes_of(text), name, &DR_DEFAULT_LIMITS, arena, out, err));
    forget_lines(*out);
    return DR_OK;
}

dr_status dr_yaml_load(const char *path, const dr_limits *limits, dr_arena *arena, dr_value **out, dr_error *err) {
    dr_buf text = {0};
    dr_status st = dr_text_load_document(path, limits, &text, err);
    if (st == DR_OK) st = dr_yaml_parse(dr_buf_bytes(&text), path, limits, arena, out, err);
    dr_buf_free(&text);
    return st;
}

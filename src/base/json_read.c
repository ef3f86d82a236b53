#include "base/json_read.h"

#include <yajl/yajl_parse.h>

#include "base/limits.h"
#include "base/text.h"

typedef struct {
    dr_arena *arena;
    const char *name, *key;
    dr_value *root, *open;
    int64_t depth;
} tree_builder;

static dr_value *add(tree_builder *tree, dr_value_kind kind) {
    dr_value *value = dr_value_add(tree->arena, tree->open, tree->key, kind);
    if (value) value->file = tree->name;
    if (!tree->root) tree->root = value;
    tree->key = NULL;
    return value;
}

static int on_null(void *tree) { return add(tree, DR_VALUE_NULL) != NULL; }

static int on_number(void *context, const char *text, size_t length) {
    tree_builder *tree = context;
    dr_value *value = add(tree, DR_VALUE_SCALAR);
    if (value) value->text = dr_arena_strndup(tree->arena, text, length);
    return !tree->arena->failed;
}

static int on_boolean(void *tree, int truth) { return on_number(tree, truth ? "true" : "false", truth ? 4 : 5); }
static int on_string(void *tree, const uint8_t *text, size_t length) {
    return on_number(tree, (const char *)text, length);
}

static int on_key(void *context, const uint8_t *text, size_t length) {
    tree_builder *tree = context;
    tree->key = dr_arena_strndup(tree->arena, (const char *)text, length);
    return !tree->arena->failed;
}

static int open_container(tree_builder *tree, dr_value_kind kind) {
    tree->open = add(tree, kind);
    return tree->open && ++tree->depth <= DR_DEFAULT_LIMITS.depth;
}

static int on_map(void *tree) { return open_container(tree, DR_VALUE_MAP); }
static int on_list(void *tree) { return open_container(tree, DR_VALUE_LIST); }

static int on_close(void *context) {
    tree_builder *tree = context;
    tree->open = tree->open->parent;
    tree->depth--;
    return 1;
}

static dr_status fail_syntax(yajl_handle parser, dr_bytes text, size_t at, const tree_builder *tree, dr_error *err) {
    DR_TRY(dr_arena_status(tree->arena, err));
    size_t line = 1;
    for (size_t i = 0; i < DR_MIN(at, text.size); i++) line += text.data[i] == '\n';
    if (tree->depth > DR_DEFAULT_LIMITS.depth)
        return dr_fail(err, DR_ERR_DATA, "%s:%zu: nested deeper than the limit of %" PRId64, tree->name, line,
                       DR_DEFAULT_LIMITS.depth);
    uint8_t *message = yajl_get_error(parser, 0, NULL, 0);
    const char *cause = message ? (const char *)message : "";
    dr_error_set(err, DR_ERR_DATA, "%s:%zu: not valid JSON: %.*s", tree->name, line, (int)strcspn(cause, "\n"), cause);
    yajl_free_error(parser, message);
    return DR_ERR_DATA;
}

dr_status dr_json_parse(dr_bytes text, const char *name, dr_arena *arena, dr_value **out, dr_error *err) {
    static const yajl_callbacks callbacks = {on_null, on_boolean, NULL,     NULL,    on_number, on_string,
                                             on_map,  on_key,     on_close, on_list, on_close};
    tree_builder tree = {arena, dr_arena_strdup(arena, name)};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &tree);
    if (!parser) return dr_fail_nomem(err);
    dr_status st = DR_OK;
    if (yajl_parse(parser, text.data, text.size) != yajl_status_ok)
        st = fail_syntax(parser, text, yajl_get_bytes_consumed(parser), &tree, err);
    else if (yajl_complete_parse(parser) != yajl_status_ok)
        st = fail_syntax(parser, text, text.size, &tree, err);
    yajl_free(parser);
    *out = tree.root;
    return st;
}

dr_status dr_json_load(const char *path, dr_arena *arena, dr_value **out, dr_error *err) {
    dr_buf text = {0};
    dr_status st = dr_text_load(path, &text, err);
    if (st == DR_OK) st = dr_json_parse(dr_buf_bytes(&text), path, arena, out, err);
    dr_buf_free(&text);
    return st;
}

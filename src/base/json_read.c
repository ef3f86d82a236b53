#include "base/json_read.h"

#include <setjmp.h>
#include <unistd.h>
#include <yajl/yajl_parse.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

enum { ITEM_DEPTH = 2, PIECE_BYTES = 256 << 10 };

typedef struct {
    yajl_handle parser;
    dr_arena parser_memory;
    jmp_buf out_of_memory;
    const char *name, *key;
    dr_arena *arena;
    dr_value *root, *open;
    int64_t depth, max_depth;
    size_t line, offset; /* Where the bytes that are being fed start. */
    dr_status status;
    dr_error *err;
    /* When streaming, each item is a tree of its own, and nothing is kept of what lies around the items. */
    const dr_json_items *items;
    dr_buf section;
    size_t item_number;
} json_reader;

static bool finish_item(json_reader *r) {
    if (r->arena->failed) return false;
    if (!r->items || r->depth != ITEM_DEPTH) return true;
    if (!r->root->key)
        r->status = r->items->take(r->items->context, dr_buf_text(&r->section), ++r->item_number, r->root, r->err);
    r->root = NULL;
    dr_arena_reset(r->arena);
    return r->status == DR_OK;
}

static bool around_items(const json_reader *r) { return r->items && r->depth < ITEM_DEPTH; }

static dr_value *add(json_reader *r, dr_value_kind kind) {
    dr_value *value = dr_value_add(r->arena, r->open, r->key, kind);
    if (value) value->file = r->name;
    if (!r->root) r->root = value;
    r->key = NULL;
    return value;
}

static int on_null(void *r) { return around_items(r) || (add(r, DR_VALUE_NULL) && finish_item(r)); }

static int on_number(void *context, const char *text, size_t length) {
    json_reader *r = context;
    if (around_items(r)) return true;
    dr_value *value = add(r, DR_VALUE_SCALAR);
    if (value) value->text = dr_arena_strndup(r->arena, text, length);
    return value && finish_item(r);
}

static int on_boolean(void *r, int truth) { return on_number(r, truth ? "true" : "false", truth ? 4 : 5); }
static int on_string(void *r, const uint8_t *text, size_t length) { return on_number(r, (const char *)text, length); }

static int on_key(void *context, const uint8_t *text, size_t length) {
    json_reader *r = context;
    if (around_items(r)) {
        dr_buf_clear(&r->section);
        dr_buf_append(&r->section, text, length);
        r->item_number = 0;
        r->arena->failed |= r->section.failed;
    } else {
        r->key = dr_arena_strndup(r->arena, (const char *)text, length);
    }
    return !r->arena->failed;
}

static int open_container(json_reader *r, dr_value_kind kind) {
    if (!around_items(r)) r->open = add(r, kind);
    return ++r->depth <= r->max_depth && !r->arena->failed;
}

static int on_map(void *r) { return open_container(r, DR_VALUE_MAP); }
static int on_list(void *r) { return open_container(r, DR_VALUE_LIST); }

static int on_close(void *context) {
    json_reader *r = context;
    r->depth--;
    if (around_items(r)) return true;
    r->open = r->open->parent;
    return finish_item(r);
}

static void pass(json_reader *r, const uint8_t *data, size_t size) {
    r->offset += size;
    for (const uint8_t *end = data + size; data < end && (data = memchr(data, '\n', (size_t)(end - data))); data++)
        r->line++;
}

/* `near` is the text around the fault. */
static dr_status fail_parse(json_reader *r, dr_bytes near) {
    DR_TRY(r->status);
    DR_TRY(dr_arena_status(r->arena, r->err));
    if (r->depth > r->max_depth)
        return dr_fail(r->err, DR_ERR_DATA, "%s:%zu: nested deeper than the limit of %" PRId64, r->name, r->line,
                       r->max_depth);
    const char *cause = (const char *)yajl_get_error(r->parser, 0, NULL, 0);
    dr_error_set(r->err, DR_ERR_DATA, "%s:%zu: not valid JSON at byte %zu, near `%.*s`: %.*s", r->name, r->line,
                 r->offset, (int)near.size, (const char *)near.data, (int)strcspn(cause, "\n"), cause);

    return DR_ERR_DATA;
}

static dr_status feed(json_reader *r, const uint8_t *data, size_t size) {
    enum { SHOWN_BYTES = 16 };
    bool parsed = yajl_parse(r->parser, data, size) == yajl_status_ok;
    size_t used = parsed ? size : DR_MIN(size, yajl_get_bytes_consumed(r->parser)),
           first = used - DR_MIN(used, SHOWN_BYTES);
    pass(r, data, used);
    return parsed ? DR_OK : fail_parse(r, (dr_bytes){data + first, DR_MIN(size, used + SHOWN_BYTES) - first});
}

/* yajl uses what it allocates without looking, so a failure must jump past it. Its memory is an arena's, which leaves
 * nothing to clean up; each piece starts with its size. */
static void *reallocate(void *context, void *old, size_t size) {
    json_reader *r = context;
    uint64_t *piece = dr_arena_alloc(&r->parser_memory, size / sizeof *piece + 2, sizeof *piece);
    if (!piece) longjmp(r->out_of_memory, 1);
    piece[0] = size;
    if (old) memcpy(piece + 1, old, DR_MIN(size, ((uint64_t *)old)[-1]));
    return piece + 1;
}

static void *allocate(void *context, size_t size) { return reallocate(context, NULL, size); }
static void release(void *context, void *memory) { (void)context, (void)memory; }

typedef dr_status (*feeder)(json_reader *r, void *input);

static dr_status parse_guarded(json_reader *r, feeder feed_all, void *input) {
    static const yajl_callbacks callbacks = {on_null, on_boolean, NULL,     NULL,    on_number, on_string,
                                             on_map,  on_key,     on_close, on_list, on_close};
    if (setjmp(r->out_of_memory)) return dr_fail_nomem(r->err);
    r->line = 1;
    r->parser = yajl_alloc(&callbacks, &(yajl_alloc_funcs){allocate, reallocate, release, r}, r);
    DR_TRY(feed_all(r, input));
    return yajl_complete_parse(r->parser) == yajl_status_ok ? DR_OK : fail_parse(r, dr_bytes_of("the end"));
}

static dr_status parse(json_reader *r, feeder feed_all, void *input) {
    dr_status st = parse_guarded(r, feed_all, input);
    dr_arena_free(&r->parser_memory);
    return st;
}

static dr_status feed_text(json_reader *r, void *text) {
    return feed(r, ((dr_bytes *)text)->data, ((dr_bytes *)text)->size);
}

dr_status dr_json_parse(dr_bytes text, const char *name, dr_arena *arena, dr_value **out, dr_error *err) {
    json_reader r = {
        .name = dr_arena_strdup(arena, name), .arena = arena, .max_depth = DR_DEFAULT_LIMITS.depth, .err = err};
    dr_status st = parse(&r, feed_text, &text);
    *out = r.root;
    return st;
}

dr_status dr_json_load(const char *path, dr_arena *arena, dr_value **out, dr_error *err) {
    dr_buf text = {0};
    dr_status st = dr_text_load(path, &text, err);
    if (st == DR_OK) st = dr_json_parse(dr_buf_bytes(&text), path, arena, out, err);
    dr_buf_free(&text);
    return st;
}

/* The length of `: [...]` or `: {...}` at the start of a text that ends with a NUL; 0 if it is not all there. */
static size_t bulky_value_length(const char *text) {
    const char *at = text + strspn(text, ": \t\r\n");
    if (*at != '[' && *at != '{') return 0;
    for (size_t depth = 0; *(at += strcspn(at, "[]{}\"")); at++) {
        if (*at == '"') {
            for (at++; *(at += strcspn(at, "\"\\")) == '\\' && at[1];) at += 2;
            if (*at != '"') break;
        } else if (*at == '[' || *at == '{') {
            depth++;
        } else if (--depth == 0) {
            return (size_t)(at + 1 - text);
        }
    }
    return 0;
}

/* Feeds a piece that ends with a NUL. A bulky value that lies wholly in it is replaced by null, since finding its end
 * is several times faster than parsing it. The parser confirms each key, so text inside a string cannot pass for one.
 */
static dr_status feed_without_bulk(json_reader *r, const uint8_t *data, size_t size) {
    dr_path quoted = dr_path_format("\"%s\"", r->items->bulky_key);
    const uint8_t *end = data + size;
    for (const char *key; (key = strstr((const char *)data, quoted.text));) {
        const uint8_t *after_key = (const uint8_t *)key + strlen(quoted.text);
        DR_TRY(feed(r, data, (size_t)(after_key - data)));
        size_t length =
            r->key && dr_streq(r->key, r->items->bulky_key) ? bulky_value_length((const char *)after_key) : 0;
        if (length && yajl_parse(r->parser, (const uint8_t *)":null", 5) != yajl_status_ok)
            return fail_parse(r, dr_bytes_of(quoted.text));
        pass(r, after_key, length);
        data = after_key + length;
    }
    return feed(r, data, (size_t)(end - data));
}

typedef struct {
    int fd;
    dr_buf piece;
} open_file;

static dr_status feed_file(json_reader *r, void *file) {
    int fd = ((open_file *)file)->fd;
    dr_buf *piece = &((open_file *)file)->piece;
    for (size_t got = PIECE_BYTES; got == PIECE_BYTES;) {
        if (!dr_buf_reset(piece, PIECE_BYTES)) return dr_fail_nomem(r->err);
        DR_TRY(dr_file_read(fd, r->name, piece->data, PIECE_BYTES, &got, r->err));
        piece->size = got;
        dr_bytes first = {piece->data, r->offset == 0 ? got : 0};
        /* Only small files come in UTF-16, so those are converted whole. */
        if (dr_is_utf16(first)) {
            DR_TRY(dr_text_load(r->name, piece, r->err));
            return feed_without_bulk(r, piece->data, piece->size);
        }
        size_t mark = dr_bytes_start_with(first, DR_UTF8_BOM) ? 3 : 0;
        DR_TRY(feed_without_bulk(r, (const uint8_t *)dr_buf_text(piece) + mark, got - mark));
    }
    return DR_OK;
}

dr_status dr_json_stream(const char *path, const dr_json_items *items, dr_error *err) {
    open_file file = {0};
    DR_TRY(dr_file_open(path, &file.fd, NULL, err));
    dr_arena arena = {0};
    json_reader r = {.name = path, .arena = &arena, .max_depth = items->max_depth, .err = err, .items = items};
    dr_status st = parse(&r, feed_file, &file);
    close(file.fd);
    dr_buf_free(&file.piece);
    dr_buf_free(&r.section);
    dr_arena_free(&arena);
    return st;
}

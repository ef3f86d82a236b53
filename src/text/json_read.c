/* Turns yajl's events into a tree of values, or into one small tree for each item of a streamed file. */
#include "text/json_read.h"

#include <setjmp.h>
#include <yajl/yajl_parse.h>

#include "base/utf8.h"
#include "io/file.h"
#include "text/text.h"

enum { ITEM_DEPTH = 2, PIECE_BYTES = 256 << 10 };
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

typedef struct {
    yajl_handle parser;
    dr_arena parser_memory;
    jmp_buf out_of_memory;
    const char *name, *key;
    dr_arena *arena;
    dr_value *root, *open;
    dr_limits limits;
    int64_t depth;
    size_t tokens; /* Met so far. */
    bool too_long;
    size_t line, offset; /* Where the bytes that are being fed start. */
    size_t string_end;   /* Of the last string or key among those bytes; 0 if there is none. */
    bool in_string;      /* Whether the bytes before them end inside a string. */
    dr_status status;
    dr_error *err;
    /* When streaming, each item is a tree of its own, and nothing is kept of what lies around the items. */
    const dr_json_items *items;
    dr_buf section;
    size_t item_number;
    int64_t bulk_depth; /* Inside a bulky value, the depth just within its brackets; else 0. */
    dr_value *bulk;     /* The value that is given in its place. */
    struct kept_bulk {
        dr_value *value;
        int64_t depth;
        size_t first_token;
    } kept_bulk; /* Inside a bulky value that is wanted; else zeros. */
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

static bool outside_items(const json_reader *r) {
    return r->items && (r->depth < ITEM_DEPTH || r->bulk_depth || !r->items->take);
}

/* yajl lets overlong forms, halves of surrogate pairs and NUL through. Each such byte becomes U+FFFD, as it would when
 * written. Refusing them would cost a whole COCO file for one odd caption. */
static const char *copy_text(json_reader *r, const uint8_t *text, size_t length) {
    size_t plain = 0;
    while (plain < length && text[plain] - 1u < 0x7f) plain++;
    if (plain == length) return dr_arena_strndup(r->arena, (const char *)text, length);
    dr_buf repaired = {0};
    for (size_t at = 0, size; at < length; at += size ? size : 1) {
        size = text[at] ? dr_utf8_decode(text + at, length - at, &(uint32_t){0}) : 0;
        if (size)
            dr_buf_append(&repaired, text + at, size);
        else
            dr_buf_puts(&repaired, REPLACEMENT_CHARACTER);
    }
    const char *kept = dr_arena_strdup(r->arena, dr_buf_text(&repaired));
    r->arena->failed |= repaired.failed;
    dr_buf_free(&repaired);
    return kept;
}

/* A kept bulky value that grows too large is skipped from there on. */
static void bound_kept_bulk(json_reader *r) {
    dr_value *value = r->kept_bulk.value;
    if (!value || r->tokens - r->kept_bulk.first_token <= r->items->most_bulk_values) return;
    value->kind = DR_VALUE_SCALAR;
    value->text = DR_JSON_TOO_BULKY;
    value->count = 0;
    value->first = value->last = r->bulk = r->kept_bulk.value = NULL;
    r->open = value->parent;
    r->key = NULL;
    r->bulk_depth = r->kept_bulk.depth;
}

static bool count_token(json_reader *r, size_t length) {
    r->tokens++;
    bound_kept_bulk(r);
    r->too_long = length > (size_t)r->limits.line_bytes;
    return !r->too_long;
}

static bool report_member(json_reader *r, dr_value_kind kind, const char *text, size_t length) {
    if (r->depth != 1 || !r->items->see_member) return true;
    dr_value member = {.kind = kind,
                       .file = r->name,
                       .key = dr_buf_text(&r->section),
                       .text = dr_arena_strndup(r->arena, text, length)};
    r->items->see_member(r->items->context, &member);
    dr_arena_reset(r->arena);
    return !r->arena->failed;
}

static dr_value *add(json_reader *r, dr_value_kind kind) {
    dr_value *value = dr_value_add(r->arena, r->open, r->key, kind);
    if (value) value->file = r->name;
    if (!r->root) r->root = value;
    r->key = NULL;
    return value;
}

static int on_null(void *r) {
    if (!count_token(r, 0)) return false;
    return outside_items(r) || (add(r, DR_VALUE_NULL) && finish_item(r));
}

static int on_number(void *context, const char *text, size_t length) {
    json_reader *r = context;
    if (!count_token(r, length)) return false;
    if (r->bulk_depth && r->bulk) {
        r->bulk->kind = DR_VALUE_SCALAR;
        r->bulk->text = "true";
    }
    if (outside_items(r)) return report_member(r, DR_VALUE_SCALAR, text, length);
    dr_value *value = add(r, DR_VALUE_SCALAR);
    if (value) value->text = copy_text(r, (const uint8_t *)text, length);
    return value && finish_item(r);
}

static int on_boolean(void *r, int truth) { return on_number(r, truth ? "true" : "false", truth ? 4 : 5); }

static int on_string(void *context, const uint8_t *text, size_t length) {
    json_reader *r = context;
    r->string_end = yajl_get_bytes_consumed(r->parser);
    return on_number(r, (const char *)text, length);
}

static int on_key(void *context, const uint8_t *text, size_t length) {
    json_reader *r = context;
    r->string_end = yajl_get_bytes_consumed(r->parser);
    if (!count_token(r, length)) return false;
    if (r->bulk_depth) return true;
    if (outside_items(r)) {
        dr_buf_clear(&r->section);
        dr_buf_append(&r->section, text, length);
        r->item_number = 0;
        r->arena->failed |= r->section.failed;
    } else {
        r->key = copy_text(r, text, length);
    }
    return !r->arena->failed;
}

static bool at_bulky_key(const json_reader *r) {
    const dr_json_items *items = r->items;
    if (!items || !items->bulky_key || !r->key || !dr_streq(r->key, items->bulky_key)) return false;
    return !items->wants_bulk || !items->wants_bulk(items->context);
}

static int open_container(json_reader *r, dr_value_kind kind) {
    count_token(r, 0);
    if (outside_items(r)) {
        report_member(r, kind, "", 0);
    } else if (r->depth > ITEM_DEPTH && at_bulky_key(r)) {
        r->bulk = add(r, DR_VALUE_NULL);
        r->bulk_depth = r->depth + 1;
    } else {
        bool is_bounded = r->items && r->items->most_bulk_values && !r->kept_bulk.value && r->key &&
                          dr_streq(r->key, r->items->bulky_key);
        r->open = add(r, kind);
        if (is_bounded)
            r->kept_bulk = (struct kept_bulk){.value = r->open, .depth = r->depth + 1, .first_token = r->tokens};
    }
    r->depth++;
    return r->depth <= r->limits.depth && !r->arena->failed;
}

static int on_map(void *r) { return open_container(r, DR_VALUE_MAP); }
static int on_list(void *r) { return open_container(r, DR_VALUE_LIST); }

static int on_close(void *context) {
    json_reader *r = context;
    r->depth--;
    bool skipped = outside_items(r);
    if (r->depth < r->bulk_depth) r->bulk_depth = 0;
    if (r->depth < r->kept_bulk.depth) r->kept_bulk.value = NULL;
    if (skipped) return true;
    r->open = r->open->parent;
    return finish_item(r);
}

static void count_input(json_reader *r, const uint8_t *data, size_t size) {
    r->offset += size;
    r->line += dr_count_newlines((dr_bytes){data, size});
}

static dr_status fail_too_long(const json_reader *r) {
    return dr_fail(r->err, DR_ERR_DATA, "%s:%zu: a value is " DR_TOO_LONG, r->name, r->line, r->limits.line_bytes);
}

/* `near` is the text around the fault. */
static dr_status fail_parse(json_reader *r, dr_bytes near) {
    DR_TRY(r->status);
    DR_TRY(dr_arena_status(r->arena, r->err));
    if (r->too_long) return fail_too_long(r);
    if (r->depth > r->limits.depth)
        return dr_fail(r->err, DR_ERR_DATA, "%s:%zu: " DR_TOO_DEEP, r->name, r->line, r->limits.depth);
    const char *cause = (const char *)yajl_get_error(r->parser, 0, NULL, 0);
    return dr_fail(r->err, DR_ERR_DATA, "%s:%zu: not valid JSON at byte %zu, near `%.*s`: %.*s", r->name, r->line,
                   r->offset, (int)near.size, (const char *)near.data, (int)strcspn(cause, "\n"), cause);
}

static dr_status feed_strict(json_reader *r, const uint8_t *data, size_t size) {
    enum { SHOWN_BYTES = 16 };
    r->string_end = 0;
    bool parsed = yajl_parse(r->parser, data, size) == yajl_status_ok;
    size_t used = parsed ? size : DR_MIN(size, yajl_get_bytes_consumed(r->parser));
    size_t first = used - DR_MIN(used, SHOWN_BYTES);
    count_input(r, data, used);
    if (!parsed) return fail_parse(r, (dr_bytes){data + first, DR_MIN(size, used + SHOWN_BYTES) - first});
    if (r->string_end) r->in_string = false;
    if (r->string_end < size && memchr(data + r->string_end, '"', size - r->string_end)) r->in_string = true;
    return DR_OK;
}

/* Feeds `stand_in` in place of some of the input. */
static dr_status feed_instead(json_reader *r, const char *stand_in, dr_bytes input, dr_bytes near) {
    if (yajl_parse(r->parser, (const uint8_t *)stand_in, strlen(stand_in)) != yajl_status_ok)
        return fail_parse(r, near);
    count_input(r, input.data, input.size);
    return DR_OK;
}

/* The length of the NaN or infinity that starts a text, or 0. */
static size_t non_finite_length(dr_bytes text) {
    const char *word = text.data[0] == 'N' ? "NaN" : text.data[0] == 'I' ? "Infinity" : "-Infinity";
    return text.data[0] == (uint8_t)word[0] && dr_bytes_start_with(text, word) ? strlen(word) : 0;
}

/* yajl cannot go on after a word that it does not know, so a stream's NaN and infinities are found before it. */
static dr_status feed(json_reader *r, const uint8_t *data, size_t size) {
    bool may_have_words = r->items && size > 0 && (memchr(data, 'N', size) || memchr(data, 'I', size));
    size_t fed = 0;
    for (size_t at = 0; may_have_words && at < size; at++) {
        dr_bytes word = {data + at, non_finite_length((dr_bytes){data + at, size - at})};
        if (word.size == 0) continue;
        DR_TRY(feed_strict(r, data + fed, at - fed));
        fed = at;
        if (r->in_string) {
            /* yajl rescans an unfinished string with each feed, so the next one waits for this string's end. */
            while (at < size && data[at] != '"') at += data[at] == '\\' ? 2 : 1;
        } else {
            DR_TRY(feed_instead(r, "null", word, word));
            fed += word.size;
            at = fed - 1;
        }
    }
    return feed_strict(r, data + fed, size - fed);
}

/* yajl does not check its allocations, so a failure must longjmp() out of it. Its memory is an arena's, which leaves
 * nothing to clean up; each allocation starts with its size. */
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
    static const yajl_callbacks callbacks = {.yajl_null = on_null,
                                             .yajl_boolean = on_boolean,
                                             .yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_map,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_close,
                                             .yajl_start_array = on_list,
                                             .yajl_end_array = on_close};
    if (setjmp(r->out_of_memory)) return dr_fail_nomem(r->err);
    r->line = 1;
    yajl_alloc_funcs memory = {.malloc = allocate, .realloc = reallocate, .free = release, .ctx = r};
    r->parser = yajl_alloc(&callbacks, &memory, r);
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
    json_reader r = {.name = dr_arena_strdup(arena, name), .arena = arena, .limits = DR_DEFAULT_LIMITS, .err = err};
    dr_status st = parse(&r, feed_text, &text);
    *out = r.root;
    return st;
}

/* The closing quote of the string that opens at `quote`, or the place where the text ends without one. */
static const char *string_end(const char *quote) {
    for (const char *at = quote + 1;; at += 2) {
        at += strcspn(at, "\"\\");
        if (*at != '\\' || !at[1]) return at;
    }
}

/* The length of `: [...]` or `: {...}` at the start of a text that ends with a NUL; 0 if it is not all there. */
static size_t bulky_value_length(const char *text) {
    const char *at = text + strspn(text, ": \t\r\n");
    if (*at != '[' && *at != '{') return 0;
    for (size_t depth = 0;; at++) {
        at += strcspn(at, "[]{}\"");
        if (*at == '"') at = string_end(at);
        switch (*at) {
        case '"': break;
        case '[':
        case '{': depth++; break;
        case ']':
        case '}':
            if (--depth == 0) return (size_t)(at + 1 - text);
            break;
        default: return 0;
        }
    }
}

/* Feeds a piece that ends with a NUL. A bulky value that lies wholly in it is replaced, since finding its end
 * is several times faster than parsing it. The parser confirms each key, so text in a string cannot pass for one. */
static dr_status feed_without_bulk(json_reader *r, const uint8_t *data, size_t size) {
    if (!r->items->bulky_key) return feed(r, data, size);
    dr_path quoted = dr_path_format("\"%s\"", r->items->bulky_key);
    const uint8_t *end = data + size;
    for (const char *key; (key = strstr((const char *)data, quoted.text));) {
        const uint8_t *after_key = (const uint8_t *)key + strlen(quoted.text);
        DR_TRY(feed(r, data, (size_t)(after_key - data)));
        size_t length = at_bulky_key(r) ? bulky_value_length((const char *)after_key) : 0;
        const char *stand_in = strspn((const char *)after_key, ": \t\r\n[]{},") < length ? ":true" : ":null";
        if (length) DR_TRY(feed_instead(r, stand_in, (dr_bytes){after_key, length}, dr_bytes_of(quoted.text)));
        data = after_key + length;
    }
    return feed(r, data, (size_t)(end - data));
}

typedef struct {
    dr_file *input;
    dr_buf piece;
    bool ended;
} open_file;

static dr_status read_more(json_reader *r, open_file *file, size_t size) {
    size_t got;
    if (!dr_buf_reserve(&file->piece, size)) return dr_fail_nomem(r->err);
    DR_TRY(dr_file_read(file->input, file->piece.data + file->piece.size, size, &got, r->err));
    file->piece.size += got;
    file->ended = got < size;
    return DR_OK;
}

/* yajl rescans an unfinished token with each piece, which takes quadratic time. So once `held` bytes have brought no
 * token, this reads on up to a quote that could end the token or follow it. */
static dr_status read_long_token(json_reader *r, open_file *file, size_t held) {
    const dr_buf *piece = &file->piece;
    for (size_t at = 0;; at++) {
        while (at >= piece->size) {
            if (held + at > (size_t)r->limits.line_bytes + 2) return fail_too_long(r);
            if (file->ended) return DR_OK;
            DR_TRY(read_more(r, file, PIECE_BYTES));
        }
        if (piece->data[at] == '"') return DR_OK;
        if (piece->data[at] == '\\') at++;
    }
}

/* NaN and the infinities are only found where they lie in one piece. */
static dr_status read_to_end_of_word(json_reader *r, open_file *file) {
    const dr_buf *piece = &file->piece;
    for (size_t i = 0; i < strlen("-Infinity") && !file->ended; i++) {
        if (!strchr("NaN-Infinity", piece->data[piece->size - 1])) break;
        DR_TRY(read_more(r, file, 1));
    }
    return DR_OK;
}

static dr_status feed_file(json_reader *r, void *input) {
    open_file *file = input;
    dr_buf *piece = &file->piece;
    for (size_t held = 0; !file->ended;) {
        dr_buf_clear(piece);
        DR_TRY(held ? read_long_token(r, file, held) : read_more(r, file, PIECE_BYTES));
        DR_TRY(read_to_end_of_word(r, file));
        dr_bytes first = {piece->data, r->offset == 0 ? piece->size : 0};
        /* Only small files come in UTF-16, so those are converted whole. */
        if (dr_is_utf16(first)) {
            DR_TRY(dr_text_load(r->name, piece, r->err));
            return feed_without_bulk(r, piece->data, piece->size);
        }
        size_t mark = dr_bytes_start_with(first, DR_UTF8_BOM) ? DR_UTF8_BOM_BYTES : 0, tokens = r->tokens;
        DR_TRY(feed_without_bulk(r, (const uint8_t *)dr_buf_text(piece) + mark, piece->size - mark));
        held = r->tokens == tokens ? held + piece->size : 0;
    }
    return DR_OK;
}

static dr_status stream(const char *name, const dr_json_items *items, feeder feed_all, void *input, dr_error *err) {
    dr_arena arena = {0};
    json_reader r = {.name = name, .arena = &arena, .limits = items->limits, .err = err, .items = items};
    dr_status st = parse(&r, feed_all, input);
    dr_buf_free(&r.section);
    dr_arena_free(&arena);
    return st;
}

dr_status dr_json_stream(const char *path, const dr_json_items *items, dr_error *err) {
    open_file file = {0};
    DR_TRY(dr_file_open(path, &file.input, err));
    dr_status st = stream(path, items, feed_file, &file, err);
    dr_file_close(file.input);
    dr_buf_free(&file.piece);
    return st;
}

dr_status dr_json_stream_text(dr_bytes text, const char *name, const dr_json_items *items, dr_error *err) {
    return stream(name, items, feed_text, &text, err);
}

dr_status dr_json_load(const char *path, dr_arena *arena, dr_value **out, dr_error *err) {
    dr_json_items none = {.limits = DR_DEFAULT_LIMITS};
    uint64_t size;
    DR_TRY(dr_file_size(path, &size, err));
    /* A file that has room for too long a value is checked before it is loaded. */
    if (size > (uint64_t)none.limits.line_bytes && size <= DR_MAX_TEXT_FILE_BYTES)
        DR_TRY(dr_json_stream(path, &none, err));
    dr_buf text = {0};
    dr_status st = dr_text_load(path, &text, err);
    if (st == DR_OK) st = dr_json_parse(dr_buf_bytes(&text), path, arena, out, err);
    dr_buf_free(&text);
    return st;
}

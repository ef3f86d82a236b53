/* Writes label maps, and reads them as people write them. */
#include "store/label_map.h"

#include "base/utf8.h"
#include "text/number.h"
#include "text/text.h"
#include <stdio.h>

void dr_label_map_write(const dr_label *labels, size_t count, dr_buf *out) {
    for (size_t i = 0; i < count; i++) {
        dr_buf_printf(out, "item {\n  id: %" PRId64 "\n  name: '", labels[i].id);
        for (const uint8_t *c = (const uint8_t *)labels[i].name; *c; c++) {
            if (*c < 0x20 || *c == 0x7f)
                dr_buf_printf(out, "\\%03o", *c);
            else
                dr_buf_printf(out, "%s%c", *c == '\'' || *c == '\\' ? "\\" : "", *c);
        }
        dr_buf_puts(out, "'\n}\n");
    }
}

/* Protobuf's text format, as far as label maps use it. */
typedef struct {
    const char *path, *at;
    size_t line;
    const dr_limits *limits;
    dr_buf text;
    dr_buf word; /* The last name, number or string. */
    dr_arena *arena;
    DR_LIST(dr_label) labels;
} pbtxt;

typedef struct {
    const char *id, *name, *display_name;
} item_fields;

static dr_status fail_here(const pbtxt *p, const char *cause, dr_error *err) {
    return dr_fail(err, DR_ERR_DATA, "%s:%zu: %s", p->path, p->line, cause);
}

/* Gives the next character that means something. Colons, commas and semicolons are optional throughout. */
static char peek(pbtxt *p) {
    for (;; p->at++) {
        if (*p->at == '#') p->at += strcspn(p->at, "\r\n");
        if (!*p->at || !strchr(" \t\r\n:,;", *p->at)) return *p->at;
        p->line += *p->at == '\n';
    }
}

/* Reads what follows a backslash. */
static char read_escape(pbtxt *p) {
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    bool hex = *p->at == 'x';
    char digits[4] = {0};
    size_t count = DR_MIN(strspn(p->at + hex, hex ? "0123456789abcdefABCDEF" : "01234567"), hex ? 2u : 3u);
    if (count == 0) {
        const char *letter = strchr(letters, *p->at++);
        return *(letter ? meanings + (letter - letters) : p->at - 1);
    }
    memcpy(digits, p->at + hex, count);
    p->at += hex + count;
    return (char)strtol(digits, NULL, hex ? 16 : 8);
}

static dr_status read_word(pbtxt *p, dr_error *err) {
    dr_buf_clear(&p->word);
    if (peek(p) != '"' && peek(p) != '\'') {
        size_t length = strcspn(p->at, " \t\r\n:,;#{}<>[]\"'");
        if (length == 0) return fail_here(p, *p->at ? "a name or a value is missing" : "the file ends too early", err);
        dr_buf_append(&p->word, p->at, length);
        p->at += length;
    } else {
        for (char quote = *p->at++, c; (c = *p->at++) != quote; dr_buf_append(&p->word, &c, 1)) {
            if (!c || c == '\n') return fail_here(p, "a string has no closing quote", err);
            if (c == '\\' && *p->at) c = read_escape(p);
        }
    }
    dr_buf_text(&p->word);
    return dr_buf_status(&p->word, err);
}

static dr_status add_item(pbtxt *p, const item_fields *item, dr_error *err) {
    dr_label label = {.name = item->name};
    if (item->display_name) label = (dr_label){.name = item->display_name, .code = item->name};
    if (!item->id || !dr_parse_int(item->id, &label.id) || !label.name)
        return fail_here(p, "an item needs a whole-number id and a name", err);
    if (!dr_utf8_valid(dr_bytes_of(label.name))) return fail_here(p, "a name is not UTF-8", err);
    dr_label *slot = DR_PUSH(&p->labels);
    if (slot) *slot = label;
    return slot ? DR_OK : dr_fail_nomem(err);
}

/* Reads fields up to `closer`. Those of a nested block go into an `item` of their own, and are dropped with it. */
static dr_status read_block(pbtxt *p, char closer, int64_t depth, item_fields *item, dr_error *err) {
    if (depth > p->limits->depth)
        return dr_fail(err, DR_ERR_DATA, "%s:%zu: " DR_TOO_DEEP, p->path, p->line, p->limits->depth);
    while (peek(p) != closer) {
        DR_TRY(read_word(p, err));
        const char *key = dr_buf_text(&p->word);
        bool is_item = depth == 0 && dr_streq(key, "item");
        const char **field = dr_streq(key, "id")             ? &item->id
                             : dr_streq(key, "name")         ? &item->name
                             : dr_streq(key, "display_name") ? &item->display_name
                                                             : NULL;
        char opener = peek(p);
        if (opener == '{' || opener == '<') {
            item_fields inner = {0};
            p->at++;
            DR_TRY(read_block(p, opener == '{' ? '}' : '>', depth + 1, &inner, err));
            p->at++;
            if (is_item) DR_TRY(add_item(p, &inner, err));
        } else if (opener == '[') {
            for (p->at++; peek(p) != ']';) DR_TRY(read_word(p, err));
            p->at++;
        } else {
            DR_TRY(read_word(p, err));
            if (field) *field = dr_arena_strdup(p->arena, dr_buf_text(&p->word));
        }
    }
    return dr_arena_status(p->arena, err);
}

static int by_id(const void *first, const void *second) {
    const dr_label *a = first, *b = second;
    return (a->id > b->id) - (a->id < b->id);
}

static dr_status sort_items(pbtxt *p, dr_error *err) {
    if (p->labels.count == 0) return fail_here(p, "not a label map: it has no `item`", err);
    qsort(p->labels.items, p->labels.count, sizeof(dr_label), by_id);
    for (size_t i = 1; i < p->labels.count; i++)
        if (p->labels.items[i].id == p->labels.items[i - 1].id)
            return dr_fail(err, DR_ERR_DATA, "%s: two items have the id %" PRId64, p->path, p->labels.items[i].id);
    return DR_OK;
}

/* Takes over the labels that were read, and ends the parser. */
static dr_status finish(pbtxt *p, dr_status st, dr_label **labels, size_t *count, dr_error *err) {
    if (st == DR_OK) st = sort_items(p, err);
    *labels = st == DR_OK ? dr_arena_copy(p->arena, p->labels.items, p->labels.count, sizeof **labels) : NULL;
    *count = *labels ? p->labels.count : 0;
    if (st == DR_OK && !*labels) st = dr_fail_nomem(err);
    free(p->labels.items);
    dr_buf_free(&p->word);
    dr_buf_free(&p->text);
    return st;
}

static dr_status load_text(pbtxt *p, dr_error *err) {
    uint32_t line = 0;
    DR_TRY(dr_text_load_document(p->path, p->limits, &p->text, err));
    p->at = dr_buf_text(&p->text);
    dr_status st = dr_text_check_lines(&p->text, p->limits, &line, err);
    return st == DR_OK ? st : dr_fail_within(err, st, "%s:%" PRIu32, p->path, line);
}

dr_status dr_label_map_load(const char *path, const dr_limits *limits, dr_arena *arena, dr_label **labels,
                            size_t *count, dr_error *err) {
    pbtxt p = {.path = path, .line = 1, .limits = limits, .arena = arena};
    dr_status st = load_text(&p, err);
    if (st == DR_OK) st = read_block(&p, 0, 0, &(item_fields){0}, err);
    return finish(&p, st, labels, count, err);
}

static dr_status read_class_lines(pbtxt *p, bool has_ids, dr_error *err) {
    dr_lines lines = {.rest = (char *)p->text.data};
    for (char *line; (line = dr_lines_next(&lines));) {
        char number[24], *colon = has_ids ? strchr(line, ':') : NULL;
        snprintf(number, sizeof number, "%zu", p->labels.count);
        if (colon) *colon = 0;
        item_fields item = {.id = has_ids ? dr_trim(line) : number};
        if (colon || !has_ids) item.name = dr_arena_strdup(p->arena, colon ? dr_trim(colon + 1) : line);
        p->line = lines.number;
        DR_TRY(add_item(p, &item, err));
    }
    return dr_arena_status(p->arena, err);
}

dr_status dr_class_file_load(const char *path, bool has_ids, const dr_limits *limits, dr_arena *arena,
                             dr_label **labels, size_t *count, dr_error *err) {
    pbtxt p = {.path = path, .line = 1, .limits = limits, .arena = arena};
    dr_status st = load_text(&p, err);
    if (st == DR_OK) st = read_class_lines(&p, has_ids, err);
    if (st == DR_OK && p.labels.count == 0) st = dr_fail(err, DR_ERR_DATA, "%s: it lists no class", path);
    return finish(&p, st, labels, count, err);
}

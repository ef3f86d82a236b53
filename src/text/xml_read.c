/* Decodes XML and hands expat's events on. */
#include "text/xml_read.h"

#include <expat.h>
#include <stdio.h>

#include "base/utf8.h"
#include "base/words.h"
#include "text/text.h"

#define BLANKS " \t\r\n"

typedef struct {
    XML_Parser parser;
    const dr_xml_handler *handler;
    uint32_t lines_skipped;
    uint32_t line;               /* Where the reading stopped. */
    dr_buf text;                 /* Of all open elements, the outermost first, */
    DR_LIST(size_t) text_starts; /* and where that of each starts. */
    size_t text_run;             /* Bytes of text since the last tag. */
    dr_status status;
    dr_error *err;
} xml_reader;

static uint32_t line_now(const xml_reader *r) {
    return (uint32_t)XML_GetCurrentLineNumber(r->parser) + r->lines_skipped;
}

static void stop_unless_ok(xml_reader *r, dr_status st) {
    if (st == DR_OK) return;
    r->status = st;
    r->line = line_now(r);
    XML_StopParser(r->parser, XML_FALSE);
}

static dr_status check_length(const xml_reader *r, size_t length) {
    int64_t limit = r->handler->limits.line_bytes;
    return length > (size_t)limit ? dr_fail(r->err, DR_ERR_DATA, "a value is " DR_TOO_LONG, limit) : DR_OK;
}

static dr_status start_element(xml_reader *r, const char *name, const char **attributes) {
    int64_t most_depth = r->handler->limits.depth;
    if (r->text_starts.count >= (size_t)most_depth) return dr_fail(r->err, DR_ERR_DATA, DR_TOO_DEEP, most_depth);
    for (const char **word = attributes; *word; word++) DR_TRY(check_length(r, strlen(*word)));
    size_t *start = DR_PUSH(&r->text_starts);
    if (!start) return dr_fail_nomem(r->err);
    *start = r->text.size;
    r->text_run = 0;
    dr_xml_tag tag = {.name = name, .attributes = attributes, .depth = r->text_starts.count, .line = line_now(r)};
    return r->handler->start(r->handler->context, &tag, r->err);
}

static dr_status add_text(xml_reader *r, const char *text, size_t length) {
    r->text_run += length;
    DR_TRY(check_length(r, r->text_run));
    dr_buf_append(&r->text, text, length);
    return dr_buf_status(&r->text, r->err);
}

static dr_status end_element(xml_reader *r, const char *name) {
    dr_xml_tag tag = {.name = name, .depth = r->text_starts.count, .line = line_now(r)};
    size_t start = r->text_starts.items[--r->text_starts.count];
    dr_buf_append(&r->text, "", 1);
    DR_TRY(dr_buf_status(&r->text, r->err));
    tag.text = (char *)r->text.data + start;
    r->text.size = start;
    r->text_run = 0;
    return r->handler->end(r->handler->context, &tag, r->err);
}

/* expat may call these a few more times after it was stopped. */
static void on_start(void *context, const char *name, const char **attributes) {
    xml_reader *r = context;
    if (r->status == DR_OK) stop_unless_ok(r, start_element(r, name, attributes));
}

static void on_text(void *context, const char *text, int length) {
    xml_reader *r = context;
    if (r->status == DR_OK) stop_unless_ok(r, add_text(r, text, (size_t)length));
}

static void on_end(void *context, const char *name) {
    xml_reader *r = context;
    if (r->status == DR_OK) stop_unless_ok(r, end_element(r, name));
}

/* Entities can name outside files, and can blow a small file up. No annotation tool writes them. */
static void on_doctype(void *context, const char *name, const char *system_id, const char *public_id,
                       int has_declarations) {
    xml_reader *r = context;
    (void)name;
    (void)public_id;
    if (system_id || has_declarations)
        stop_unless_ok(r, dr_fail(r->err, DR_ERR_DATA, "a DOCTYPE that declares or loads entities is not read"));
}

/* Escape is left out, since the ISO 2022 encodings switch to other letters with it. */
static bool is_plain_ascii(dr_bytes text) {
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] >= 0x80 || text.data[i] == 0x1b) return false;
    return true;
}

/* A file that starts with a BOM is left alone, since the BOM overrules the declaration. */
static dr_status convert_as_declared(xml_reader *r, dr_buf *file) {
    const char *text = dr_buf_text(file);
    char declaration[256], encoding[64];
    text += strspn(text, BLANKS);
    if (!dr_starts_with(text, "<?xml")) return DR_OK;
    snprintf(declaration, sizeof declaration, "%.*s", (int)strcspn(text, ">"), text);
    const char *key = strstr(declaration, "encoding");
    if (!key || sscanf(key, "encoding = %*1[\"']%63[-A-Za-z0-9._]", encoding) != 1) return DR_OK;
    /* Of the UTFs, only UTF-8 can have spelt the declaration in single bytes. .NET calls it UTF-16 all the same. */
    if (strncasecmp(encoding, "utf", 3) == 0 || is_plain_ascii(dr_buf_bytes(file))) return DR_OK;
    bool is_utf8 = dr_utf8_valid(dr_buf_bytes(file)) && !memchr(file->data, 0x1b, file->size);
    dr_error cause;
    dr_status st = dr_text_convert(file, encoding, &r->line, &cause);
    if (r->handler->may_be_utf8) *r->handler->may_be_utf8 = st == DR_OK && is_utf8;
    if (st == DR_ERR_NOMEM) return dr_fail_nomem(r->err);
    if (st == DR_OK) return st;
    return dr_fail(r->err, st, "%s; mend the `encoding` in the file's XML declaration", cause.message);
}

static dr_status parse(xml_reader *r, dr_buf *file) {
    DR_TRY(convert_as_declared(r, file));
    /* expat finds the same bad bytes, and gives the elements before them. */
    dr_status decoded = dr_text_decode(file, &r->line, r->err);
    if (decoded != DR_ERR_DATA) DR_TRY(decoded);
    const char *text = dr_buf_text(file);
    DR_TRY(dr_buf_status(file, r->err));
    size_t at = strspn(text, BLANKS); /* XML forbids these before its declaration. */
    r->lines_skipped = (uint32_t)dr_count_newlines((dr_bytes){file->data, at});
    XML_SetUserData(r->parser, r);
    XML_SetElementHandler(r->parser, on_start, on_end);
    XML_SetCharacterDataHandler(r->parser, on_text);
    XML_SetStartDoctypeDeclHandler(r->parser, on_doctype);
    /* expat copies each piece, but rescans a tag that spans pieces, so they are neither whole files nor small. */
    enum { PIECE_BYTES = 64 << 20 };
    enum XML_Status parsed;
    do {
        size_t size = DR_MIN(file->size - at, PIECE_BYTES);
        parsed = XML_Parse(r->parser, text + at, (int)size, at + size == file->size);
        at += size;
    } while (parsed == XML_STATUS_OK && at < file->size);
    if (parsed == XML_STATUS_OK || r->status != DR_OK) return r->status;
    enum XML_Error code = XML_GetErrorCode(r->parser);
    if (code == XML_ERROR_NO_MEMORY) return dr_fail_nomem(r->err);
    r->line = line_now(r);
    return dr_fail(r->err, DR_ERR_DATA, "not valid XML: %s%s", XML_ErrorString(code),
                   decoded == DR_OK ? "" : "; save the file as UTF-8, or declare its encoding");
}

dr_status dr_xml_read(dr_buf *file, const dr_xml_handler *handler, uint32_t *line, dr_error *err) {
    xml_reader r = {.parser = XML_ParserCreate("UTF-8"), .handler = handler, .err = err};
    dr_status st = r.parser ? parse(&r, file) : dr_fail_nomem(err);
    *line = r.line;
    XML_ParserFree(r.parser);
    dr_buf_free(&r.text);
    free(r.text_starts.items);
    return st;
}

const char *dr_xml_attribute(const dr_xml_tag *tag, const char *name) {
    for (const char **pair = tag->attributes; *pair; pair += 2)
        if (dr_equal_nocase(pair[0], name)) return pair[1];
    return "";
}

/* Parses one Pascal VOC annotation file with expat. */
#include "source/formats/voc.h"

#include <expat.h>

typedef enum {
    OTHER,
    DOCUMENT,
    ROOT,
    FILENAME,
    SIZE,
    HEIGHT,
    WIDTH,
    OBJECT,
    NAME,
    DIFFICULT,
    BNDBOX,
    YMIN,
    XMIN,
    YMAX,
    XMAX,
    ELEMENT_COUNT
} element;

/* An element counts only under its own parent, which keeps a `part`'s name and box apart from its object's. */
static const struct {
    element parent;
    const char *tag;
} elements[ELEMENT_COUNT] = {
    [ROOT] = {DOCUMENT, "annotation"}, [FILENAME] = {ROOT, "filename"},     [SIZE] = {ROOT, "size"},
    [HEIGHT] = {SIZE, "height"},       [WIDTH] = {SIZE, "width"},           [OBJECT] = {ROOT, "object"},
    [NAME] = {OBJECT, "name"},         [DIFFICULT] = {OBJECT, "difficult"}, [BNDBOX] = {OBJECT, "bndbox"},
    [YMIN] = {BNDBOX, "ymin"},         [XMIN] = {BNDBOX, "xmin"},           [YMAX] = {BNDBOX, "ymax"},
    [XMAX] = {BNDBOX, "xmax"},
};

typedef struct {
    XML_Parser parser;
    dr_label_sheet *sheet;
    uint32_t lines_skipped;
    element open;        /* The innermost element that we know, */
    int64_t other_depth; /* and how many others are open inside it. */
    int64_t depth;
    size_t text_run; /* Bytes of text since the last tag. */
    dr_buf text, name;
    dr_box box;
    uint32_t seen; /* A bit for each element met in this object. */
    dr_status status;
    dr_error *err;
} xml_reader;

static uint32_t line_now(const xml_reader *r) {
    return (uint32_t)XML_GetCurrentLineNumber(r->parser) + r->lines_skipped;
}

static void refuse(xml_reader *r, const char *cause) {
    dr_sheet_fault(r->sheet, line_now(r), "%s", cause);
    XML_StopParser(r->parser, XML_FALSE);
}

static bool check_length(xml_reader *r, size_t length) {
    int64_t limit = r->sheet->source->options.limits.line_bytes;
    if (length > (size_t)limit) refuse(r, dr_path_format("a value is " DR_TOO_LONG, limit).text);
    return length <= (size_t)limit;
}

static void on_start(void *context, const char *tag, const char **attributes) {
    xml_reader *r = context;
    int64_t most_depth = r->sheet->source->options.limits.depth;
    r->depth++;
    if (r->depth > most_depth) refuse(r, dr_path_format(DR_TOO_DEEP, most_depth).text);
    for (; *attributes; attributes++) check_length(r, strlen(*attributes));
    r->text_run = 0;
    element found = r->other_depth ? ELEMENT_COUNT : ROOT;
    while (found < ELEMENT_COUNT && (elements[found].parent != r->open || !dr_equal_nocase(elements[found].tag, tag)))
        found++;
    if (found == ELEMENT_COUNT) {
        if (r->open == DOCUMENT) refuse(r, "not a VOC file: its root is not <annotation>");
        if (dr_equal_nocase(tag, "object"))
            dr_sheet_fault(r->sheet, line_now(r), "an <object> is not directly inside <annotation>");
        r->other_depth++;
        return;
    }
    if (found == OBJECT) {
        r->box = (dr_box){.place = line_now(r)};
        r->seen = 0;
    }
    if (found > OBJECT && r->seen >> found & 1)
        dr_sheet_fault(r->sheet, line_now(r), "the object has a second <%s>", elements[found].tag);
    r->seen |= 1u << found;
    r->open = found;
    dr_buf_clear(&r->text);
}

static void on_text(void *context, const char *text, int length) {
    xml_reader *r = context;
    r->text_run += (size_t)length;
    if (!check_length(r, r->text_run)) return;
    if (!r->other_depth) dr_buf_append(&r->text, text, (size_t)length);
    if (r->text.failed) r->status = dr_fail_nomem(r->err);
}

static void finish_object(xml_reader *r) {
    for (element needed = NAME; needed < ELEMENT_COUNT; needed++)
        if (needed != DIFFICULT && !(r->seen >> needed & 1))
            dr_sheet_fault(r->sheet, r->box.place, "the object has no <%s>", elements[needed].tag);
    /* Pixels count from 1 and the maxima are inclusive, so only the minima move. */
    if (r->sheet->source->options.origin != 0) {
        r->box.left -= 1;
        r->box.top -= 1;
    }
    if (r->status == DR_OK) r->status = dr_buf_status(&r->name, r->err);
    if (r->status == DR_OK) r->status = dr_sheet_add(r->sheet, dr_buf_text(&r->name), r->box, r->err);
    if (dr_sheet_is_full(r->sheet)) XML_StopParser(r->parser, XML_FALSE);
}

static void on_end(void *context, const char *tag) {
    xml_reader *r = context;
    r->depth--;
    r->text_run = 0;
    if (r->other_depth) {
        r->other_depth--;
        return;
    }
    dr_label_sheet *sheet = r->sheet;
    const char *text = dr_trim((char *)dr_buf_text(&r->text));
    double *const edges[] = {&r->box.top, &r->box.left, &r->box.bottom, &r->box.right};
    switch (r->open) {
    case FILENAME:
        dr_buf_clear(&sheet->image_name);
        dr_buf_puts(&sheet->image_name, text);
        break;
    case HEIGHT:
    case WIDTH:
        if (!dr_parse_side(text, &sheet->declared_size[r->open == HEIGHT ? DR_DECLARED_HEIGHT : DR_DECLARED_WIDTH]))
            dr_sheet_fault(sheet, line_now(r), "<%s> is '%.80s', not a whole number", tag, text);
        break;
    case NAME:
        if (!text[0]) dr_sheet_fault(sheet, line_now(r), "the object's <name> is empty");
        dr_buf_clear(&r->name);
        dr_buf_puts(&r->name, text);
        break;
    case DIFFICULT: r->box.flags = dr_is_set(text) ? DR_BOX_DIFFICULT : 0; break;
    case OBJECT: finish_object(r); break;
    default:
        if (r->open >= YMIN) dr_sheet_number(sheet, line_now(r), elements[r->open].tag, text, edges[r->open - YMIN]);
    }
    r->open = elements[r->open].parent;
}

/* Entities can name outside files, and can blow a small file up. No annotation tool writes them. */
static void on_doctype(void *context, const char *name, const char *system_id, const char *public_id,
                       int has_declarations) {
    (void)name;
    (void)public_id;
    if (system_id || has_declarations) refuse(context, "a DOCTYPE that declares or loads entities is not read");
}

dr_status dr_voc_parse(dr_label_sheet *sheet, const void *context, dr_error *err) {
    (void)context;
    /* What decodes as UTF-8 or UTF-16 is that, whatever its declaration says: editors convert files and leave it. */
    uint32_t bad_line;
    bool decoded = dr_text_decode(&sheet->text, &bad_line, NULL) == DR_OK;
    const char *text = dr_buf_text(&sheet->text);
    size_t blank = strspn(text, " \t\r\n"); /* XML forbids these before its declaration. */
    xml_reader r = {.parser = XML_ParserCreate(decoded ? "UTF-8" : NULL), .sheet = sheet, .open = DOCUMENT, .err = err};
    if (!r.parser || sheet->text.failed) r.status = dr_fail_nomem(err);
    for (size_t i = 0; i < blank; i++) r.lines_skipped += text[i] == '\n';
    if (r.status == DR_OK) {
        XML_SetUserData(r.parser, &r);
        XML_SetElementHandler(r.parser, on_start, on_end);
        XML_SetCharacterDataHandler(r.parser, on_text);
        XML_SetStartDoctypeDeclHandler(r.parser, on_doctype);
        XML_Parse(r.parser, text + blank, (int)(sheet->text.size - blank), XML_TRUE);
        enum XML_Error code = XML_GetErrorCode(r.parser);
        if (code == XML_ERROR_NO_MEMORY) r.status = dr_fail_nomem(err);
        if (code != XML_ERROR_NONE)
            dr_sheet_fault(sheet, line_now(&r), "not valid XML: %s%s", XML_ErrorString(code),
                           decoded ? "" : "; save the file as UTF-8");
    }
    XML_ParserFree(r.parser);
    dr_buf_free(&r.text);
    dr_buf_free(&r.name);
    return r.status;
}

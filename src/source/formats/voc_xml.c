/* Parses one Pascal VOC annotation file. */
#include "source/formats/voc.h"

#include "text/number.h"
#include "text/xml_read.h"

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
    TRUNCATED,
    OCCLUDED,
    ATTRIBUTES,
    ATTRIBUTE,
    ATTRIBUTE_NAME,
    ATTRIBUTE_VALUE,
    ELEMENT_COUNT
} element;

/* An element counts only under its own parent, which keeps a `part`'s name and box apart from its object's. */
static const struct {
    element parent;
    const char *tag;
} elements[ELEMENT_COUNT] = {
    [ROOT] = {DOCUMENT, "annotation"},
    [FILENAME] = {ROOT, "filename"},
    [SIZE] = {ROOT, "size"},
    [HEIGHT] = {SIZE, "height"},
    [WIDTH] = {SIZE, "width"},
    [OBJECT] = {ROOT, "object"},
    [NAME] = {OBJECT, "name"},
    [DIFFICULT] = {OBJECT, "difficult"},
    [BNDBOX] = {OBJECT, "bndbox"},
    [YMIN] = {BNDBOX, "ymin"},
    [XMIN] = {BNDBOX, "xmin"},
    [YMAX] = {BNDBOX, "ymax"},
    [XMAX] = {BNDBOX, "xmax"},
    [TRUNCATED] = {OBJECT, "truncated"},
    [OCCLUDED] = {OBJECT, "occluded"},
    [ATTRIBUTES] = {OBJECT, "attributes"},
    [ATTRIBUTE] = {ATTRIBUTES, "attribute"},
    [ATTRIBUTE_NAME] = {ATTRIBUTE, "name"},
    [ATTRIBUTE_VALUE] = {ATTRIBUTE, "value"},
};

typedef struct {
    dr_label_sheet *sheet;
    element open;        /* The innermost element that we know, */
    int64_t other_depth; /* and how many others are open inside it. */
    dr_buf name;
    dr_box box;
    double degrees;
    uint32_t seen; /* A bit for each element met in this object. */
    dr_buf attribute_name, attribute_value;
} voc_reader;

static dr_status on_start(void *context, const dr_xml_tag *tag, dr_error *err) {
    voc_reader *r = context;
    element found = r->other_depth ? ELEMENT_COUNT : ROOT;
    while (found < ELEMENT_COUNT &&
           (elements[found].parent != r->open || !dr_equal_nocase(elements[found].tag, tag->name)))
        found++;
    if (found == ELEMENT_COUNT) {
        if (r->open == DOCUMENT) return dr_fail(err, DR_ERR_DATA, "not a VOC file: its root is not <annotation>");
        if (dr_equal_nocase(tag->name, "object"))
            dr_sheet_fault(r->sheet, tag->line, "an <object> is not directly inside <annotation>");
        r->other_depth++;
        return DR_OK;
    }
    if (found == OBJECT) {
        r->box = (dr_box){.place = tag->line};
        r->degrees = 0;
        r->seen = 0;
    }
    if (found == ATTRIBUTE) r->attribute_name.size = r->attribute_value.size = 0;
    if (found > OBJECT && found <= XMAX && r->seen >> found & 1)
        dr_sheet_fault(r->sheet, tag->line, "the object has a second <%s>", elements[found].tag);
    r->seen |= 1u << found;
    r->open = found;
    return DR_OK;
}

static dr_status finish_object(voc_reader *r, dr_error *err) {
    for (element needed = NAME; needed <= XMAX; needed++)
        if (needed != DIFFICULT && !(r->seen >> needed & 1))
            dr_sheet_fault(r->sheet, r->box.place, "the object has no <%s>", elements[needed].tag);
    DR_TRY(dr_buf_status(&r->name, err));
    if (r->sheet->source->options.origin != 0) {
        /* Pixels count from 1 and the maxima are inclusive, so only the minima move. */
        r->box.left -= 1;
        r->box.top -= 1;
        r->box.flags |= DR_BOX_FROM_ONE;
    }
    dr_sheet_turn_box(r->sheet, &r->box, r->degrees);
    DR_TRY(dr_sheet_add(r->sheet, dr_buf_text(&r->name), r->box, err));
    return dr_sheet_is_full(r->sheet) ? DR_END : DR_OK;
}

static dr_status finish_attribute(voc_reader *r, uint32_t line, dr_error *err) {
    const char *name = dr_buf_text(&r->attribute_name), *value = dr_buf_text(&r->attribute_value);
    /* CVAT's own rotation is a number. Anything else is an attribute that a user made up. */
    if (!dr_streq(name, "rotation"))
        dr_sheet_add_own_attribute(r->sheet, line, name, value);
    else if (!dr_parse_finite(value, &r->degrees))
        r->degrees = 0;
    return r->attribute_name.failed || r->attribute_value.failed ? dr_fail_nomem(err) : DR_OK;
}

static dr_status on_end(void *context, const dr_xml_tag *tag, dr_error *err) {
    voc_reader *r = context;
    if (r->other_depth) {
        r->other_depth--;
        return DR_OK;
    }
    dr_label_sheet *sheet = r->sheet;
    const char *text = dr_trim(tag->text);
    double *const edges[] = {&r->box.top, &r->box.left, &r->box.bottom, &r->box.right};
    element closed = r->open;
    r->open = elements[closed].parent;
    switch (closed) {
    case FILENAME:
        dr_buf_clear(&sheet->image_name);
        dr_buf_puts(&sheet->image_name, text);
        break;
    case HEIGHT:
    case WIDTH:
        if (!dr_parse_side(text, &sheet->declared_size[closed == HEIGHT ? DR_DECLARED_HEIGHT : DR_DECLARED_WIDTH]))
            dr_sheet_fault(sheet, tag->line, "<%s> is '%.80s', not a whole number", tag->name, text);
        break;
    case NAME:
        if (!text[0]) dr_sheet_fault(sheet, tag->line, "the object's <name> is empty");
        dr_buf_clear(&r->name);
        dr_buf_puts(&r->name, text);
        break;
    case DIFFICULT: r->box.flags = dr_is_set(text) ? DR_BOX_DIFFICULT : 0; break;
    case YMIN:
    case XMIN:
    case YMAX:
    case XMAX: dr_sheet_number(sheet, tag->line, elements[closed].tag, text, edges[closed - YMIN]); break;
    case TRUNCATED:
    case OCCLUDED:
        if (text[0] && !dr_equal_nocase(text, "Unspecified"))
            dr_sheet_parse_attribute(sheet, tag->line, elements[closed].tag, &text, 1, true);
        break;
    case ATTRIBUTE_NAME:
    case ATTRIBUTE_VALUE: dr_buf_puts(closed == ATTRIBUTE_NAME ? &r->attribute_name : &r->attribute_value, text); break;
    case ATTRIBUTE: return finish_attribute(r, tag->line, err);
    case OBJECT: return finish_object(r, err);
    default: break;
    }
    return DR_OK;
}

dr_status dr_voc_parse(dr_label_sheet *sheet, const void *context, dr_error *err) {
    (void)context;
    voc_reader r = {.sheet = sheet, .open = DOCUMENT};
    dr_xml_handler handler = {.start = on_start,
                              .end = on_end,
                              .context = &r,
                              .limits = sheet->source->options.limits,
                              .may_be_utf8 = &sheet->may_be_utf8};
    dr_error cause;
    uint32_t line;
    dr_status st = dr_xml_read(&sheet->text, &handler, &line, &cause);
    if (st == DR_ERR_DATA) dr_sheet_fault(sheet, line, "%s", cause.message);
    dr_buf_free(&r.name);
    dr_buf_free(&r.attribute_name);
    dr_buf_free(&r.attribute_value);
    return st == DR_ERR_NOMEM ? dr_fail_nomem(err) : DR_OK;
}

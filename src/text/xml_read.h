/* Reads an XML document as a series of tags, within the limits and without entities. */
#pragma once

#include "base/buffer.h"
#include "base/limits.h"

typedef struct dr_xml_tag {
    const char *name;
    const char **attributes; /* Of a start tag: names and values in turn, ended by NULL. */
    char *text;              /* Of an end tag: the element's text, without its children's. It may be changed. */
    size_t depth;            /* 1 for the root. */
    uint32_t line;
} dr_xml_tag;

/* A tag ends with the call. Any status but DR_OK stops the reading, and is passed on. */
typedef struct dr_xml_handler {
    dr_status (*start)(void *context, const dr_xml_tag *tag, dr_error *err);
    dr_status (*end)(void *context, const dr_xml_tag *tag, dr_error *err);
    void *context;
    dr_limits limits;
    bool *may_be_utf8; /* May be NULL. Set if the file is decoded as another encoding, but is valid UTF-8 too. */
} dr_xml_handler;

/* Decodes a file's bytes in place, as its BOM or else its declaration says, and reads them. With DR_ERR_DATA the
 * message has the cause only, and `line` the place. */
dr_status dr_xml_read(dr_buf *file, const dr_xml_handler *handler, uint32_t *line, dr_error *err);

/* The value of a start tag's attribute, or "". */
const char *dr_xml_attribute(const dr_xml_tag *tag, const char *name);

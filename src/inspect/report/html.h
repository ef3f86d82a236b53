/* What the report needs to write HTML: escaped text, base64 and the style sheet. */
#pragma once

#include "base/buffer.h"

/* Appends users' text, for an element or a quoted attribute. What is not UTF-8, control characters and marks that
 * reverse the writing direction are spelled out. */
void dr_html_bytes(dr_buf *out, dr_bytes text);
static inline void dr_html_text(dr_buf *out, const char *text) { dr_html_bytes(out, dr_bytes_of(text)); }
/* The same between two pieces of markup. */
void dr_html_within(dr_buf *out, const char *before, const char *text, const char *after);
void dr_html_base64(dr_buf *out, dr_bytes data);

extern const char dr_report_style[];

/* Pieces of inline SVG. A chart is DR_CHART_WIDTH units wide, few enough for its text to be read on a phone. */
#pragma once

#include "base/buffer.h"

enum { DR_CHART_WIDTH = 380 };

typedef struct dr_chart_area {
    double top, left, height, width;
} dr_chart_area;

void dr_chart_open(dr_buf *out, int height, const char *description);
void dr_chart_line(dr_buf *out, double y1, double x1, double y2, double x2);
/* `align` is "start", "middle" or "end". The text is markup. */
void dr_chart_label(dr_buf *out, double y, double x, const char *align, const char *text);
/* Reads upwards along the left edge, around `y`. */
void dr_chart_side_label(dr_buf *out, double y, const char *text);
/* A block of data, from faint at a `strength` of 0 to full at 1. `tip` may be NULL. */
void dr_chart_block(dr_buf *out, dr_chart_area area, double strength, const char *tip);

/* Writes the SVG lines, labels and rectangles of the report's charts. */
#include "inspect/report/chart.h"

#include "inspect/figures.h"

#define UNITS(value) dr_figure_fixed(value, 2).text

void dr_chart_open(dr_buf *out, int height, const char *description) {
    dr_buf_printf(out, "<svg class=\"chart\" viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">\n", DR_CHART_WIDTH,
                  height, description);
}

void dr_chart_line(dr_buf *out, double y1, double x1, double y2, double x2) {
    dr_buf_printf(out, "<path class=\"grid\" d=\"M%s %sL%s %s\"/>", UNITS(x1), UNITS(y1), UNITS(x2), UNITS(y2));
}

void dr_chart_label(dr_buf *out, double y, double x, const char *align, const char *text) {
    dr_buf_printf(out, "<text x=\"%s\" y=\"%s\" text-anchor=\"%s\">%s</text>\n", UNITS(x), UNITS(y), align, text);
}

void dr_chart_side_label(dr_buf *out, double y, const char *text) {
    dr_buf_printf(out, "<text transform=\"translate(10 %s)rotate(-90)\" text-anchor=\"middle\">%s</text>\n", UNITS(y),
                  text);
}

void dr_chart_block(dr_buf *out, dr_chart_area area, double strength, const char *tip) {
    dr_buf_printf(out,
                  "<rect class=\"data\" shape-rendering=\"crispEdges\" x=\"%s\" y=\"%s\" width=\"%s\" height=\"%s\" "
                  "opacity=\"%s\"",
                  UNITS(area.left), UNITS(area.top), UNITS(area.width), UNITS(area.height),
                  UNITS(0.1 + 0.9 * strength));
    if (tip)
        dr_buf_printf(out, "><title>%s</title></rect>\n", tip);
    else
        dr_buf_puts(out, "/>\n");
}

/* Class balance: a bar for each class, most boxes first. */
#include "inspect/draw/paint.h"
#include "inspect/report/page.h"

enum { OPEN_ROWS = 24, ONE_COLUMN_ROWS = 8, MOST_ROWS = 2000, MOST_SPLIT_COLUMNS = 12 };

void dr_page_class_name(const dr_stats *stats, uint32_t number, dr_buf *out) {
    dr_buf_printf(out, "<i class=\"dot\" style=\"background:#%06" PRIx32 "\"></i>", dr_class_colour(number));
    dr_html_within(out, "<bdi>", stats->collection.classes.list.items[number], "</bdi>");
}

static void write_bars(const dr_stats *stats, size_t first, size_t end, dr_buf *out) {
    dr_buf_printf(out, "<div class=\"bars%s\">\n", stats->used_classes > ONE_COLUMN_ROWS ? " many" : "");
    for (size_t i = first; i < end; i++) {
        const dr_class_stats *counted = &stats->classes.items[i];
        double length = 100 * dr_share((double)counted->boxes, stats->classes.items->boxes);
        dr_html_within(out, "<div class=\"bar\"><bdi>", stats->collection.classes.list.items[counted->number],
                       "</bdi>");
        dr_buf_printf(out,
                      "<svg aria-hidden=\"true\"><rect width=\"%s%%\" height=\"14\" rx=\"2\" fill=\"#%06" PRIx32
                      "\"/></svg><span><b>%s</b> <small>%s</small></span></div>\n",
                      dr_figure_fixed(DR_MAX(length, 0.6), 1).text, dr_class_colour(counted->number),
                      dr_figure_count(counted->boxes).text, dr_figure_percent(counted->boxes, stats->boxes).text);
    }
    dr_buf_puts(out, "</div>\n");
}

static void write_table(const dr_stats *stats, dr_buf *out) {
    size_t splits = stats->collection.set->splits.count;
    size_t columns = splits > 1 ? DR_MIN(splits, MOST_SPLIT_COLUMNS) : 0;
    dr_buf_printf(out,
                  "<details><summary>Table of %s%s</summary><div class=\"scroll\"><table id=\"class-table\">"
                  "<tr><th>Class<th>Boxes<th>In frames",
                  DR_CLASSES(DR_MIN(stats->classes.count, MOST_ROWS)), columns ? ", by split" : "");
    for (size_t k = 0; k < columns; k++) dr_html_within(out, "<th>", stats->splits[k].name, "");
    for (size_t i = 0; i < DR_MIN(stats->classes.count, MOST_ROWS); i++) {
        const dr_class_stats *counted = &stats->classes.items[i];
        dr_buf_puts(out, "\n<tr><td>");
        dr_page_class_name(stats, counted->number, out);
        dr_buf_printf(out, "<td>%s<td>%s", dr_figure_count(counted->boxes).text, dr_figure_count(counted->frames).text);
        for (size_t k = 0; k < columns; k++)
            dr_buf_printf(out, "<td>%s", dr_figure_count(dr_class_boxes_in(&stats->splits[k], counted->number)).text);
    }
    dr_buf_puts(out, "</table></div></details>\n");
}

void dr_page_classes(const dr_stats *stats, dr_buf *out) {
    size_t used = stats->used_classes, listed = DR_MIN(used, MOST_ROWS);
    dr_buf_puts(
        out, "<section id=\"classes\"><h2>Classes</h2><p class=\"soft\">Boxes of each class, and their share of all.");
    if (used < stats->classes.count)
        dr_buf_printf(out, " Not drawn: %s without boxes.", DR_CLASSES(stats->classes.count - used));
    if (listed < used) dr_buf_printf(out, " Only the %s most common are listed.", dr_figure_count(listed).text);
    dr_buf_puts(out, "</p><div class=\"card\">\n");
    if (used == 0) dr_buf_puts(out, "There are no boxes.\n");
    write_bars(stats, 0, DR_MIN(listed, OPEN_ROWS), out);
    if (listed > OPEN_ROWS) {
        dr_buf_printf(out, "<details><summary>%s</summary>\n",
                      dr_figure_of(listed - OPEN_ROWS, "more class", "more classes").text);
        write_bars(stats, OPEN_ROWS, listed, out);
        dr_buf_puts(out, "</details>\n");
    }
    if (stats->classes.count) write_table(stats, out);
    dr_buf_puts(out, "</div></section>\n");
}

/* The frame of the report's page: its head, totals and findings, and the order of its sections. */
#include "inspect/report/page.h"

static void write_tile(const char *figure, const char *key, const char *label, dr_buf *out) {
    dr_buf_printf(out, "<div><b id=\"total-%s\">%s</b>%s</div>", key, figure, label);
}

static void write_header(const dr_stats *stats, dr_buf *out) {
    const size_t *low = stats->smallest, *high = stats->largest;
    size_t splits = stats->collection.set->splits.count;
    dr_html_within(out, "<header><div class=\"soft\">detrec report</div><h1>", stats->collection.name, "</h1>\n");
    if (low[0] && low[0] == high[0] && low[1] == high[1])
        dr_buf_printf(out, "<p class=\"soft\">Every image is %zu pixels high and %zu wide.</p>\n", low[0], low[1]);
    else if (low[0])
        dr_buf_printf(out, "<p class=\"soft\">Images are %zu to %zu pixels high, and %zu to %zu wide.</p>\n", low[0],
                      high[0], low[1], high[1]);
    const dr_tally *shapes = &stats->shapes.groups[DR_SHAPES];
    for (size_t i = 0; i < shapes->amounts.count; i++) {
        dr_buf_printf(out, "%s%s with ", i ? ", " : "<p class=\"soft\" id=\"shapes\">Of the boxes: ",
                      dr_figure_count(shapes->amounts.items[i]).text);
        dr_html_within(out, "<bdi>", shapes->names.list.items[i], "</bdi>");
    }
    if (shapes->amounts.count) dr_buf_puts(out, ".</p>\n");
    dr_buf_puts(out, "<div class=\"tiles\">");
    write_tile(dr_figure_count(stats->frames).text, "frames", stats->frames == 1 ? "frame" : "frames", out);
    write_tile(dr_figure_count(stats->boxes).text, "boxes", stats->boxes == 1 ? "box" : "boxes", out);
    write_tile(dr_figure_count(stats->used_classes).text, "classes",
               stats->used_classes == 1 ? "class in use" : "classes in use", out);
    write_tile(dr_figure_count(splits).text, "splits", splits == 1 ? "split" : "splits", out);
    dr_buf_puts(out, "</div>\n<nav><a href=\"#findings\">Findings</a><a href=\"#accounts\">Accounts</a>"
                     "<a href=\"#classes\">Classes</a><a href=\"#sizes\">Sizes and anchors</a>"
                     "<a href=\"#places\">Places and crowding</a><a href=\"#identical\">Identical images</a>");
    if (stats->options.near_duplicates) dr_buf_puts(out, "<a href=\"#near\">Near-duplicates</a>");
    dr_buf_puts(out, "<a href=\"#suspicious\">Suspicious frames</a><a href=\"#samples\">Samples</a></nav></header>\n");
}

static void write_findings(const dr_findings *findings, dr_buf *out) {
    dr_buf_puts(out, "<section id=\"findings\"><h2>Findings</h2><ul class=\"card findings\">\n");
    if (findings->count == 0 || findings->items->severity == DR_SEVERITY_NOTE)
        dr_buf_puts(
            out, "<li><span class=\"level good\">good</span><div>Nothing looks wrong in these records.</div></li>\n");
    for (const dr_finding *finding = findings->items; finding < findings->items + findings->count; finding++) {
        const char *level = dr_severity_name(finding->severity);
        dr_buf_printf(out, "<li id=\"finding-%s\"><span class=\"level %s\">%s</span><div><a href=\"#%s\">%s</a> ",
                      finding->key, level, level, finding->section, finding->title);
        dr_html_within(out, "<span>", finding->extent, "</span>");
        dr_html_within(out, "<p class=\"soft\">", finding->advice, "</p></div></li>\n");
    }
    dr_buf_puts(out, "</ul></section>\n");
}

dr_status dr_page_write(dr_stats *stats, const dr_findings *findings, dr_buf *out, dr_error *err) {
    dr_buf_puts(out, "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                     "<meta http-equiv=\"Content-Security-Policy\" "
                     "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                     "<link rel=\"icon\" href=\"data:,\">\n");
    dr_html_within(out, "<title>", stats->collection.name, " - detrec report</title>\n");
    dr_buf_printf(out, "<style>\n%s</style></head><body>\n", dr_report_style);
    write_header(stats, out);
    write_findings(findings, out);
    dr_page_accounts(stats, out);
    dr_page_classes(stats, out);
    dr_page_sizes(stats, out);
    dr_page_places(stats, out);
    DR_TRY(dr_page_frames(stats, out, err));
    dr_buf_printf(out,
                  "<footer>Made by detrec %s from every record, with checksums checked. Only the images shown were "
                  "checked by decoding; <code>detrec verify</code> checks them all.</footer>\n</body></html>\n",
                  dr_version());
    return dr_buf_status(out, err);
}

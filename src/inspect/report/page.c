#include "inspect/report/page.h"

static void write_tile(const char *figure, const char *key, const char *label, dr_buf *out) {
    dr_buf_printf(out, "<div><b id=\"total-%s\">%s</b>%s</div>", key, figure, label);
}

static void write_header(const dr_census *census, dr_buf *out) {
    const size_t *low = census->smallest, *high = census->largest;
    size_t splits = census->collection.splits.count;
    dr_html_within(out, "<header><div class=\"soft\">detrec report</div><h1>", census->collection.name, "</h1>\n");
    if (low[0] && low[0] == high[0] && low[1] == high[1])
        dr_buf_printf(out, "<p class=\"soft\">Every image is %zu pixels high and %zu wide.</p>\n", low[0], low[1]);
    else if (low[0])
        dr_buf_printf(out, "<p class=\"soft\">Images are %zu to %zu pixels high, and %zu to %zu wide.</p>\n", low[0],
                      high[0], low[1], high[1]);
    dr_buf_puts(out, "<div class=\"tiles\">");
    write_tile(dr_figure_count(census->frames).text, "frames", census->frames == 1 ? "frame" : "frames", out);
    write_tile(dr_figure_count(census->boxes).text, "boxes", census->boxes == 1 ? "box" : "boxes", out);
    write_tile(dr_figure_count(census->used_classes).text, "classes",
               census->used_classes == 1 ? "class in use" : "classes in use", out);
    write_tile(dr_figure_count(splits).text, "splits", splits == 1 ? "split" : "splits", out);
    dr_buf_puts(out, "</div>\n<nav><a href=\"#findings\">Findings</a><a href=\"#accounts\">Accounts</a>"
                     "<a href=\"#classes\">Classes</a><a href=\"#sizes\">Sizes and anchors</a>"
                     "<a href=\"#places\">Places and crowding</a><a href=\"#identical\">Identical images</a>"
                     "<a href=\"#suspicious\">Suspicious frames</a><a href=\"#samples\">Samples</a></nav></header>\n");
}

static void write_findings(const dr_remarks *remarks, dr_buf *out) {
    dr_buf_puts(out, "<section id=\"findings\"><h2>Findings</h2><ul class=\"card findings\">\n");
    if (remarks->count == 0 || remarks->items->gravity == DR_GRAVITY_NOTE)
        dr_buf_puts(
            out, "<li><span class=\"level good\">good</span><div>Nothing looks wrong in these records.</div></li>\n");
    for (const dr_remark *r = remarks->items; r < remarks->items + remarks->count; r++) {
        const char *level = dr_gravity_name(r->gravity);
        dr_buf_printf(out, "<li id=\"finding-%s\"><span class=\"level %s\">%s</span><div><a href=\"#%s\">%s</a> ",
                      r->key, level, level, r->section, r->title);
        dr_html_within(out, "<span>", r->extent, "</span>");
        dr_html_within(out, "<p class=\"soft\">", r->advice, "</p></div></li>\n");
    }
    dr_buf_puts(out, "</ul></section>\n");
}

dr_status dr_page_write(dr_census *census, const dr_remarks *remarks, dr_buf *out, dr_error *err) {
    dr_buf_puts(out, "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                     "<meta http-equiv=\"Content-Security-Policy\" "
                     "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                     "<link rel=\"icon\" href=\"data:,\">\n");
    dr_html_within(out, "<title>", census->collection.name, " - detrec report</title>\n");
    dr_buf_printf(out, "<style>\n%s</style></head><body>\n", dr_report_style);
    write_header(census, out);
    write_findings(remarks, out);
    DR_TRY(dr_page_accounts(census, out, err));
    dr_page_classes(census, out);
    dr_page_sizes(census, out);
    dr_page_places(census, out);
    DR_TRY(dr_page_frames(census, out, err));
    dr_buf_printf(out,
                  "<footer>Made by detrec %s from every record, with checksums checked. Only the images shown were "
                  "decoded; <code>detrec verify</code> decodes them all.</footer>\n</body></html>\n",
                  dr_version());
    return dr_buf_status(out, err);
}

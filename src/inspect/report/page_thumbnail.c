/* A frame in the page: a small JPEG, with its boxes over it as SVG so that they stay sharp. */
#include "frame/sizing.h"
#include "inspect/draw/overlay.h"
#include "inspect/draw/overlay_shapes.h"
#include "inspect/report/page.h"

enum { QUALITY = 72, MOST_DRAWN = 300, MOST_NAMED = 5, LONGEST_ID = 200, OVERLAY_SCALE = 4, RING_RADIUS = 16 };

static void write_rect(dr_patch p, const char *attributes, dr_buf *out) {
    dr_buf_printf(out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" %s", p.left, p.top, p.right - p.left,
                  p.bottom - p.top, attributes);
}

/* A box too small to see gets a ring. */
static void highlight(dr_patch p, dr_buf *out) {
    bool is_small = DR_MAX(p.bottom - p.top, p.right - p.left) < RING_RADIUS * OVERLAY_SCALE;
    static const char *const styles[] = {"class=\"halo\"/>", "class=\"culprit\"/>"};
    for (size_t i = 0; i < DR_COUNT(styles); i++) {
        if (is_small)
            dr_buf_printf(out, "<circle cx=\"%d\" cy=\"%d\" r=\"%d\" %s", (p.left + p.right) / 2,
                          (p.top + p.bottom) / 2, RING_RADIUS * OVERLAY_SCALE, styles[i]);
        else
            write_rect(p, styles[i], out);
    }
}

static void write_boxes(const dr_stats *stats, const dr_frame_view *view, dr_issue issue, const size_t size[2],
                        dr_buf *out) {
    const size_t fine[2] = {size[0] * OVERLAY_SCALE, size[1] * OVERLAY_SCALE};
    bool highlights = issue < DR_ISSUE_COUNT && dr_issue_kinds[issue].is_of_boxes;
    dr_buf_printf(out, "<svg viewBox=\"0 0 %zu %zu\" preserveAspectRatio=\"none\">", fine[1], fine[0]);
    for (size_t i = 0; i < DR_MIN(view->boxes.count, MOST_DRAWN); i++) {
        const dr_box *box = &view->boxes.items[i];
        if (box->drop != DR_KEPT) continue;
        write_rect(dr_box_patch(view, box, fine), highlights ? "class=\"faint\" " : "", out);
        dr_buf_printf(out, "stroke=\"#%06" PRIx32 "\">", dr_class_colour(box->source_class));
        dr_html_within(out, "<title>", stats->collection.classes.list.items[box->source_class], "</title></rect>");
    }
    for (size_t i = 0, drawn = 0; highlights && i < view->boxes.count && drawn < MOST_DRAWN; i++) {
        if (view->boxes.items[i].drop != DR_KEPT || !dr_has_issue(view->box_issues.items[i], issue)) continue;
        highlight(dr_box_patch(view, &view->boxes.items[i], fine), out);
        drawn++;
    }
    dr_buf_puts(out, "</svg>");
}

static void write_classes(const dr_stats *stats, const dr_frame_view *view, dr_buf *out) {
    uint32_t named[MOST_NAMED];
    uint64_t counts[MOST_NAMED] = {0}, others = 0;
    size_t count = 0;
    for (size_t i = 0; i < view->boxes.count; i++) {
        size_t at = 0;
        while (at < count && named[at] != view->boxes.items[i].source_class) at++;
        if (at == count && count < MOST_NAMED) named[count++] = view->boxes.items[i].source_class;
        if (at < count)
            counts[at]++;
        else
            others++;
    }
    for (size_t i = 0; i < count; i++) {
        dr_buf_puts(out, "<span class=\"chip\">");
        dr_page_class_name(stats, named[i], out);
        dr_buf_printf(out, "&nbsp;%s</span> ", dr_figure_count(counts[i]).text);
    }
    if (others) dr_buf_printf(out, "<span class=\"chip\">and %s more</span>", dr_figure_count(others).text);
}

static void write_flagged_boxes(const dr_stats *stats, const dr_frame_view *view, dr_issue issue, dr_buf *out) {
    enum { MOST_TOLD = 2 };
    size_t count = 0;
    for (size_t i = 0; i < view->boxes.count; i++) {
        const dr_box *box = &view->boxes.items[i];
        if (!dr_has_issue(view->box_issues.items[i], issue) || ++count > MOST_TOLD) continue;
        dr_buf_printf(out, "%sBox %zu, ", count > 1 ? " " : "", i + 1);
        dr_html_within(out, "<bdi>", stats->collection.classes.list.items[box->source_class], "</bdi>: ");
        if (box->drop != DR_KEPT)
            dr_buf_puts(out, "an edge is not a finite number.");
        else
            dr_buf_printf(out, "%s high, %s wide.", dr_figure_fixed(box->bottom - box->top, 1).text,
                          dr_figure_fixed(box->right - box->left, 1).text);
    }
    if (count > MOST_TOLD) dr_buf_printf(out, " And %s more.", dr_figure_count(count - MOST_TOLD).text);
}

static void write_caption(const dr_stats *stats, const dr_frame_view *view, dr_issue issue, dr_buf *out) {
    dr_bytes id = {.data = view->stored.id.data, .size = DR_MIN(view->stored.id.size, LONGEST_ID)};
    dr_buf_puts(out, "<figcaption><b title=\"");
    dr_html_bytes(out, id);
    dr_buf_puts(out, "\">");
    dr_html_bytes(out, id);
    dr_buf_puts(out, "</b><span>");
    if (stats->collection.set->splits.count > 1) dr_html_within(out, "", stats->splits[view->split].name, ": ");
    dr_html_text(out, dr_path_name(stats->collection.set->files.items[view->ref.file].path));
    dr_buf_printf(out, ", record&nbsp;%" PRIu64 "</span>", view->ref.number);
    if (view->cause) dr_html_within(out, "<span class=\"problem\">", view->cause, "</span>");
    bool highlights = issue < DR_ISSUE_COUNT && dr_issue_kinds[issue].is_of_boxes;
    dr_buf_puts(out, highlights ? "<span class=\"problem\">" : "<span>");
    if (highlights)
        write_flagged_boxes(stats, view, issue, out);
    else
        write_classes(stats, view, out);
    dr_buf_puts(out, "</span></figcaption>");
}

static dr_status write_picture(const dr_stats *stats, dr_frame_view *view, dr_issue issue, dr_buf *out, dr_error *err) {
    const size_t room[2] = {400, dr_mean_aspect(stats) < DR_WIDE_ASPECT ? 720 : 400};
    size_t size[2];
    dr_buf pixels = {0}, jpeg = {0};
    dr_image picture;
    dr_size_inside(view->size, room, size);
    dr_status st = dr_image_make(&pixels, size[0], size[1], &picture, err);
    if (st == DR_OK) st = dr_view_draw(view, picture, err);
    if (st == DR_OK) st = dr_overlay_view_shapes(picture, view, err);
    if (st == DR_OK) st = dr_jpeg_codec.encode(picture, QUALITY, &jpeg, err);
    if (st == DR_OK) {
        /* A tall picture is kept narrow, so that it does not stretch its row. */
        dr_buf_printf(out,
                      "<div class=\"picture\" style=\"max-width:%zupx\"><img alt=\"Frame with %s\" width=\"%zu\" "
                      "height=\"%zu\" src=\"data:image/jpeg;base64,",
                      size[0] > size[1] ? DR_MAX(size[1] * 2 / 3, 4) : size[1], DR_BOXES(view->boxes.count), size[1],
                      size[0]);
        dr_html_base64(out, dr_buf_bytes(&jpeg));
        dr_buf_puts(out, "\">");
        write_boxes(stats, view, issue, size, out);
        dr_buf_puts(out, "</div>");
    }
    dr_buf_free(&pixels);
    dr_buf_free(&jpeg);
    return st;
}

dr_status dr_page_thumbnail(const dr_stats *stats, dr_frame_view *view, dr_issue issue, dr_buf *out, dr_error *err) {
    dr_buf_puts(out, "<figure>");
    if (!dr_has_issue(view->issues, DR_ISSUE_BAD_RECORD)) DR_TRY(write_picture(stats, view, issue, out, err));
    write_caption(stats, view, issue, out);
    dr_buf_puts(out, "</figure>\n");
    return dr_buf_status(out, err);
}

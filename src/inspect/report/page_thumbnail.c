/* A frame in the page: a small JPEG, with its boxes over it as SVG so that they stay sharp. */
#include "inspect/draw/overlay.h"
#include "inspect/report/page.h"

enum { QUALITY = 72, MOST_DRAWN = 300, MOST_NAMED = 5, LONGEST_ID = 200, OVERLAY_SCALE = 4, RING_RADIUS = 16 };

static void write_rect(dr_patch p, const char *attributes, dr_buf *out) {
    dr_buf_printf(out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" %s", p.left, p.top, p.right - p.left,
                  p.bottom - p.top, attributes);
}

/* A box too small to see gets a ring. */
static void point_at(dr_patch p, dr_buf *out) {
    bool is_small = DR_MAX(p.bottom - p.top, p.right - p.left) < RING_RADIUS * OVERLAY_SCALE;
    for (const char *const *style = (const char *[]){"class=\"halo\"/>", "class=\"culprit\"/>", NULL}; *style; style++)
        if (is_small)
            dr_buf_printf(out, "<circle cx=\"%d\" cy=\"%d\" r=\"%d\" %s", (p.left + p.right) / 2,
                          (p.top + p.bottom) / 2, RING_RADIUS * OVERLAY_SCALE, *style);
        else
            write_rect(p, *style, out);
}

static void write_boxes(const dr_census *census, const dr_sight *sight, dr_doubt doubt, const size_t size[2],
                        dr_buf *out) {
    const size_t fine[2] = {size[0] * OVERLAY_SCALE, size[1] * OVERLAY_SCALE};
    bool is_pointing = doubt < DR_DOUBT_COUNT && dr_doubt_kinds[doubt].is_of_boxes;
    dr_buf_printf(out, "<svg viewBox=\"0 0 %zu %zu\" preserveAspectRatio=\"none\">", fine[1], fine[0]);
    for (size_t i = 0; i < DR_MIN(sight->boxes.count, MOST_DRAWN); i++) {
        const dr_box *box = &sight->boxes.items[i];
        if (box->drop != DR_KEPT) continue;
        write_rect(dr_box_patch(sight, box, fine), is_pointing ? "class=\"faint\" " : "", out);
        dr_buf_printf(out, "stroke=\"#%06" PRIx32 "\">", dr_class_colour(box->source_class));
        dr_html_within(out, "<title>", census->collection.classes.list.items[box->source_class], "</title></rect>");
    }
    for (size_t i = 0, drawn = 0; is_pointing && i < sight->boxes.count && drawn < MOST_DRAWN; i++) {
        if (sight->boxes.items[i].drop != DR_KEPT || !dr_doubted(sight->box_doubts.items[i], doubt)) continue;
        point_at(dr_box_patch(sight, &sight->boxes.items[i], fine), out);
        drawn++;
    }
    dr_buf_puts(out, "</svg>");
}

static void write_classes(const dr_census *census, const dr_sight *sight, dr_buf *out) {
    uint32_t named[MOST_NAMED];
    uint64_t counts[MOST_NAMED] = {0}, others = 0;
    size_t count = 0;
    for (size_t i = 0; i < sight->boxes.count; i++) {
        size_t at = 0;
        while (at < count && named[at] != sight->boxes.items[i].source_class) at++;
        if (at == count && count < MOST_NAMED) named[count++] = sight->boxes.items[i].source_class;
        ++*(at < count ? &counts[at] : &others);
    }
    for (size_t i = 0; i < count; i++) {
        dr_buf_puts(out, "<span class=\"chip\">");
        dr_page_class_name(census, named[i], out);
        dr_buf_printf(out, "&nbsp;%s</span> ", dr_figure_count(counts[i]).text);
    }
    if (others) dr_buf_printf(out, "<span class=\"chip\">and %s more</span>", dr_figure_count(others).text);
}

static void write_culprits(const dr_census *census, const dr_sight *sight, dr_doubt doubt, dr_buf *out) {
    enum { MOST_TOLD = 2 };
    size_t count = 0;
    for (size_t i = 0; i < sight->boxes.count; i++) {
        const dr_box *box = &sight->boxes.items[i];
        if (!dr_doubted(sight->box_doubts.items[i], doubt) || ++count > MOST_TOLD) continue;
        dr_buf_printf(out, "%sBox %zu, ", count > 1 ? " " : "", i + 1);
        dr_html_within(out, "<bdi>", census->collection.classes.list.items[box->source_class], "</bdi>: ");
        if (box->drop != DR_KEPT)
            dr_buf_puts(out, "an edge is not a finite number.");
        else
            dr_buf_printf(out, "%s high, %s wide.", dr_figure_fixed(box->bottom - box->top, 1).text,
                          dr_figure_fixed(box->right - box->left, 1).text);
    }
    if (count > MOST_TOLD) dr_buf_printf(out, " And %s more.", dr_figure_count(count - MOST_TOLD).text);
}

static void write_caption(const dr_census *census, const dr_sight *sight, dr_doubt doubt, dr_buf *out) {
    dr_bytes id = {sight->id.data, DR_MIN(sight->id.size, LONGEST_ID)};
    dr_buf_puts(out, "<figcaption><b title=\"");
    dr_html_bytes(out, id);
    dr_buf_puts(out, "\">");
    dr_html_bytes(out, id);
    dr_buf_puts(out, "</b><span>");
    if (census->collection.splits.count > 1) dr_html_within(out, "", sight->split->name, ": ");
    dr_html_text(out, dr_path_name(census->collection.files.items[sight->spot.file].path));
    dr_buf_printf(out, ", record&nbsp;%" PRIu64 "</span>", sight->spot.number);
    if (dr_doubted(sight->doubts, DR_DOUBT_BAD_RECORD) || dr_doubted(sight->doubts, DR_DOUBT_BAD_IMAGE))
        dr_html_within(out, "<span class=\"problem\">", sight->cause.message, "</span>");
    bool is_pointing = doubt < DR_DOUBT_COUNT && dr_doubt_kinds[doubt].is_of_boxes;
    dr_buf_puts(out, is_pointing ? "<span class=\"problem\">" : "<span>");
    if (is_pointing)
        write_culprits(census, sight, doubt, out);
    else
        write_classes(census, sight, out);
    dr_buf_puts(out, "</span></figcaption>");
}

static dr_status write_picture(const dr_census *census, dr_sight *sight, dr_doubt doubt, dr_buf *out, dr_error *err) {
    const size_t room[2] = {400, dr_mean_aspect(census) < DR_WIDE_ASPECT ? 720 : 400};
    size_t size[2];
    dr_buf pixels = {0}, jpeg = {0};
    dr_image picture;
    dr_sight_fit(sight, room, size);
    dr_status st = dr_image_make(&pixels, size[0], size[1], &picture, err);
    if (st == DR_OK) st = dr_sight_draw(sight, picture, err);
    if (st == DR_OK) st = dr_jpeg_codec.encode(picture, QUALITY, &jpeg, err);
    if (st == DR_OK) {
        /* A tall picture is kept narrow, so that it does not stretch its row. */
        dr_buf_printf(out,
                      "<div class=\"picture\" style=\"max-width:%zupx\"><img alt=\"Frame with %s\" width=\"%zu\" "
                      "height=\"%zu\" src=\"data:image/jpeg;base64,",
                      size[0] > size[1] ? DR_MAX(size[1] * 2 / 3, 4) : size[1], DR_BOXES(sight->boxes.count), size[1],
                      size[0]);
        dr_html_base64(out, dr_buf_bytes(&jpeg));
        dr_buf_puts(out, "\">");
        write_boxes(census, sight, doubt, size, out);
        dr_buf_puts(out, "</div>");
    }
    dr_buf_free(&pixels);
    dr_buf_free(&jpeg);
    return st;
}

dr_status dr_page_thumbnail(const dr_census *census, dr_sight *sight, dr_doubt doubt, dr_buf *out, dr_error *err) {
    dr_buf_puts(out, "<figure>");
    if (!dr_doubted(sight->doubts, DR_DOUBT_BAD_RECORD)) DR_TRY(write_picture(census, sight, doubt, out, err));
    write_caption(census, sight, doubt, out);
    dr_buf_puts(out, "</figure>\n");
    return dr_buf_status(out, err);
}

/* The heat map of the boxes' centres, and the histogram of boxes per frame. */
#include <math.h>
#include <stdio.h>

#include "inspect/report/chart.h"
#include "inspect/report/page.h"

/* How many bins to merge so that about `wanted` are left. */
static int merge_factor(double wanted) {
    int factor = 1;
    while (factor < DR_CENTRE_BINS / 4 && (DR_CENTRE_BINS % factor || DR_CENTRE_BINS > wanted * factor * 1.2)) factor++;
    return factor;
}

static void write_centres(const dr_stats *stats, dr_buf *out) {
    double aspect = fmin(fmax(dr_mean_aspect(stats), 0.2), 2);
    /* Fewer boxes get larger cells, or the map would be all noise. */
    double across = fmin(sqrt(fmax((double)stats->boxes / 2, 160) / aspect), DR_CENTRE_BINS / fmax(aspect, 1));
    int down_by = merge_factor(across * aspect), across_by = merge_factor(across);
    int rows = DR_CENTRE_BINS / down_by, columns = DR_CENTRE_BINS / across_by;
    uint64_t cells[DR_CENTRE_BINS][DR_CENTRE_BINS] = {0}, most = 1;
    for (int y = 0; y < DR_CENTRE_BINS; y++)
        for (int x = 0; x < DR_CENTRE_BINS; x++) {
            uint64_t *cell = &cells[y / down_by][x / across_by];
            *cell += stats->centres[y][x];
            most = DR_MAX(most, *cell);
        }
    double width = fmin(DR_CHART_WIDTH - 2, 250 / aspect), height = width * aspect, left = (DR_CHART_WIDTH - width) / 2;
    dr_buf_printf(out,
                  "<div class=\"card\" id=\"centres\"><h3>Box centres</h3><p class=\"soft\">Where they lie in the "
                  "image. The strongest cell has %s.</p>\n",
                  DR_BOXES(most));
    dr_chart_open(out, (int)height + 3, "Heat map of the boxes' centres");
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < columns; x++)
            if (cells[y][x])
                dr_chart_block(out,
                               (dr_chart_area){.top = 1 + height * y / rows,
                                               .left = left + width * x / columns,
                                               .height = height / rows,
                                               .width = width / columns},
                               (double)cells[y][x] / (double)most, dr_figure_count(cells[y][x]).text);
    for (int edge = 0; edge <= 2; edge++) {
        dr_chart_line(out, 1 + height * edge / 2, left, 1 + height * edge / 2, left + width);
        dr_chart_line(out, 1, left + width * edge / 2, 1 + height, left + width * edge / 2);
    }
    dr_buf_puts(out, "</svg></div>\n");
}

/* The least of 1, 2, 5, 10, 20 and so on that cuts `range` into at most `parts`. */
static uint64_t round_step(uint64_t range, uint64_t parts) {
    uint64_t step = 1;
    for (int i = 0; step * parts < range; i++) step = i % 3 == 1 ? step / 2 * 5 : step * 2;
    return step;
}

enum { TOP = 10, LEFT = 58, HEIGHT = 180, WIDTH = 312, MOST_BARS = 50 };

static void draw_bars(const uint64_t *bars, uint64_t count, uint64_t per_bar, dr_buf *out) {
    uint64_t most = 1;
    for (size_t i = 0; i < count; i++) most = DR_MAX(most, bars[i]);
    uint64_t step = round_step(most, 5), top = (most + step - 1) / step * step, label_every = round_step(count, 8);
    double pitch = (double)WIDTH / (double)count;
    for (uint64_t level = 0; level <= top; level += step) {
        double y = TOP + HEIGHT - HEIGHT * (double)level / (double)top;
        dr_chart_line(out, y, LEFT, y, LEFT + WIDTH);
        dr_chart_label(out, y + 4, LEFT - 5, "end", dr_figure_count(level).text);
    }
    for (uint64_t i = 0; i < count; i++) {
        double x = LEFT + pitch * (double)i, height = fmax(HEIGHT * (double)bars[i] / (double)top, 1);
        char tip[160];
        uint64_t first = i * per_bar;
        if (first == DR_MOST_BOXES_TOLD_APART)
            snprintf(tip, sizeof tip, "%" PRIu64 " or more: %s", first, DR_FRAMES(bars[i]));
        else if (per_bar > 1)
            snprintf(tip, sizeof tip, "%" PRIu64 " to %" PRIu64 ": %s", first, first + per_bar - 1, DR_FRAMES(bars[i]));
        else
            snprintf(tip, sizeof tip, "%" PRIu64 ": %s", first, DR_FRAMES(bars[i]));
        if (bars[i])
            dr_chart_block(
                out,
                (dr_chart_area){
                    .top = TOP + HEIGHT - height, .left = x + pitch * 0.1, .height = height, .width = pitch * 0.8},
                0.9, tip);
        if (i % label_every == 0)
            dr_chart_label(out, TOP + HEIGHT + 15, x + pitch / 2, "middle", dr_figure_count(first).text);
    }
}

static void write_crowding(const dr_stats *stats, dr_buf *out) {
    uint64_t last = DR_MIN(stats->most_boxes, DR_MOST_BOXES_TOLD_APART), per_bar = round_step(last + 1, MOST_BARS);
    uint64_t bars[MOST_BARS] = {0}, frames = 0;
    for (size_t i = 0; i <= last; i++) {
        bars[i / per_bar] += stats->by_box_count[i];
        frames += stats->by_box_count[i];
    }
    dr_buf_printf(out,
                  "<div class=\"card\" id=\"crowding\"><h3>Boxes per frame</h3><p class=\"soft\">The mean is %s, and "
                  "the most is %s.</p>\n",
                  dr_figure_fixed(dr_share((double)stats->boxes, frames), 1).text,
                  dr_figure_count(stats->most_boxes).text);
    dr_chart_open(out, TOP + HEIGHT + 38, "Histogram of boxes per frame");
    draw_bars(bars, DR_MAX(last / per_bar + 1, 6), per_bar, out);
    dr_chart_label(out, TOP + HEIGHT + 32, LEFT + WIDTH / 2.0, "middle", "boxes in a frame");
    dr_chart_side_label(out, TOP + HEIGHT / 2.0, "frames");
    dr_buf_puts(out, "</svg></div>\n");
}

void dr_page_places(const dr_stats *stats, dr_buf *out) {
    dr_buf_puts(out, "<section id=\"places\"><h2>Places and crowding</h2><div class=\"cards\">\n");
    if (stats->boxes) {
        write_centres(stats, out);
        write_crowding(stats, out);
    } else {
        dr_buf_puts(out, "<div class=\"card\">There are no boxes.</div>");
    }
    dr_buf_puts(out, "</div></section>\n");
}

/* Box sizes against the anchors, on logarithmic axes, where equal distances are equal losses of IoU. */
#include <math.h>

#include "inspect/report/chart.h"
#include "inspect/report/page.h"

enum { TOP = 10, LEFT = 46, SIDE = 316 };

/* The octaves that both axes span. */
typedef struct {
    int low, high;
} octave_range;

static double along(octave_range s, double octave) {
    return (fmin(fmax(octave, s.low), s.high) - s.low) / (s.high - s.low) * SIDE;
}

static void cover(octave_range *s, double octave) {
    int whole = (int)fmin(fmax(octave, 0), DR_SIZE_OCTAVES - 1);
    s->low = DR_MIN(s->low, whole);
    s->high = DR_MAX(s->high, whole + 1);
}

static void draw_axes(octave_range s, dr_buf *out) {
    for (int octave = s.low; octave <= s.high; octave++) {
        double y = TOP + SIDE - along(s, octave), x = LEFT + along(s, octave);
        dr_figure pixels = dr_figure_count((uint64_t)1 << octave);
        dr_chart_line(out, y, LEFT, y, LEFT + SIDE);
        dr_chart_line(out, TOP, x, TOP + SIDE, x);
        if (s.high - s.low > 10 && octave % 2) continue;
        dr_chart_label(out, y + 4, LEFT - 5, "end", pixels.text);
        dr_chart_label(out, TOP + SIDE + 15, x, "middle", pixels.text);
    }
    dr_chart_label(out, TOP + SIDE + 32, LEFT + SIDE / 2.0, "middle", "width in pixels");
    dr_chart_side_label(out, TOP + SIDE / 2.0, "height in pixels");
}

static void draw_chart(const dr_size_stats *sizes, const dr_target_options *targets, dr_buf *out) {
    octave_range s = {.low = DR_SIZE_OCTAVES, .high = 0};
    uint64_t most = 1;
    for (int row = 0; row < DR_SIZE_BINS; row++)
        for (int column = 0; column < DR_SIZE_BINS; column++) {
            if (!sizes->bins[row][column]) continue;
            most = DR_MAX(most, sizes->bins[row][column]);
            cover(&s, (double)row / DR_BINS_PER_OCTAVE);
            cover(&s, (double)column / DR_BINS_PER_OCTAVE);
        }
    for (size_t i = 0; i < targets->anchor_count; i++) {
        cover(&s, log2(targets->anchors[i][0]));
        cover(&s, log2(targets->anchors[i][1]));
    }
    dr_chart_open(out, TOP + SIDE + 38, "Heights and widths of the boxes, and the anchors");
    draw_axes(s, out);
    double step = (double)SIDE / (s.high - s.low) / DR_BINS_PER_OCTAVE;
    for (int row = 0; row < DR_SIZE_BINS; row++)
        for (int column = 0; column < DR_SIZE_BINS; column++) {
            if (!sizes->bins[row][column]) continue;
            dr_chart_area area = {.top = TOP + SIDE - along(s, (row + 1.0) / DR_BINS_PER_OCTAVE),
                                  .left = LEFT + along(s, (double)column / DR_BINS_PER_OCTAVE),
                                  .height = step,
                                  .width = step};
            dr_chart_block(out, area, sqrt((double)sizes->bins[row][column] / (double)most), NULL);
        }
    for (size_t i = 0; i < targets->anchor_count; i++)
        dr_buf_printf(out,
                      "<g transform=\"translate(%s %s)\"><circle class=\"anchor\" r=\"7\"/>"
                      "<text class=\"number\" y=\"3.2\" text-anchor=\"middle\">%zu</text></g>\n",
                      dr_figure_fixed(LEFT + along(s, log2(targets->anchors[i][1])), 1).text,
                      dr_figure_fixed(TOP + SIDE - along(s, log2(targets->anchors[i][0])), 1).text, i + 1);
    dr_buf_puts(out, "</svg>\n");
}

static const char *forecast_note(const dr_split_stats *s) {
    if (dr_has_real_targets(s)) return "";
    if (s->fitting.has_stored_anchors) return "They are scaled to this size, so the figures are a forecast. ";
    return "These records name no anchors, so the figures are a forecast for YOLOv3's. ";
}

static void write_anchors(const dr_split_stats *s, dr_buf *out) {
    const dr_target_options *targets = &s->fitting.options.targets;
    const dr_anchor_score *score = &s->sizes->score;
    dr_buf_printf(
        out,
        "<div class=\"card\"><h3>%s anchors</h3><p class=\"soft\">%s<code>detrec anchors</code> fits others.</p>\n",
        s->fitting.has_stored_anchors ? "The stored" : "The default", forecast_note(s));
    dr_buf_printf(out,
                  "<table class=\"score\"><tr><th>Mean IoU<th>Recall at IoU 0.5<th>Collisions\n"
                  "<tr class=\"sum\"><td>%s<td>%s<td>%s</table><br>\n"
                  "<table><tr><th>Anchor<th>Height &times; width<th>Stride<th>Boxes\n",
                  dr_figure_fixed(dr_share(score->iou_sum, score->boxes), 3).text,
                  dr_figure_percent(score->recalled, score->boxes).text, dr_figure_count(score->collisions).text);
    for (size_t i = 0; i < targets->anchor_count; i++)
        dr_buf_printf(out, "<tr><td>%zu<td>%lld &times; %lld<td>%" PRId64 "<td>%s\n", i + 1,
                      llround(targets->anchors[i][0]), llround(targets->anchors[i][1]),
                      targets->strides[i * targets->stride_count / targets->anchor_count],
                      dr_figure_count(score->uses[i]).text);
    dr_buf_puts(out, "</table></div>\n");
}

static void write_group(const dr_stats *stats, const dr_split_stats *leader, dr_buf *out) {
    const dr_fitting *fitting = &leader->fitting;
    size_t members = 0;
    uint64_t boxes = 0;
    DR_EACH_SPLIT(s, stats) {
        if (s->sizes != leader->sizes) continue;
        members++;
        boxes += s->boxes;
    }
    dr_buf_printf(out,
                  "<div class=\"cards\"><div class=\"card\"><h3>%s at %" PRId64 " &times; %" PRId64
                  "</h3><p class=\"soft\">",
                  DR_BOXES(leader->sizes->boxes), fitting->options.size[0], fitting->options.size[1]);
    DR_EACH_SPLIT(s, stats) {
        if (members < stats->collection.set->splits.count && s->sizes == leader->sizes)
            dr_html_within(out, "", s->name, ". ");
    }
    if (fitting->is_size_assumed)
        dr_buf_printf(out, "No size is stored, so this one is assumed (fit: %s); <code>--size</code> sets another. ",
                      dr_fitting_fit_name(fitting));
    if (boxes > leader->sizes->boxes)
        dr_buf_printf(out, "Left out, as by a build of tensors: %s. ", DR_BOXES(boxes - leader->sizes->boxes));
    dr_buf_printf(out, "A stronger blue is more boxes%s.</p>\n",
                  fitting->options.targets.anchor_count ? ", and rings are anchors" : "");
    draw_chart(leader->sizes, &fitting->options.targets, out);
    dr_buf_puts(out, "</div>\n");
    if (fitting->options.targets.anchor_count) write_anchors(leader, out);
    dr_buf_puts(out, "</div>\n");
}

void dr_page_sizes(const dr_stats *stats, dr_buf *out) {
    bool any = false;
    dr_buf_puts(out, "<section id=\"sizes\"><h2>Sizes and anchors</h2>\n");
    DR_EACH_SPLIT(s, stats) {
        if (!s->sizes->boxes || !dr_leads_its_sizes(stats, s)) continue;
        write_group(stats, s, out);
        any = true;
    }
    dr_buf_puts(out, any ? "</section>\n" : "<div class=\"card\">There are no valid boxes.</div></section>\n");
}

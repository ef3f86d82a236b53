/* The splits as they were found, and for built folders what became of the source's frames and boxes. */
#include "inspect/report/page.h"

static void write_splits(const dr_stats *stats, dr_buf *out) {
    bool any_targets = false;
    DR_EACH_SPLIT(s, stats) { any_targets |= dr_has_real_targets(s); }
    dr_buf_printf(out, "<div class=\"card scroll\"><table id=\"splits\"><tr><th>Split<th>Frames<th>Boxes%s<th>Layout\n",
                  any_targets ? "<th>Collisions" : "");
    DR_EACH_SPLIT(s, stats) {
        dr_html_within(out, "<tr><td>", s->name, "");
        dr_buf_printf(out, "<td>%s<td>%s", dr_figure_count(s->frames).text, dr_figure_count(s->boxes).text);
        if (any_targets)
            dr_buf_printf(out, "<td>%s", dr_has_real_targets(s) ? dr_figure_count(s->collisions).text : "");
        dr_buf_printf(out, "<td>%s\n", s->part->tensors.boxes ? "tensors" : "encoded");
    }
    dr_buf_puts(out, "</table></div>\n");
}

static const char *explain(const char *reason) {
    static const struct {
        const char *reason, *meaning;
    } meanings[] = {
        {"region", "areas marked to ignore"},
        {"class_left_out", "of a class that was left out"},
        {"crowd", "crowds"},
        {"difficult", "marked difficult"},
        {"reversed", "with reversed edges"},
        {"no_area", "without area"},
        {"outside_image", "outside the image"},
        {"duplicate", "labelled twice"},
        {"cropped_out", "cropped away"},
        {"overflow", "over max_boxes"},
        {"bad_frame", "bad image or labels"},
        {"empty_frame", "without boxes"},
        {"clipped", "clipped to the image"},
        {"cut_by_crop", "cut by the crop"},
    };
    for (size_t i = 0; i < DR_COUNT(meanings); i++)
        if (dr_streq(reason, meanings[i].reason)) return meanings[i].meaning;
    return reason;
}

static void write_group(const dr_counts *counts, dr_group group, const char *title, dr_buf *out) {
    enum { MOST_ROWS = 20 };
    const dr_tally *tally = &counts->groups[group];
    if (tally->amounts.count == 0) return;
    dr_buf_printf(out, "<tr><td>%s<td>%s\n", title, dr_figure_count(dr_group_total(counts, group)).text);
    for (size_t i = 0; i < DR_MIN(tally->amounts.count, MOST_ROWS); i++) {
        const char *name = tally->names.list.items[i];
        dr_html_within(out, "<tr class=\"part\"><td>", group == DR_LEFT_OUT ? name : explain(name), "");
        dr_buf_printf(out, "<td>%s\n", dr_figure_count(tally->amounts.items[i]).text);
    }
    if (tally->amounts.count > MOST_ROWS)
        dr_buf_printf(out, "<tr class=\"part\"><td>and %zu more<td>\n", tally->amounts.count - MOST_ROWS);
}

static void write_total(const dr_counts *counts, dr_total total, const char *title, dr_buf *out) {
    dr_buf_printf(out, "<tr class=\"sum\"><td>%s<td>%s\n", title, dr_figure_count(counts->totals[total]).text);
}

static void write_accounts(const dr_split_stats *s, dr_buf *out) {
    const dr_counts *counts = &s->accounts;
    dr_html_within(out, "<div class=\"card ledger\"><h3>", s->name, "</h3><table>\n");
    write_total(counts, DR_FRAMES_READ, "Frames read", out);
    write_group(counts, DR_FRAMES_DROPPED, "Dropped", out);
    write_total(counts, DR_FRAMES_WRITTEN, "Frames written", out);
    write_group(counts, DR_FRAMES_REPAIRED, "Repaired, of those written", out);
    write_total(counts, DR_BOXES_READ, "Boxes read", out);
    write_group(counts, DR_DROPPED, "Dropped", out);
    write_group(counts, DR_LEFT_OUT, "Left out by name, of those dropped", out);
    write_total(counts, DR_BOXES_WRITTEN, "Boxes written", out);
    write_group(counts, DR_REPAIRED, "Repaired, of those written", out);
    if (counts->totals[DR_COLLISIONS])
        dr_buf_printf(out, "<tr><td>Without a slot in the maps<td>%s\n",
                      dr_figure_count(counts->totals[DR_COLLISIONS]).text);
    write_group(counts, DR_UNMATCHED, "In the source, but of no frame", out);
    dr_buf_puts(out, "</table>\n");
    dr_notes_excerpt_write(&s->notes, out);
    dr_buf_puts(out, "</div>\n");
}

void dr_page_accounts(const dr_stats *stats, dr_buf *out) {
    bool any_accounts = false;
    DR_EACH_SPLIT(s, stats) { any_accounts |= s->has_accounts; }
    dr_buf_printf(out, "<section id=\"accounts\"><h2>Accounts</h2><p class=\"soft\">%s</p>\n",
                  any_accounts ? "What the records hold, and what the build did with each frame and box of the source."
                               : "What the records hold. Only a dataset, or a whole folder that detrec built, tells "
                                 "what was dropped on the way.");
    write_splits(stats, out);
    if (any_accounts) dr_buf_puts(out, "<div class=\"cards\">\n");
    DR_EACH_SPLIT(s, stats) {
        if (s->has_accounts) write_accounts(s, out);
    }
    dr_buf_puts(out, any_accounts ? "</div></section>\n" : "</section>\n");
}

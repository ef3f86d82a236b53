/* The parts with thumbnails. Their records are all fetched in one pass, and then written in the page's order. */
#include "inspect/report/page.h"

enum {
    DUPLICATES_SHOWN = 4,
    MOST_THUMBNAILS = 2 * DUPLICATES_SHOWN * DR_LIKENESS_COUNT + DR_ISSUE_COUNT * DR_ISSUE_EXAMPLES + DR_SAMPLE_FRAMES
};

typedef struct {
    dr_stats *stats;
    dr_frame_ref refs[MOST_THUMBNAILS];
    dr_issue issues[MOST_THUMBNAILS];
    dr_buf figures[MOST_THUMBNAILS];
    size_t count, used;
} gallery;

static void want(gallery *g, const dr_frame_ref *refs, size_t count, dr_issue issue) {
    for (size_t i = 0; i < count; i++) {
        g->refs[g->count] = refs[i];
        g->issues[g->count] = issue;
        g->count++;
    }
}

static void want_all(gallery *g) {
    const dr_stats *stats = g->stats;
    DR_EACH_OF(copies, stats->copies, DR_LIKENESS_COUNT) {
        DR_EACH_OF(group, copies->groups, DR_MIN(copies->group_count, DUPLICATES_SHOWN)) {
            want(g, (dr_frame_ref[]){group->members->ref, group->members[group->other].ref}, 2, DR_ISSUE_COUNT);
        }
    }
    for (dr_issue issue = 0; issue < DR_ISSUE_COUNT; issue++)
        want(g, stats->issues[issue].examples, dr_reservoir_count(&stats->issues[issue].frames), issue);
    DR_EACH_SPLIT(s, stats) { want(g, s->samples, dr_reservoir_count(&s->sample), DR_ISSUE_COUNT); }
}

static dr_status make_figure(void *context, uint64_t index, dr_frame_view *view, dr_error *err) {
    gallery *g = context;
    DR_TRY(dr_stats_judge(g->stats, view, &(dr_anchor_score){0}, err));
    return dr_page_thumbnail(g->stats, view, g->issues[index], &g->figures[index], err);
}

static void write_thumbnails(gallery *g, size_t count, dr_buf *out) {
    dr_buf_printf(out, "<div class=\"thumbs%s\">\n", dr_mean_aspect(g->stats) < DR_WIDE_ASPECT ? " wide" : "");
    for (; count > 0; count--, g->used++) dr_buf_append(out, g->figures[g->used].data, g->figures[g->used].size);
    dr_buf_puts(out, "</div>");
}

static void write_duplicates(gallery *g, dr_likeness likeness, dr_buf *out) {
    static const char *const headings[DR_LIKENESS_COUNT] = {
        [DR_IDENTICAL] =
            "<section id=\"identical\"><h2>Identical images</h2><p class=\"soft\">Images count as identical when "
            "their bytes are. <code>--near-duplicates</code> also finds resized and recompressed copies.",
        [DR_NEAR_DUPLICATE] =
            "<section id=\"near\"><h2>Near-duplicates</h2><p class=\"soft\">These look the same, though their "
            "bytes differ. A copy that was cropped, mirrored or turned is not found."};
    const dr_stats *stats = g->stats;
    size_t shown = DR_MIN(stats->copies[likeness].group_count, DUPLICATES_SHOWN);
    dr_buf_printf(out, "%s</p><div class=\"card scroll\">", headings[likeness]);
    if (shown == 0) {
        if (stats->copies[DR_IDENTICAL].hashes.count == 0)
            dr_buf_puts(out, "There are no images.");
        else if (likeness == DR_NEAR_DUPLICATE)
            dr_buf_puts(out, "There are none.");
        else if (stats->collection.set->splits.count == 1)
            dr_buf_puts(out, "No image occurs twice. To compare splits, report on the folder that holds them.");
        else
            dr_buf_puts(out, "No image occurs twice, within a split or across them.");
        dr_buf_puts(out, "</div></section>\n");
        return;
    }
    dr_buf_printf(out,
                  "<table id=\"%sduplicates\"><tr><th>Split<th>Repeats within it<th>Frames also in another split\n",
                  likeness == DR_IDENTICAL ? "" : "near-");
    DR_EACH_SPLIT(s, stats) {
        dr_html_within(out, "<tr><td>", s->name, "");
        dr_buf_printf(out, "<td>%s<td>%s\n", dr_figure_count(s->copies[likeness].repeats).text,
                      dr_figure_count(s->copies[likeness].shared).text);
    }
    dr_buf_printf(out,
                  "</table></div><div class=\"card\"><p class=\"soft\">Shown: %s. <code>--json</code> lists the "
                  "first %d groups.</p>\n",
                  dr_figure_of(shown, "pair", "pairs").text, DR_MOST_DUPLICATE_GROUPS);
    for (size_t i = 0; i < shown; i++) write_thumbnails(g, 2, out); /* A row keeps each pair side by side. */
    dr_buf_puts(out, "</div></section>\n");
}

static void write_suspicious(gallery *g, dr_buf *out) {
    size_t first = g->used;
    dr_buf_puts(out, "<section id=\"suspicious\"><h2>Suspicious frames</h2>\n");
    for (dr_issue issue = 0; issue < DR_ISSUE_COUNT; issue++) {
        const dr_issue_kind *kind = &dr_issue_kinds[issue];
        const dr_reservoir *frames = &g->stats->issues[issue].frames;
        if (frames->seen == 0) continue;
        dr_buf_printf(out, "<div class=\"card\" id=\"%s\"><h3>%s</h3><p class=\"soft\">%s Shown: %zu of %s%s.</p>\n",
                      kind->key, kind->title, kind->advice, dr_reservoir_count(frames), DR_FRAMES(frames->seen),
                      kind->is_of_boxes ? ", with these boxes in red" : "");
        write_thumbnails(g, dr_reservoir_count(frames), out);
        dr_buf_puts(out, "</div>\n");
    }
    dr_buf_puts(out,
                g->used > first ? "</section>\n" : "<div class=\"card\">No frame looks suspicious.</div></section>\n");
}

dr_status dr_page_frames(dr_stats *stats, dr_buf *out, dr_error *err) {
    gallery g = {.stats = stats};
    want_all(&g);
    dr_status st = dr_frames_revisit(&stats->collection, g.refs, g.count, make_figure, &g, err);
    write_duplicates(&g, DR_IDENTICAL, out);
    if (stats->options.near_duplicates) write_duplicates(&g, DR_NEAR_DUPLICATE, out);
    write_suspicious(&g, out);
    dr_buf_printf(out,
                  "<section id=\"samples\"><h2>Samples</h2><p class=\"soft\">%s picked at random. <code>detrec "
                  "show</code> draws others, and larger.</p><div class=\"card\">",
                  DR_FRAMES(g.count - g.used));
    write_thumbnails(&g, g.count - g.used, out);
    dr_buf_puts(out, "</div></section>\n");
    for (size_t i = 0; i < g.count; i++) dr_buf_free(&g.figures[i]);
    return st;
}

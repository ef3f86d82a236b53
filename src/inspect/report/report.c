/* dr_records_report(): takes the stats, writes the page, and sums it up for the caller. */
#include "base/utf8.h"
#include "inspect/report/page.h"

static void write_ref(const dr_stats *stats, dr_frame_ref ref, dr_json *json) {
    dr_json_map(json, NULL);
    dr_frame_ref_write(&stats->collection, ref, json);
    dr_json_close(json);
}

static void write_findings(const dr_stats *stats, const dr_findings *findings, dr_json *json) {
    dr_json_list_block(json, "findings");
    for (const dr_finding *finding = findings->items; finding < findings->items + findings->count; finding++) {
        dr_json_map(json, NULL);
        dr_json_text(json, "kind", finding->key);
        dr_json_text(json, "level", dr_severity_name(finding->severity));
        dr_json_count(json, "count", finding->count);
        dr_json_text(json, "title", finding->title);
        dr_json_text(json, "extent", finding->extent);
        dr_json_list(json, "examples");
        for (size_t i = 0; finding->issue && i < dr_reservoir_count(&finding->issue->frames); i++)
            write_ref(stats, finding->issue->examples[i], json);
        dr_json_close(json);
        dr_json_close(json);
    }
    dr_json_close(json);
}

static void write_splits(const dr_stats *stats, dr_json *json) {
    dr_json_list_block(json, "splits");
    DR_EACH_SPLIT(s, stats) {
        dr_json_map(json, NULL);
        dr_json_text(json, "name", s->name);
        dr_json_count(json, "frames", s->frames);
        dr_json_count(json, "boxes", s->boxes);
        if (dr_has_real_targets(s)) dr_json_count(json, "collisions", s->collisions);
        dr_json_count(json, "repeated", s->copies[DR_IDENTICAL].repeats);
        dr_json_count(json, "shared", s->copies[DR_IDENTICAL].shared);
        dr_json_close(json);
    }
    dr_json_close(json);
}

static void write_groups(const dr_stats *stats, dr_likeness likeness, const char *key, dr_json *json) {
    enum { MOST_MEMBERS = 100 };
    dr_json_list_block(json, key);
    DR_EACH_OF(group, stats->copies[likeness].groups, stats->copies[likeness].group_count) {
        dr_json_list(json, NULL);
        for (size_t i = 0; i < DR_MIN(group->count, MOST_MEMBERS); i++) write_ref(stats, group->members[i].ref, json);
        dr_json_close(json);
    }
    dr_json_close(json);
}

static void write_json(const dr_stats *stats, const dr_findings *findings, const char *output, dr_buf *out) {
    dr_json json = {.out = out};
    dr_json_map_block(&json, NULL);
    dr_json_text(&json, "path", stats->collection.path);
    dr_json_text(&json, "output", output);
    dr_json_count(&json, "frames", stats->frames);
    dr_json_count(&json, "boxes", stats->boxes);
    const dr_tally *shapes = &stats->shapes.groups[DR_SHAPES];
    dr_json_map(&json, "shapes");
    for (size_t i = 0; i < shapes->amounts.count; i++)
        dr_json_count(&json, shapes->names.list.items[i], shapes->amounts.items[i]);
    dr_json_close(&json);
    write_findings(stats, findings, &json);
    write_splits(stats, &json);
    dr_json_map_block(&json, "boxes_by_class");
    for (size_t i = 0; i < stats->classes.count; i++)
        dr_json_count(&json, stats->collection.classes.list.items[stats->classes.items[i].number],
                      stats->classes.items[i].boxes);
    dr_json_close(&json);
    write_groups(stats, DR_IDENTICAL, "identical", &json);
    if (stats->options.near_duplicates) write_groups(stats, DR_NEAR_DUPLICATE, "near_duplicates", &json);
    dr_warnings_write(stats->collection.set, &json);
    dr_json_close(&json);
}

static void write_text(const dr_stats *stats, const dr_findings *findings, const char *output, dr_buf *out) {
    dr_buf_printable(out, dr_bytes_of(output));
    dr_buf_printf(out, ": %s with %s of %s, in %s\n", DR_FRAMES(stats->frames), DR_BOXES(stats->boxes),
                  DR_CLASSES(stats->used_classes), DR_SPLITS(stats->collection.set->splits.count));
    const dr_tally *shapes = &stats->shapes.groups[DR_SHAPES];
    for (size_t i = 0; i < shapes->amounts.count; i++) {
        dr_buf_printf(out, "%s%s with ", i ? ", " : "  ", dr_figure_count(shapes->amounts.items[i]).text);
        dr_buf_printable(out, dr_bytes_of(shapes->names.list.items[i]));
    }
    if (shapes->amounts.count) dr_buf_puts(out, "\n");
    if (findings->count == 0) dr_buf_puts(out, "  Nothing looks wrong.\n");
    for (const dr_finding *finding = findings->items; finding < findings->items + findings->count; finding++) {
        dr_buf_printf(out, "  %-8s %s: ", dr_severity_name(finding->severity), finding->title);
        dr_buf_printable(out, dr_bytes_of(finding->extent));
        dr_buf_puts(out, "\n");
    }
}

static dr_status make_page(dr_stats *stats, const char *path, dr_output *output, dr_findings *findings, dr_buf *page,
                           dr_error *err) {
    DR_TRY(dr_collection_open_output(&stats->collection, path, ".html", output, err));
    DR_TRY(dr_stats_take(stats, err));
    DR_TRY(dr_findings_make(stats, findings, err));
    DR_TRY(dr_page_write(stats, findings, page, err));
    DR_TRY(dr_output_write(output, page->data, page->size, err));
    return dr_collection_poll(&stats->collection, err);
}

/* Gives the first severity that does not fail. */
static dr_status read_fail_on(const char *word, dr_severity *out, dr_error *err) {
    *out = DR_SEVERITY_PROBLEM;
    if (!word) return DR_OK;
    while (*out < DR_SEVERITY_NOTE)
        if (dr_streq(word, dr_severity_name((*out)++))) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "report: it can fail on problem or warning, not on '%s'", word);
}

dr_status dr_records_report(const char *path, const char *output, const dr_report_options *options, dr_style style,
                            char **report, dr_error *err) {
    dr_stats stats = {.collection.surveys_shapes = true};
    dr_findings findings = {0};
    dr_severity tolerated = DR_SEVERITY_PROBLEM;
    dr_output file = {0};
    dr_buf page = {0}, text = {0};
    dr_status st = dr_copy_options(&stats.options, sizeof stats.options, options, err);
    if (st == DR_OK) st = read_fail_on(stats.options.fail_on, &tolerated, err);
    if (st == DR_OK) st = dr_collection_open(&stats.collection, path, stats.options.reading, err);
    if (st == DR_OK) st = make_page(&stats, output, &file, &findings, &page, err);
    if (st == DR_OK && style == DR_STYLE_JSON) write_json(&stats, &findings, output, &text);
    if (st == DR_OK && style != DR_STYLE_JSON) write_text(&stats, &findings, output, &text);
    if (st == DR_OK) st = dr_buf_status(&text, err);
    if (st == DR_OK) st = dr_output_commit(&file, err);
    dr_output_discard(&file);
    dr_buf_free(&page);
    dr_stats_free(&stats);
    DR_TRY(dr_result_return(st, &text, report, err));
    const dr_finding *gravest = findings.items;
    if (findings.count == 0 || gravest->severity >= tolerated) return DR_OK;
    return dr_fail(err, DR_ERR_DATA, "%s: the report has a %s: %s", output, dr_severity_name(gravest->severity),
                   gravest->title);
}

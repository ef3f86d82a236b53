/* dr_records_report(): takes the census, writes the page, and sums it up for the caller. */
#include "base/utf8.h"
#include "inspect/report/page.h"

static void write_spot(const dr_census *census, dr_spot spot, dr_json *json) {
    dr_json_map(json, NULL);
    dr_spot_write(&census->collection, spot, json);
    dr_json_close(json);
}

static void write_findings(const dr_census *census, const dr_remarks *remarks, dr_json *json) {
    dr_json_list_block(json, "findings");
    for (const dr_remark *r = remarks->items; r < remarks->items + remarks->count; r++) {
        dr_json_map(json, NULL);
        dr_json_text(json, "kind", r->key);
        dr_json_text(json, "level", dr_gravity_name(r->gravity));
        dr_json_count(json, "count", r->count);
        dr_json_text(json, "title", r->title);
        dr_json_text(json, "extent", r->extent);
        dr_json_list(json, "examples");
        for (size_t i = 0; r->doubt && i < dr_reservoir_count(&r->doubt->frames); i++)
            write_spot(census, r->doubt->examples[i], json);
        dr_json_close(json);
        dr_json_close(json);
    }
    dr_json_close(json);
}

static void write_splits(const dr_census *census, dr_json *json) {
    dr_json_list_block(json, "splits");
    DR_EACH_SPLIT(s, census) {
        dr_json_map(json, NULL);
        dr_json_text(json, "name", s->split->name);
        dr_json_count(json, "frames", s->frames);
        dr_json_count(json, "boxes", s->boxes);
        if (dr_has_real_targets(s)) dr_json_count(json, "collisions", s->collisions);
        dr_json_count(json, "repeated", s->repeats);
        dr_json_count(json, "shared", s->shared);
        dr_json_close(json);
    }
    dr_json_close(json);
}

static void write_json(const dr_census *census, const dr_remarks *remarks, const char *output, dr_buf *out) {
    enum { MOST_MEMBERS = 100 };
    dr_json json = {out};
    dr_json_map_block(&json, NULL);
    dr_json_text(&json, "path", census->collection.path);
    dr_json_text(&json, "output", output);
    dr_json_count(&json, "frames", census->frames);
    dr_json_count(&json, "boxes", census->boxes);
    write_findings(census, remarks, &json);
    write_splits(census, &json);
    dr_json_map_block(&json, "boxes_by_class");
    for (size_t i = 0; i < census->classes.count; i++)
        dr_json_count(&json, census->collection.classes.list.items[census->classes.items[i].number],
                      census->classes.items[i].boxes);
    dr_json_close(&json);
    dr_json_list_block(&json, "identical");
    for (const dr_twin_group *group = census->twins; group < census->twins + census->twin_count; group++) {
        dr_json_list(&json, NULL);
        for (size_t i = 0; i < DR_MIN(group->count, MOST_MEMBERS); i++)
            write_spot(census, group->members[i].spot, &json);
        dr_json_close(&json);
    }
    dr_json_close(&json);
    dr_json_close(&json);
}

static void write_text(const dr_census *census, const dr_remarks *remarks, const char *output, dr_buf *out) {
    dr_buf_printable(out, dr_bytes_of(output));
    dr_buf_printf(out, ": %s with %s of %s, in %s\n", DR_FRAMES(census->frames), DR_BOXES(census->boxes),
                  DR_CLASSES(census->used_classes), DR_SPLITS(census->collection.splits.count));
    if (remarks->count == 0) dr_buf_puts(out, "  Nothing looks wrong.\n");
    for (const dr_remark *r = remarks->items; r < remarks->items + remarks->count; r++) {
        dr_buf_printf(out, "  %-8s %s: ", dr_gravity_name(r->gravity), r->title);
        dr_buf_printable(out, dr_bytes_of(r->extent));
        dr_buf_puts(out, "\n");
    }
}

static dr_status make_page(dr_census *census, const char *path, dr_output *output, dr_remarks *remarks, dr_buf *page,
                           dr_error *err) {
    DR_TRY(dr_collection_open_output(&census->collection, path, ".html", output, err));
    DR_TRY(dr_census_take(census, err));
    DR_TRY(dr_remarks_make(census, remarks, err));
    DR_TRY(dr_page_write(census, remarks, page, err));
    DR_TRY(dr_output_write(output, page->data, page->size, err));
    return dr_collection_poll(&census->collection, err);
}

dr_status dr_records_report(const char *path, const char *output, const dr_report_options *options, dr_style style,
                            char **report, dr_error *err) {
    dr_census census = {0};
    dr_remarks remarks = {0};
    dr_output file = {0};
    dr_buf page = {0}, text = {0};
    dr_status st = dr_copy_options(&census.options, sizeof census.options, options, err);
    if (st == DR_OK) st = dr_collection_open(&census.collection, path, census.options.reading, err);
    if (st == DR_OK) st = make_page(&census, output, &file, &remarks, &page, err);
    if (st == DR_OK) (style == DR_STYLE_JSON ? write_json : write_text)(&census, &remarks, output, &text);
    if (st == DR_OK) st = dr_buf_status(&text, err);
    if (st == DR_OK) st = dr_output_commit(&file, err);
    dr_output_discard(&file);
    dr_buf_free(&page);
    dr_census_free(&census);
    return dr_hand_over(st, &text, report, err);
}

/* dr_records_describe(): an overview of each part, as JSON or for people. */
#include <detrec/inspect.h>

#include "base/utf8.h"
#include "inspect/feature_array.h"
#include "inspect/figures.h"
#include "inspect/info/overview.h"
#include "inspect/inputs.h"
#include "inspect/results.h"
#include "io/lookups.h"
#include "record/stream.h"
#include "text/number.h"

static void write_members(const dr_overview *o, dr_json *json) {
    const dr_manifest *manifest = &o->store->manifest;
    dr_json_text(json, "path", o->store->path);
    dr_json_text(json, "sidecar", o->store->sidecar ? dr_path_name(o->store->sidecar) : NULL);
    dr_json_count(json, "length", o->records);
    dr_json_count(json, "records", o->records);
    if (o->other_records) dr_json_count(json, "other_records", o->other_records);
    if (o->turned_images) dr_json_count(json, "exif_orientations", o->turned_images);
    if (o->bad_frames) dr_json_count(json, "bad_frames", o->bad_frames);
    dr_json_count(json, "files", o->file_bytes.count);
    dr_json_count(json, "bytes", o->file_bytes.total);
    if (manifest->layout) dr_json_text(json, "layout", manifest->layout);
    if (manifest->layout) dr_json_text(json, "compression", dr_compression_name(manifest->compression));
    if (!manifest->classes && o->summary.boxes.total)
        dr_json_texts(json, "classes", o->summary.classes.names.list.items, o->summary.classes.names.list.count);
    dr_manifest_write_frames(manifest, json);
    dr_schema_write(o->schema, json);
    dr_extent_write(&o->file_bytes, "file_bytes", json);
    dr_summary_write(&o->summary, json);
    if (o->has_counts) {
        dr_json_map_block(json, "counts");
        dr_counts_write(&o->counts, json);
        dr_json_close(json);
    }
}

static void write_anchors(const dr_target_options *targets, dr_buf *out) {
    for (size_t i = 0; i < targets->anchor_count; i++) {
        size_t slots = targets->anchor_count / targets->stride_count;
        if (i % slots == 0)
            dr_buf_printf(out, "  %-17sstride %" PRId64 ":", i ? "" : "anchors (h x w)", targets->strides[i / slots]);
        dr_buf_printf(out, " %.1fx%.1f%s", targets->anchors[i][0], targets->anchors[i][1], (i + 1) % slots ? "" : "\n");
    }
}

static void write_headline(const char *path, uint64_t records, dr_extent files, dr_buf *out) {
    dr_buf_printable(out, dr_bytes_of(path));
    /* Plain digits, since scripts read this line. */
    dr_buf_printf(out, ": %" PRIu64 " %s", records, records == 1 ? "record" : "records");
    if (files.count == 0) {
        dr_buf_puts(out, ", not built\n");
        return;
    }
    dr_buf_printf(out, " in %" PRIu64 " %s, ", files.count, files.count == 1 ? "file" : "files");
    dr_buf_byte_size(out, files.total);
    dr_buf_puts(out, "\n");
}

static void write_text(const dr_overview *o, dr_buf *out) {
    const dr_manifest *manifest = &o->store->manifest;
    size_t widest = 0;
    write_headline(o->part_count == 1 ? dr_part_place(o->parts[0]).text : o->store->path, o->records, o->file_bytes,
                   out);
    if (o->other_records)
        dr_buf_printf(out, "  %-17s%s, intact but not Examples\n", "other protobufs", DR_RECORDS(o->other_records));
    if (o->bad_frames)
        dr_buf_printf(out, "  %-17s%s; `detrec verify` tells why\n", "unreadable", DR_FRAMES(o->bad_frames));
    if (manifest->layout) {
        dr_buf_puts(out, "  layout           ");
        dr_buf_printable(out, dr_bytes_of(dr_path_format("%s, channels %s, compression %s", manifest->layout,
                                                         manifest->channels ? manifest->channels : "unknown",
                                                         dr_compression_name(manifest->compression))
                                              .text));
        dr_buf_puts(out, "\n");
    }
    for (size_t i = 0; i < o->schema.count; i++) widest = DR_MAX(widest, strlen(o->schema.fields[i].name));
    for (size_t i = 0; i < o->schema.count; i++) {
        const dr_field *field = &o->schema.fields[i];
        dr_buf_printf(out, "  %-17s", i ? "" : "features");
        dr_buf_printable(out, dr_bytes_of(field->name));
        dr_buf_printf(out, "%*s", (int)DR_MIN(widest - strlen(field->name) + 2, 60), "");
        dr_buf_type(out, field->dtype, field->shape, field->rank);
        dr_buf_puts(out, "\n");
    }
    if (o->file_bytes.count > 1) dr_extent_describe_bytes(&o->file_bytes, "file sizes", out);
    dr_summary_describe_sizes(&o->summary, out);
    write_anchors(&manifest->targets, out);
    if (!o->has_counts) dr_summary_describe_boxes(&o->summary, out);
    if (o->has_counts) dr_counts_describe(&o->counts, manifest->classes, manifest->class_count, out);
}

typedef struct {
    dr_watch watch;
    dr_frameset *set;
    dr_style style;
    dr_buf text;
    dr_json json;
    /* Of all parts so far. */
    uint64_t records, other_records, turned_images, bad_frames;
    uint64_t *split_frames; /* For each of the set's splits. */
    dr_extent files;
} description;

static void write_split_frames(description *d) {
    dr_json_list_block(&d->json, "split_frames");
    for (size_t i = 0; i < d->set->splits.count; i++) {
        dr_json_map(&d->json, NULL);
        dr_json_text(&d->json, "name", d->set->splits.items[i].name);
        dr_json_count(&d->json, "frames", d->split_frames[i]);
        dr_json_close(&d->json);
    }
    dr_json_close(&d->json);
}

static void describe_split_frames(description *d) {
    for (size_t i = 0; i < d->set->splits.count; i++) {
        dr_buf_printf(&d->text, "  %-17s", i ? "" : "splits");
        dr_buf_printable(&d->text, dr_bytes_of(d->set->splits.items[i].name));
        dr_buf_printf(&d->text, ": %s\n", DR_RECORDS(d->split_frames[i]));
    }
}

/* Describes these parts as one. In JSON it writes into an open map. */
static dr_status describe_parts(description *d, size_t first, size_t count, dr_error *err) {
    dr_frameset_part *const *parts = d->set->parts.items + first;
    const dr_store several = {.path = d->set->path};
    dr_overview o = {.parts = parts,
                     .part_count = count,
                     .store = count == 1 ? parts[0]->store : &several,
                     .watch = &d->watch,
                     .split_frames = d->split_frames};
    dr_status st = dr_overview_gather(&o, err);
    if (st == DR_OK) {
        if (d->style == DR_STYLE_JSON)
            write_members(&o, &d->json);
        else
            write_text(&o, &d->text);
    }
    d->records += o.records;
    d->other_records += o.other_records;
    d->turned_images += o.turned_images;
    d->bad_frames += o.bad_frames;
    d->files.count += o.file_bytes.count;
    d->files.total += o.file_bytes.total;
    dr_overview_free(&o);
    return st;
}

static dr_status each_part_as_json(description *d, dr_error *err) {
    const dr_frameset *set = d->set;
    dr_json *json = &d->json;
    dr_json_text(json, "path", set->path);
    dr_json_list_block(json, "splits");
    for (size_t i = 0; i < set->parts.count; i++) {
        dr_json_map_block(json, NULL);
        dr_json_text(json, "name", dr_part_name(set->parts.items[i]));
        DR_TRY(describe_parts(d, i, 1, err));
        dr_json_close(json);
    }
    dr_json_close(json);
    dr_json_texts(json, "unfinished", set->unfinished.items, set->unfinished.count);
    dr_json_count(json, "length", d->records);
    dr_json_count(json, "records", d->records);
    if (d->other_records) dr_json_count(json, "other_records", d->other_records);
    if (d->turned_images) dr_json_count(json, "exif_orientations", d->turned_images);
    if (d->bad_frames) dr_json_count(json, "bad_frames", d->bad_frames);
    dr_json_count(json, "files", d->files.count);
    dr_json_count(json, "bytes", d->files.total);
    return DR_OK;
}

static dr_status each_part_as_text(description *d, dr_error *err) {
    const dr_frameset *set = d->set;
    for (size_t i = 0; i < set->parts.count; i++) {
        DR_TRY(describe_parts(d, i, 1, err));
        dr_buf_puts(&d->text, "\n");
    }
    for (size_t i = 0; i < set->unfinished.count; i++) {
        dr_buf_printable(&d->text, dr_bytes_of(set->unfinished.items[i]));
        dr_buf_puts(&d->text, ": " DR_UNFINISHED_BUILD "\n");
    }
    write_headline(d->watch.options.more_path_count ? "in all" : set->path, d->records, d->files, &d->text);
    return DR_OK;
}

/* One folder is described as a whole, and so are the files that one pattern matches, in however many folders. */
static bool is_flat(const description *d) {
    if (d->set->parts.count == 0) return false;
    const dr_store *first = d->set->parts.items[0]->store;
    return d->set->is_one_store || (!d->watch.options.more_path_count && !first->is_folder && !first->is_unwritten);
}

static dr_status describe(description *d, const char *path, dr_error *err) {
    DR_TRY(dr_inputs_open(path, &d->watch, NULL, false, &d->set, err));
    /* No stored image is decoded, so none is too large to be measured. A dataset's plan keeps its own limit. */
    d->set->options.limits.image_pixels = INT64_MAX;
    const dr_frameset *set = d->set;
    /* Without a usable label map the boxes' own texts and labels serve, unless the caller asked for one. */
    if (d->watch.options.label_map) DR_TRY(dr_frameset_check_classes(set, err));
    d->split_frames = calloc(set->splits.count + 1, sizeof *d->split_frames);
    if (!d->split_frames) return dr_fail_nomem(err);

    bool is_json = d->style == DR_STYLE_JSON;
    if (is_json) dr_json_map_block(&d->json, NULL);
    if (is_flat(d))
        DR_TRY(describe_parts(d, 0, set->parts.count, err));
    else if (is_json)
        DR_TRY(each_part_as_json(d, err));
    else
        DR_TRY(each_part_as_text(d, err));
    DR_TRY(dr_inputs_warn_of_exif(d->set, &d->watch, d->turned_images, err));
    if (is_json) {
        write_split_frames(d);
        dr_warnings_write(set, &d->json);
        dr_json_close(&d->json);
    } else if (is_flat(d) && set->splits.count > 1) {
        describe_split_frames(d);
    }
    return DR_OK;
}

dr_status dr_records_describe(const char *path, const dr_records_options *options, dr_style style, char **report,
                              dr_error *err) {
    description d = {.style = style, .json.out = &d.text};
    dr_status st = dr_watch_start(&d.watch, options, err);
    dr_lookups lookups;
    dr_lookups_begin(&lookups, dr_watch_poll(&d.watch));
    if (st == DR_OK) st = describe(&d, path, err);
    st = dr_lookups_end(&lookups, st, err);
    free(d.split_frames);
    dr_frameset_free(d.set);
    return dr_result_return(st, &d.text, report, err);
}

dr_status dr_store_describe(const dr_store *store, dr_style style, char **report, dr_error *err) {
    return dr_records_describe(store->path, NULL, style, report, err);
}

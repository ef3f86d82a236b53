#include <detrec/inspect.h>

#include "base/utf8.h"
#include "inspect/feature_array.h"
#include "inspect/info/overview.h"
#include "inspect/results.h"
#include "inspect/splits.h"
#include "record/stream.h"
#include "text/number.h"

static void write_members(const dr_overview *o, dr_json *json) {
    const dr_manifest *manifest = &o->store->manifest;
    dr_json_text(json, "path", o->store->path);
    dr_json_text(json, "sidecar", o->store->sidecar ? dr_path_name(o->store->sidecar) : NULL);
    dr_json_count(json, "length", o->summary.record_bytes.count);
    dr_json_count(json, "records", o->summary.record_bytes.count);
    dr_json_count(json, "files", o->store->files.count);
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
    dr_buf_printf(out, ": %" PRIu64 " %s in %" PRIu64 " %s, ", records, records == 1 ? "record" : "records",
                  files.count, files.count == 1 ? "file" : "files");
    dr_buf_byte_size(out, files.total);
    dr_buf_puts(out, "\n");
}

static void write_text(const dr_overview *o, dr_buf *out) {
    const dr_manifest *manifest = &o->store->manifest;
    size_t widest = 0;
    write_headline(o->store->path, o->summary.record_bytes.count, o->file_bytes, out);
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
    dr_style style;
    dr_json json;
    uint64_t records; /* Of all stores so far. */
    dr_extent files;
} description;

static dr_status describe_store(description *d, const dr_split_stores *splits, const dr_store *store, dr_buf *out,
                                dr_error *err) {
    dr_overview o = {splits->path, store, &d->watch};
    dr_status st = dr_overview_gather(&o, err);
    if (st == DR_OK && d->style == DR_STYLE_JSON) {
        dr_json_map_block(&d->json, NULL);
        if (splits->are_subfolders) dr_json_text(&d->json, "name", dr_path_name(store->path));
        write_members(&o, &d->json);
        dr_json_close(&d->json);
    } else if (st == DR_OK) {
        write_text(&o, out);
    }
    d->records += o.summary.record_bytes.count;
    d->files.count += o.file_bytes.count, d->files.total += o.file_bytes.total;
    dr_overview_free(&o);
    return st;
}

static dr_status splits_as_json(description *d, const dr_split_stores *splits, dr_buf *out, dr_error *err) {
    dr_json_map_block(&d->json, NULL);
    dr_json_text(&d->json, "path", splits->path);
    dr_json_list_block(&d->json, "splits");
    for (size_t i = 0; i < splits->stores.count; i++)
        DR_TRY(describe_store(d, splits, splits->stores.items[i], out, err));
    dr_json_close(&d->json);
    dr_json_texts(&d->json, "unfinished", splits->unfinished.items, splits->unfinished.count);
    dr_json_count(&d->json, "length", d->records);
    dr_json_count(&d->json, "records", d->records);
    dr_json_count(&d->json, "files", d->files.count);
    dr_json_count(&d->json, "bytes", d->files.total);
    dr_json_close(&d->json);
    return DR_OK;
}

static dr_status splits_as_text(description *d, const dr_split_stores *splits, dr_buf *out, dr_error *err) {
    for (size_t i = 0; i < splits->stores.count; i++) {
        DR_TRY(describe_store(d, splits, splits->stores.items[i], out, err));
        dr_buf_puts(out, "\n");
    }
    for (size_t i = 0; i < splits->unfinished.count; i++) {
        dr_buf_printable(out, dr_bytes_of(splits->unfinished.items[i]));
        dr_buf_puts(out, ": " DR_UNFINISHED_BUILD "\n");
    }
    write_headline(splits->path, d->records, d->files, out);
    return DR_OK;
}

dr_status dr_store_describe(const dr_store *store, dr_style style, char **report, dr_error *err) {
    dr_buf text = {0};
    description d = {.style = style, .json = {&text}};
    return dr_hand_over(describe_store(&d, &(dr_split_stores){store->path}, store, &text, err), &text, report, err);
}

dr_status dr_records_describe(const char *path, const dr_records_options *options, dr_style style, char **report,
                              dr_error *err) {
    dr_buf text = {0};
    description d = {.style = style, .json = {&text}};
    dr_split_stores splits = {0};
    dr_status st = dr_watch_start(&d.watch, options, err);
    if (st == DR_OK) st = dr_split_stores_open(&splits, path, NULL, &d.watch, err);
    if (st == DR_OK && splits.are_subfolders)
        st = (style == DR_STYLE_JSON ? splits_as_json : splits_as_text)(&d, &splits, &text, err);
    else if (st == DR_OK)
        st = describe_store(&d, &splits, splits.stores.items[0], &text, err);
    dr_split_stores_free(&splits);
    return dr_hand_over(st, &text, report, err);
}

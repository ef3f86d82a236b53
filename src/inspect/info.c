#include <detrec/inspect.h>

#include "base/number.h"
#include "base/utf8.h"
#include "inspect/scan.h"
#include "inspect/summary.h"
#include "record/framing.h"
#include "record/index.h"
#include "record/stream.h"
#include "store/guess.h"

/* A whole built folder is not read for the sizes of its images alone. */
enum { SAMPLED_IMAGES = 1000 };

typedef struct {
    const dr_store *store;
    dr_watch watch;
    dr_extent file_bytes;
    dr_schema schema;
    dr_guess guess; /* Where there is no sidecar. */
    bool has_counts;
    dr_counts counts;
    dr_classes classes;
    dr_summary summary;
    bool is_sampling; /* The sidecars tell all but the sizes of the images. */
    dr_buf index;
} overview;

static dr_status visit(void *context, const dr_record *record, const dr_example *example, dr_error *err) {
    overview *o = context;
    if (o->is_sampling && o->summary.heights.count >= SAMPLED_IMAGES) return DR_END;
    if (!o->is_sampling) dr_extent_add(&o->summary.record_bytes, record->size, 1);
    if (!o->store->sidecar) DR_TRY(dr_guess_from(&o->guess, example, err));
    return dr_summary_add_frames(&o->summary, o->store, &o->classes, example, err);
}

/* Takes the sizes of the records from the index files. False unless they are all there, with a line for each record. */
static bool read_indexes(overview *o) {
    dr_extent sizes = {0};
    for (size_t i = 0; i < o->store->files.count; i++) {
        uint64_t offset, size;
        if (dr_file_load(dr_index_path(o->store->files.names[i]).text, UINT32_MAX, &o->index, NULL) != DR_OK)
            return false;
        const char *text = dr_buf_text(&o->index);
        while (dr_index_next(&text, &offset, &size) == DR_OK && size >= DR_RECORD_OVERHEAD)
            dr_extent_add(&sizes, size - DR_RECORD_OVERHEAD, 1);
    }
    if (sizes.count == (uint64_t)o->store->length) o->summary.record_bytes = sizes;
    return sizes.count == (uint64_t)o->store->length;
}

/* Without a usable label map the boxes' own texts and labels serve. */
static dr_status load_classes(overview *o, dr_error *err) {
    dr_error cause;
    const char *chosen = o->watch.options.label_map;
    dr_status st = dr_classes_load(o->store, chosen, &o->classes, &cause);
    if (st == DR_ERR_NOMEM || (st != DR_OK && chosen)) return dr_fail(err, st, "%s", cause.message);
    if (st != DR_OK) o->classes.label_count = 0;
    for (size_t i = 0; i < o->classes.names.list.count; i++)
        DR_TRY(dr_tally_add(&o->summary.classes, o->classes.names.list.items[i], 0, err));
    return DR_OK;
}

static dr_status summarise(overview *o, dr_error *err) {
    const dr_manifest *manifest = &o->store->manifest;
    DR_TRY(load_classes(o, err));
    o->is_sampling = manifest->document && (o->has_counts || dr_streq(manifest->layout, "arrays")) && read_indexes(o);
    if (!o->is_sampling || (o->has_counts && !manifest->size[0]))
        DR_TRY(dr_store_scan_watched(o->store, &o->watch, visit, o, err));
    else if (manifest->size[0])
        DR_TRY(dr_summary_add_images(&o->summary, (size_t)manifest->size[0], (size_t)manifest->size[1],
                                     (uint64_t)o->store->length, err));
    if (!o->is_sampling) return DR_OK;
    dr_tally *classes = &o->summary.classes;
    for (size_t i = 0; i < classes->amounts.count; i++)
        classes->amounts.items[i] = dr_counts_get(&o->counts, DR_BY_CLASS, classes->names.list.items[i]);
    o->summary.boxes.total = o->counts.totals[DR_BOXES_WRITTEN];
    return DR_OK;
}

static dr_status gather(overview *o, dr_error *err) {
    const dr_store *store = o->store;
    for (size_t i = 0; i < store->files.count; i++) {
        uint64_t size = 0;
        DR_TRY(dr_file_size(store->files.names[i], &size, err));
        dr_extent_add(&o->file_bytes, size, 1);
    }
    /* The accounts are the whole folder's, and would mislead beside some of its shards. */
    const dr_value *counts = dr_value_get(store->manifest.document, "counts");
    o->has_counts = counts && dr_value_get(store->manifest.document, "shards")->count == store->files.count;
    if (o->has_counts) DR_TRY(dr_counts_read(counts, &o->counts, err));
    DR_TRY(summarise(o, err));
    o->schema = store->sidecar ? store->schema : dr_guess_schema(&o->guess);
    return DR_OK;
}

static void write_json(const overview *o, dr_buf *out) {
    const dr_manifest *manifest = &o->store->manifest;
    dr_json json = {out};
    dr_json_map_block(&json, NULL);
    dr_json_text(&json, "path", o->store->path);
    dr_json_text(&json, "sidecar", o->store->sidecar ? dr_path_name(o->store->sidecar) : NULL);
    dr_json_count(&json, "length", o->summary.record_bytes.count);
    dr_json_count(&json, "files", o->store->files.count);
    dr_json_count(&json, "bytes", o->file_bytes.total);
    if (manifest->layout) dr_json_text(&json, "layout", manifest->layout);
    if (manifest->layout) dr_json_text(&json, "compression", dr_compression_name(manifest->compression));
    if (!manifest->classes && o->summary.boxes.total)
        dr_json_texts(&json, "classes", o->summary.classes.names.list.items, o->summary.classes.names.list.count);
    dr_manifest_write_frames(manifest, &json);
    dr_schema_write(o->schema, &json);
    dr_extent_write(&o->file_bytes, "file_bytes", &json);
    dr_summary_write(&o->summary, &json);
    if (o->has_counts) {
        dr_json_map_block(&json, "counts");
        dr_counts_write(&o->counts, &json);
        dr_json_close(&json);
    }
    dr_json_close(&json);
}

static void write_anchors(const dr_target_options *targets, dr_buf *out) {
    for (size_t i = 0; i < targets->anchor_count; i++) {
        size_t slots = targets->anchor_count / targets->stride_count;
        if (i % slots == 0)
            dr_buf_printf(out, "  %-17sstride %" PRId64 ":", i ? "" : "anchors (h x w)", targets->strides[i / slots]);
        dr_buf_printf(out, " %.1fx%.1f%s", targets->anchors[i][0], targets->anchors[i][1], (i + 1) % slots ? "" : "\n");
    }
}

static void write_text(const overview *o, dr_buf *out) {
    const dr_manifest *manifest = &o->store->manifest;
    size_t widest = 0;
    dr_buf_printable(out, dr_bytes_of(o->store->path));
    dr_buf_puts(out, ": ");
    dr_buf_counted(out, o->summary.record_bytes.count, "record");
    dr_buf_puts(out, " in ");
    dr_buf_counted(out, o->store->files.count, "file");
    dr_buf_puts(out, ", ");
    dr_buf_byte_size(out, o->file_bytes.total);
    dr_buf_puts(out, "\n");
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

static dr_status describe(const dr_store *store, const dr_check_options *options, dr_style style, char **report,
                          dr_error *err) {
    overview o = {store, .guess = {.describes = true}};
    dr_status st = dr_watch_start(&o.watch, options, err);
    if (st == DR_OK) st = gather(&o, err);
    if (st == DR_OK) {
        dr_buf text = {0};
        (style == DR_STYLE_JSON ? write_json : write_text)(&o, &text);
        st = dr_report_give(&text, report, err);
    }
    dr_counts_free(&o.counts);
    dr_guess_free(&o.guess);
    dr_classes_free(&o.classes);
    dr_summary_free(&o.summary);
    dr_buf_free(&o.index);
    return st;
}

dr_status dr_store_describe(const dr_store *store, dr_style style, char **report, dr_error *err) {
    *report = NULL;
    return describe(store, NULL, style, report, err);
}

dr_status dr_records_describe(const char *path, const dr_check_options *options, dr_style style, char **report,
                              dr_error *err) {
    dr_store *store;
    if (report) *report = NULL;
    DR_TRY(dr_store_open(path, &store, err));
    dr_status st = describe(store, options, style, report, err);
    dr_store_free(store);
    return st;
}

#include <detrec/inspect.h>

#include "base/number.h"
#include "base/utf8.h"
#include "frame/counts.h"
#include "inspect/scan.h"
#include "record/stream.h"

typedef struct {
    const dr_store *store;
    uint64_t records, bytes;
    dr_schema schema;
    bool has_counts;
    dr_counts counts;
    /* The schema that the records themselves show, where there is no sidecar. */
    dr_names names;
    DR_LIST(dr_field) fields;
    dr_buf name;
} overview;

/* `shape` is what this record has; a dimension that varies becomes -1. */
static dr_status observe(overview *o, dr_bytes name, dr_feature_kind kind, const int64_t *shape, size_t rank,
                         dr_error *err) {
    uint32_t number;
    if (kind == DR_FEATURE_NONE) return DR_OK;
    dr_buf_clear(&o->name);
    dr_buf_append(&o->name, name.data, name.size);
    DR_TRY(dr_buf_status(&o->name, err));
    DR_TRY(dr_names_add(&o->names, dr_buf_text(&o->name), &number, err));
    if (number == o->fields.count) {
        dr_field *field = DR_PUSH(&o->fields);
        if (!field) return dr_fail_nomem(err);
        *field = (dr_field){o->names.list.items[number], kind, dr_feature_kind_dtype(kind), rank};
        memcpy(field->shape, shape, rank * sizeof *shape);
    }
    for (size_t i = 0; i < rank; i++)
        if (o->fields.items[number].shape[i] != shape[i]) o->fields.items[number].shape[i] = -1;
    return DR_OK;
}

static dr_status visit(void *context, const char *file, uint64_t record, const dr_example *example, dr_error *err) {
    (void)file, (void)record;
    overview *o = context;
    size_t count;
    o->records++;
    const dr_feature *features = dr_example_features(example, &count);
    for (size_t i = 0; i < count; i++)
        DR_TRY(observe(o, features[i].name, features[i].kind, (int64_t[]){(int64_t)features[i].count}, 1, err));
    const dr_feature_list *lists = dr_example_lists(example, &count);
    for (const dr_feature_list *list = lists; list < lists + count; list++)
        for (const dr_feature *step = list->steps; step < list->steps + list->count; step++)
            DR_TRY(observe(o, list->name, step->kind, (int64_t[]){(int64_t)list->count, (int64_t)step->count}, 2, err));
    return DR_OK;
}

static dr_status gather(overview *o, dr_error *err) {
    const dr_store *store = o->store;
    for (size_t i = 0; i < store->files.count; i++) {
        uint64_t size = 0;
        DR_TRY(dr_file_size(store->files.names[i], &size, err));
        o->bytes += size;
    }
    if (store->manifest.document)
        o->records = (uint64_t)store->length;
    else
        DR_TRY(dr_store_scan(store, visit, o, err));
    o->schema = store->sidecar ? store->schema : (dr_schema){o->fields.items, o->fields.count};
    /* The accounts are the whole folder's, and would mislead beside some of its shards. */
    const dr_value *counts = dr_value_get(store->manifest.document, "counts");
    o->has_counts = counts && dr_value_get(store->manifest.document, "shards")->count == store->files.count;
    return o->has_counts ? dr_counts_read(counts, &o->counts, err) : DR_OK;
}

static void write_json(const overview *o, dr_buf *out) {
    const dr_manifest *manifest = &o->store->manifest;
    dr_json json = {out};
    dr_json_map_block(&json, NULL);
    dr_json_text(&json, "path", o->store->path);
    dr_json_text(&json, "sidecar", o->store->sidecar ? dr_path_name(o->store->sidecar) : NULL);
    dr_json_count(&json, "length", o->records);
    dr_json_count(&json, "files", o->store->files.count);
    dr_json_count(&json, "bytes", o->bytes);
    if (manifest->layout) dr_json_text(&json, "layout", manifest->layout);
    if (manifest->layout) dr_json_text(&json, "compression", dr_compression_name(manifest->compression));
    dr_manifest_write_frames(manifest, &json);
    dr_schema_write(o->schema, &json);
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
    size_t file_count = o->store->files.count, widest = 0;
    dr_buf_printable(out, dr_bytes_of(o->store->path));
    dr_buf_printf(out, ": %" PRIu64 " %s in %zu %s, ", o->records, o->records == 1 ? "record" : "records", file_count,
                  file_count == 1 ? "file" : "files");
    dr_buf_byte_size(out, o->bytes);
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
    write_anchors(&manifest->targets, out);
    if (o->has_counts) dr_counts_describe(&o->counts, manifest->classes, manifest->class_count, out);
}

dr_status dr_store_describe(const dr_store *store, dr_style style, char **report, dr_error *err) {
    overview o = {store};
    dr_buf text = {0};
    *report = NULL;
    dr_status st = gather(&o, err);
    if (st == DR_OK) {
        (style == DR_STYLE_JSON ? write_json : write_text)(&o, &text);
        st = dr_buf_take_text(&text, report, err);
    }
    dr_counts_free(&o.counts);
    dr_names_free(&o.names);
    dr_buf_free(&o.name);
    free(o.fields.items);
    return st;
}

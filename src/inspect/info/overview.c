#include "inspect/info/overview.h"

#include "inspect/scan.h"
#include "inspect/splits.h"
#include "record/framing.h"
#include "record/index.h"

/* A whole built folder is not read for the sizes of its images alone. */
enum { SAMPLED_IMAGES = 1000 };

static dr_status visit(void *context, const dr_record *record, const dr_example *example, dr_error *err) {
    dr_overview *o = context;
    if (o->is_sampling && o->summary.heights.count >= SAMPLED_IMAGES) return DR_END;
    if (!o->is_sampling) dr_extent_add(&o->summary.record_bytes, record->size, 1);
    if (!o->store->sidecar) DR_TRY(dr_guess_from(&o->guess, example, err));
    return dr_summary_add_frames(&o->summary, o->store, &o->classes, example, err);
}

/* Takes the sizes of the records from the index files. False unless they are all there, with a line for each record. */
static bool read_indexes(dr_overview *o) {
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
static dr_status load_classes(dr_overview *o, dr_error *err) {
    dr_error cause;
    const char *chosen = o->watch->options.label_map;
    dr_status st = dr_split_classes_load(o->path, o->store, chosen, &o->classes, &cause);
    if (st == DR_ERR_NOMEM || (st != DR_OK && chosen)) return dr_fail(err, st, "%s", cause.message);
    if (st != DR_OK) o->classes.label_count = 0;
    for (size_t i = 0; i < o->classes.names.list.count; i++)
        DR_TRY(dr_tally_add(&o->summary.classes, o->classes.names.list.items[i], 0, err));
    return DR_OK;
}

static dr_status summarise(dr_overview *o, dr_error *err) {
    const dr_manifest *manifest = &o->store->manifest;
    DR_TRY(load_classes(o, err));
    o->is_sampling = manifest->document && (o->has_counts || dr_streq(manifest->layout, "arrays")) && read_indexes(o);
    if (!o->is_sampling || (o->has_counts && !manifest->size[0]))
        DR_TRY(dr_store_scan(o->store, o->watch, visit, o, err));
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

dr_status dr_overview_gather(dr_overview *o, dr_error *err) {
    const dr_store *store = o->store;
    o->guess.describes = true;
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

void dr_overview_free(dr_overview *o) {
    dr_counts_free(&o->counts);
    dr_guess_free(&o->guess);
    dr_classes_free(&o->classes);
    dr_summary_free(&o->summary);
    dr_buf_free(&o->index);
}

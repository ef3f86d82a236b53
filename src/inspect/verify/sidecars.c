/* The sidecars against each other, and their accounts against what the shards hold. */
#include "convert/notes.h"
#include "frame/counts.h"
#include "inspect/info/summary.h"
#include "inspect/verify/verify.h"
#include "store/tensors_layout.h"
#include "store/tfr_config.h"

#define FAULT(run, file, ...) dr_verify_fault_in(&(run)->job->faults, DR_FAULT_SIDECAR, file, __VA_ARGS__)

static dr_path beside_manifest(const dr_store *store, const char *name) {
    return dr_path_join(dr_path_parent(store->sidecar).text, name);
}

static bool require(dr_verification *run, const char *path) {
    dr_path_info info;
    dr_error cause;
    dr_status st = dr_file_stat(path, &info, &cause);
    if (st == DR_OK && info.kind == DR_PATH_FILE) return true;
    FAULT(run, path, "%s", st == DR_ERR_REFUSED ? cause.message : "is missing");
    return false;
}

static bool has_layout(const dr_store *store, const char *layout) {
    return store->manifest.layout && dr_streq(store->manifest.layout, layout);
}

static dr_status check_tfr_config(dr_verification *run, dr_error *err) {
    const dr_store *store = run->store;
    dr_path path = beside_manifest(store, DR_TFR_CONFIG_NAME);
    dr_schema schema;
    int64_t length;
    dr_error cause;
    if (!require(run, path.text)) return DR_OK;
    dr_status st = dr_tfr_config_load(dr_path_parent(path.text).text, &run->arena, &schema, &length, &cause);
    if (st == DR_ERR_NOMEM) return dr_fail_nomem(err);
    if (st != DR_OK) {
        FAULT(run, path.text, "%s", cause.message);
        return DR_OK;
    }
    if (length != store->length)
        FAULT(run, path.text, "its length is %" PRId64 ", but " DR_MANIFEST_NAME " says %" PRId64, length,
              store->length);
    for (size_t i = 0; i < schema.count; i++)
        if (!dr_schema_has(store->schema, &schema.fields[i]))
            FAULT(run, path.text, "its '%s' is not as in " DR_MANIFEST_NAME, schema.fields[i].name);
    for (size_t i = 0; i < store->schema.count; i++) {
        const dr_field *field = &store->schema.fields[i];
        if (dr_field_is_raw(field) && !dr_schema_find(schema, dr_bytes_of(field->name)))
            FAULT(run, path.text, "it lacks '%s', which " DR_MANIFEST_NAME " has", field->name);
    }
    return DR_OK;
}

/* The maps are made afresh only if the size, the strides and the anchors lead to the very schema that is stored. */
static dr_status plan_maps(dr_verification *run, dr_error *err) {
    const dr_manifest *manifest = &run->store->manifest;
    dr_schema expected = {0};
    run->frame = (dr_frame_options){.size = {manifest->size[0], manifest->size[1]},
                                    .max_boxes = run->part->tensors.boxes ? run->part->tensors.boxes->shape[0] : 0,
                                    .targets = manifest->targets};
    DR_TRY(dr_tensors_schema(&run->frame, &run->arena, &expected, err));
    bool agrees = expected.count == manifest->schema.count && manifest->size[0];
    for (size_t i = 0; i < expected.count; i++) agrees &= dr_schema_has(manifest->schema, &expected.fields[i]);
    for (size_t i = 0; i < manifest->targets.stride_count; i++)
        agrees &= manifest->size[0] % manifest->targets.strides[i] == 0 &&
                  manifest->size[1] % manifest->targets.strides[i] == 0;
    if (!agrees) FAULT(run, run->store->sidecar, "its schema does not follow from its size, strides and anchors");
    if (agrees && manifest->targets.stride_count) run->maps = expected.fields + DR_TENSORS_FIRST_MAP;
    return DR_OK;
}

static dr_status compare_label_map(dr_verification *run, const char *path, dr_error *err) {
    const dr_manifest *manifest = &run->store->manifest;
    const dr_classes *classes = &run->part->classes;
    dr_names named = {0};
    dr_status st = DR_OK;
    for (size_t i = 0; st == DR_OK && i < classes->label_count; i++)
        st = dr_names_add(&named, classes->labels[i].name, &(uint32_t){0}, err);
    for (size_t i = 0; st == DR_OK && i < manifest->class_count; i++) {
        uint32_t number;
        if (!dr_names_find(&named, manifest->classes[i], &number))
            FAULT(run, path, "it lacks the class '%s' of " DR_MANIFEST_NAME, manifest->classes[i]);
    }
    for (size_t i = manifest->class_count; i < classes->names.list.count; i++)
        FAULT(run, path, "its class '%s' is not in " DR_MANIFEST_NAME, classes->names.list.items[i]);
    dr_names_free(&named);
    return st;
}

static dr_status check_label_map(dr_verification *run, dr_error *err) {
    const dr_store *store = run->store;
    const dr_error *failure = &run->part->classes_failure;
    bool is_chosen = run->job->watch.options.label_map != NULL;
    if (is_chosen && store->manifest.document)
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: has its classes in " DR_MANIFEST_NAME ", so a label map has no use",
                       store->path);
    if (is_chosen && failure->status != DR_OK) return dr_fail(err, failure->status, "%s", failure->message);
    if (store->is_unwritten || !has_layout(store, "encoded")) return DR_OK;
    dr_path own = beside_manifest(store, DR_LABEL_MAP_NAME);
    if (!require(run, own.text)) return DR_OK;
    if (failure->status == DR_OK) return compare_label_map(run, own.text, err);
    FAULT(run, own.text, "%s", failure->message);
    return DR_OK;
}

dr_status dr_verify_sidecars(dr_verification *run, dr_error *err) {
    const dr_store *store = run->store;
    DR_TRY(check_label_map(run, err));
    if (has_layout(store, "tensors")) DR_TRY(plan_maps(run, err));
    if (store->is_unwritten || !store->manifest.document || !store->is_folder) return DR_OK;
    if (has_layout(store, "tensors") || has_layout(store, "encoded"))
        require(run, beside_manifest(store, DR_NOTES_NAME).text);
    return has_layout(store, "encoded") ? DR_OK : check_tfr_config(run, err);
}

static void compare(dr_verification *run, const char *name, uint64_t stated, const char *against, uint64_t found) {
    if (stated != found)
        FAULT(run, run->store->sidecar, "counts.%s is %" PRIu64 ", but %s %" PRIu64, name, stated, against, found);
}

static void compare_counts(dr_verification *run, const dr_counts *counts) {
    const dr_manifest *manifest = &run->store->manifest;
    const uint64_t *totals = counts->totals;
    compare(run, "frames_read", totals[DR_FRAMES_READ], "those written and dropped add up to",
            totals[DR_FRAMES_WRITTEN] + dr_group_total(counts, DR_FRAMES_DROPPED));
    compare(run, "boxes_read", totals[DR_BOXES_READ], "those written and dropped add up to",
            totals[DR_BOXES_WRITTEN] + dr_group_total(counts, DR_DROPPED));
    compare(run, "boxes_written", totals[DR_BOXES_WRITTEN], "by_class adds up to", dr_group_total(counts, DR_BY_CLASS));
    compare(run, "frames_written", totals[DR_FRAMES_WRITTEN], "the length is", dr_manifest_length(manifest));
    if (run->seen[DR_SEEN_UNCOUNTABLE]) return;
    compare(run, "boxes_written", totals[DR_BOXES_WRITTEN], "the shards hold", run->seen[DR_SEEN_BOXES]);
    if (!run->seen[DR_SEEN_NO_ANCHORS])
        compare(run, "collisions", totals[DR_COLLISIONS], "the shards hold", run->seen[DR_SEEN_COLLISIONS]);
    for (size_t i = 0; !run->seen[DR_SEEN_UNMAPPED_BOXES] && i < manifest->class_count; i++) {
        const char *name = manifest->classes[i];
        uint32_t number;
        uint64_t found = dr_names_find(&run->job->set->classes, name, &number) ? run->by_class[number] : 0;
        compare(run, dr_path_format("by_class.%s", name).text, dr_counts_get(counts, DR_BY_CLASS, name),
                "the shards hold", found);
    }
}

dr_status dr_verify_accounts(dr_verification *run, dr_error *err) {
    const dr_store *store = run->store;
    dr_error cause;
    /* A .pbtxt file beside records without boxes need not be a label map. */
    if (!store->manifest.document && run->part->classes_failure.status == DR_ERR_DATA &&
        run->seen[DR_SEEN_UNMAPPED_BOXES])
        FAULT(run, dr_path_parent(store->files.names[0]).text, "%s", run->part->classes_failure.message);
    if (!store->manifest.document && !run->seen[DR_SEEN_UNCOUNTABLE] &&
        dr_store_check_length(store, run->seen[DR_SEEN_RECORDS], &cause) != DR_OK)
        FAULT(run, store->sidecar, "%s", cause.message);
    if (!store->is_folder || (!has_layout(store, "tensors") && !has_layout(store, "encoded"))) return DR_OK;
    const dr_value *map;
    dr_counts counts = {0};
    dr_status st = dr_value_member(store->manifest.document, "counts", DR_VALUE_MAP, &map, &cause);
    if (st == DR_OK) st = dr_counts_read(map, &counts, &cause);
    if (st == DR_OK) compare_counts(run, &counts);
    if (st != DR_OK) FAULT(run, store->sidecar, "%s", cause.message);
    dr_counts_free(&counts);
    return st == DR_ERR_NOMEM ? dr_fail_nomem(err) : DR_OK;
}

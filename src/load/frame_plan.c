#include "load/frame_plan.h"

#include "base/words.h"
#include "frame/option_keys.h"
#include "store/tensors_layout.h"
#include "text/json_read.h"

enum { USUAL_MAX_BOXES = 100 };

static const dr_field *raw_array(dr_schema schema, const char *name, dr_dtype dtype, size_t rank, int64_t last) {
    const dr_field *field = dr_schema_find(schema, dr_bytes_of(name));
    if (!field || !dr_field_is_raw(field) || field->dtype != dtype || field->rank != rank) return NULL;
    for (size_t axis = 0; axis < rank; axis++)
        if (field->shape[axis] < 1 || field->shape[axis] > INT32_MAX) return NULL;
    return field->shape[rank - 1] == last ? field : NULL;
}

static dr_status find_stored_arrays(dr_frame_plan *plan, dr_error *err) {
    const dr_store *store = plan->catalog->store;
    plan->stored_image = raw_array(plan->catalog->schema, "image", DR_UINT8, 3, 3);
    plan->stored_boxes = raw_array(plan->catalog->schema, "bboxes", DR_FLOAT32, 2, DR_BOX_ROW);
    if (!plan->stored_image || !plan->stored_boxes)
        return dr_fail(
            err, DR_ERR_ARGUMENT,
            "%s: frame settings and augmentation need `image/encoded`, or the arrays `image` uint8 [H, W, 3] "
            "and `bboxes` float32 [N, 5]",
            store->path);
    memcpy(plan->frame.size, plan->stored_image->shape, sizeof plan->frame.size);
    plan->frame.max_boxes = plan->stored_boxes->shape[0];
    /* A folder with tfr_config.txt alone is detlec's, which OpenCV wrote. */
    plan->stored_bgr = store->manifest.channels ? dr_streq(store->manifest.channels, "bgr") : !store->manifest.document;
    return DR_OK;
}

/* The stored anchors, scaled with the picture. */
static dr_status take_stored_targets(dr_frame_plan *plan, dr_error *err) {
    const dr_manifest *manifest = &plan->catalog->store->manifest;
    dr_target_options *targets = &plan->frame.targets;
    const int64_t *size = plan->frame.size;
    *targets = manifest->targets;
    for (size_t i = 0; i < targets->stride_count; i++)
        if (size[0] % targets->strides[i] || size[1] % targets->strides[i])
            return dr_fail(err, DR_ERR_ARGUMENT, "load: the stored stride %" PRId64 " does not divide `size`",
                           targets->strides[i]);
    double factors[2] = {1, 1};
    for (size_t axis = 0; axis < 2 && manifest->size[0]; axis++)
        factors[axis] = (double)size[axis] / (double)manifest->size[axis];
    if (plan->frame.fit == DR_FIT_LETTERBOX) factors[0] = factors[1] = DR_MIN(factors[0], factors[1]);
    if (plan->frame.fit == DR_FIT_CROP) factors[0] = factors[1] = DR_MAX(factors[0], factors[1]);
    for (size_t i = 0; i < targets->anchor_count; i++)
        targets->anchors[i][0] *= factors[0], targets->anchors[i][1] *= factors[1];
    return DR_OK;
}

static dr_status choose_targets(dr_frame_plan *plan, const dr_value *targets, dr_error *err) {
    const dr_store *store = plan->catalog->store;
    if (store->manifest.targets.stride_count && (!targets || dr_equal_nocase(targets->text, "true")))
        return take_stored_targets(plan, err);
    if (!targets && plan->stored_image && dr_schema_find(store->schema, dr_bytes_of("feature_s")))
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: the anchors of its maps are unknown; set `targets`, or make it false",
                       store->path);
    return dr_frame_options_read_targets(targets, &plan->frame, err);
}

/* A caller's settings are no file, so a line number would only mislead. */
static void forget_lines(dr_value *value) {
    value->line = 0;
    for (dr_value *child = value->first; child; child = child->next) forget_lines(child);
}

static dr_status read_limits(const dr_value *map, dr_limits *limits, dr_error *err) {
    dr_keys keys = {map, err};
    dr_key_int(&keys, "image_pixels", 1, INT64_MAX, &limits->image_pixels);
    dr_key_int(&keys, "boxes", 1, INT32_MAX, &limits->boxes);
    dr_key_int(&keys, "line_bytes", 1, INT32_MAX, &limits->line_bytes);
    dr_key_int(&keys, "depth", 1, 10000, &limits->depth);
    return dr_keys_finish(&keys);
}

/* Batches are allocated by these sizes, before any record has been seen. */
static dr_status check_pixels(const char *path, const int64_t size[2], const dr_limits *limits, dr_error *err) {
    if (size[0] * size[1] <= limits->image_pixels) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT,
                   "%s: %" PRId64 "x%" PRId64 " pixels are over the limit of %" PRId64 " (limits.image_pixels)", path,
                   size[1], size[0], limits->image_pixels);
}

static dr_status read_settings(dr_frame_plan *plan, const dr_value *settings, const char **label_map, dr_error *err) {
    static const char *const exif_rules[] = {"apply", "ignore", NULL};
    dr_keys keys = {settings, err};
    dr_frame_options_read(&keys, &plan->frame);
    plan->frame.bgr = dr_value_get(settings, "channels") && plan->frame.bgr != plan->stored_bgr;
    dr_key_ints(&keys, "crop", 4, 0, INT32_MAX, plan->frame.crop);
    dr_key_text(&keys, "label_map", label_map);
    plan->ignore_exif = dr_key_choice(&keys, "exif", exif_rules);
    const dr_value *targets = dr_key(&keys, "targets"), *augment = dr_key(&keys, "augment"),
                   *limits = dr_key(&keys, "limits");
    DR_TRY(dr_keys_finish(&keys));
    if (!plan->frame.size[0])
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: its images may differ in size, so load needs `size`: (height, width)",
                       plan->catalog->store->path);
    DR_TRY(read_limits(limits, &plan->limits, err));
    DR_TRY(check_pixels("load: size", plan->frame.size, &plan->limits, err));
    DR_TRY(dr_augment_options_read(augment, &plan->augment, err));
    return choose_targets(plan, targets, err);
}

static dr_status fill_plan(dr_frame_plan *plan, const dr_value *settings, bool is_encoded, dr_error *err) {
    const dr_store *store = plan->catalog->store;
    const char *label_map = NULL;
    plan->limits = DR_DEFAULT_LIMITS;
    plan->frame = (dr_frame_options){
        .size = {store->manifest.size[0], store->manifest.size[1]}, .max_boxes = USUAL_MAX_BOXES, .drop_crowds = true};
    if (!is_encoded) DR_TRY(find_stored_arrays(plan, err));
    dr_status st = read_settings(plan, settings, &label_map, err);
    if (st != DR_OK) return st == DR_ERR_DATA ? (err->status = DR_ERR_ARGUMENT) : st;
    if (plan->augment.mosaic > 0 && plan->catalog->any_compressed)
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: mosaic reads records at random, which compressed files do not allow",
                       store->path);
    if (!is_encoded && label_map)
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: its classes are numbered already, so `label_map` has no use",
                       store->path);
    if (is_encoded) DR_TRY(dr_classes_load(store, label_map, &plan->limits, &plan->classes, err));
    return dr_tensors_schema(&plan->frame, &plan->arena, &plan->schema, err);
}

dr_status dr_frame_plan_new(const dr_catalog *catalog, const char *settings, dr_frame_plan **out, dr_error *err) {
    bool is_encoded = dr_schema_find(catalog->schema, dr_bytes_of("image/encoded"));
    dr_error cause;
    dr_value *map = NULL;
    dr_frame_plan *plan = calloc(1, sizeof *plan);
    *out = NULL;
    if (!plan) return dr_fail_nomem(err);
    plan->catalog = catalog;
    dr_status st = settings ? dr_json_parse(dr_bytes_of(settings), "load", &plan->arena, &map, &cause) : DR_OK;
    if (st == DR_ERR_DATA) st = DR_ERR_ARGUMENT;
    if (st == DR_OK && map) forget_lines(map);
    bool is_needed = is_encoded || (st == DR_OK && map && (map->kind != DR_VALUE_MAP || map->count));
    if (st == DR_OK && is_needed) st = fill_plan(plan, map, is_encoded, &cause);
    const dr_field *image = raw_array(catalog->schema, "image", DR_UINT8, 3, 3);
    if (st == DR_OK && image)
        st = check_pixels(catalog->store->path, image->shape, is_needed ? &plan->limits : &DR_DEFAULT_LIMITS, &cause);
    if (st == DR_OK && is_needed)
        *out = plan;
    else
        dr_frame_plan_free(plan);
    return st == DR_OK ? st : dr_fail(err, st, "%s", cause.message);
}

dr_manifest dr_frame_plan_describe(const dr_frame_plan *plan) {
    dr_manifest described = plan->catalog->store->manifest;
    if (!plan->stored_image)
        described.classes = plan->classes.names.list.items, described.class_count = plan->classes.names.list.count;
    memcpy(described.size, plan->frame.size, sizeof described.size);
    described.channels = plan->frame.bgr != plan->stored_bgr ? "bgr" : "rgb";
    described.targets = plan->frame.targets;
    return described;
}

void dr_frame_plan_free(dr_frame_plan *plan) {
    if (!plan) return;
    dr_classes_free(&plan->classes);
    dr_arena_free(&plan->arena);
    free(plan);
}

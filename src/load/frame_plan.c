/* Reads a load's frame settings, and finds their defaults in the parts of its set. */
#include "load/frame_plan.h"

#include <inttypes.h>

#include "base/words.h"
#include "frame/option_keys.h"
#include "text/json_read.h"

#define EACH_PART(part, set)                                                                                           \
    for (dr_frameset_part *const *(part) = (set)->parts.items; (part) < (set)->parts.items + (set)->parts.count;       \
         (part)++)

/* A caller's settings are no file, so a line number would only mislead. */
static void forget_lines(dr_value *value) {
    value->line = 0;
    for (dr_value *child = value->first; child; child = child->next) forget_lines(child);
}

static dr_status parse_setting(const char *json, dr_arena *arena, dr_value **out, dr_error *err) {
    DR_TRY(dr_json_parse(dr_bytes_of(json), "load", arena, out, err));
    forget_lines(*out);
    return DR_OK;
}

static dr_status read_opening(dr_frame_plan *plan, const char *settings, dr_frameset_options *options, dr_error *err) {
    static const char *const exif_rules[] = {"apply", "ignore", NULL};
    dr_value *map;
    DR_TRY(parse_setting(settings, &plan->arena, &map, err));
    DR_TRY(dr_value_expect(map, DR_VALUE_MAP, err));
    plan->settings = map->count ? map : NULL;
    dr_keys keys = {.map = map, .err = err};
    dr_key_text(&keys, "label_map", &options->label_map);
    options->ignore_exif = dr_key_choice(&keys, "exif", exif_rules);
    DR_TRY(keys.status);
    DR_TRY(dr_load_fields_start(&plan->fields, dr_value_get(map, "fields"), err));
    if (dr_frame_plan_has_fields(plan) && !dr_frame_plan_has(plan, "boxes"))
        return dr_fail(err, DR_ERR_ARGUMENT, "load: `fields` needs `boxes`, such as \"xyxy\"");
    options->shapes = &plan->fields.schema;
    options->keeps_paths_apart = dr_frame_plan_has(plan, "weights");
    return dr_limits_read(dr_value_get(map, "limits"), INT64_MAX, &options->limits, err);
}

dr_status dr_frame_plan_start(dr_frame_plan *plan, const char *settings, dr_frameset_options *options, dr_error *err) {
    options->limits = DR_DEFAULT_LIMITS;
    return settings ? dr_as_bad_argument(read_opening(plan, settings, options, err), err) : DR_OK;
}

/* ---- Defaults */

static dr_frame_options stored_options(const dr_frameset_part *part) {
    const dr_manifest *manifest = &part->store->manifest;
    dr_frame_options stored = {.size = {manifest->size[0], manifest->size[1]},
                               .fit = manifest->fit,
                               .max_boxes = manifest->max_boxes,
                               .bgr = part->is_bgr,
                               .drop_crowds = true};
    if (part->tensors.boxes) {
        memcpy(stored.size, part->tensors.image->shape, sizeof stored.size);
        stored.max_boxes = part->tensors.boxes->shape[0];
    }
    return stored;
}

/* What the parts do not agree on has no stored default. The cap is one that suits them all. */
static void take_defaults(dr_frame_plan *plan, const dr_frameset *set) {
    dr_frame_options *frame = &plan->frame;
    *frame = stored_options(set->parts.items[0]);
    EACH_PART(part, set) {
        dr_frame_options stored = stored_options(*part);
        if (memcmp(stored.size, frame->size, sizeof stored.size) != 0) memset(frame->size, 0, sizeof frame->size);
        if (stored.fit != frame->fit) frame->fit = DR_FIT_LETTERBOX;
        frame->bgr &= stored.bgr;
        frame->max_boxes = DR_MAX(frame->max_boxes, stored.max_boxes ? stored.max_boxes : DR_USUAL_MAX_BOXES);
        plan->is_usual_cap |= stored.max_boxes == 0;
    }
    if (dr_frame_plan_has(plan, "boxes")) frame->max_boxes = 0;
    plan->is_usual_cap &= frame->max_boxes && !dr_frame_plan_has(plan, "max_boxes");
}

static dr_fit first_fit(const dr_frame_plan *plan) {
    const dr_recipe_kind *recipe = plan->augment.recipe.kind;
    if (!recipe) return plan->sizing.rule == DR_SIZE_INSIDE ? DR_FIT_LETTERBOX : plan->frame.fit;
    return recipe->fits_itself || plan->recipe_sizing.rule == DR_SIZE_INSIDE ? DR_FIT_LETTERBOX : DR_FIT_STRETCH;
}

/* The stored anchors, scaled with the picture. */
static dr_status take_stored_targets(dr_frame_plan *plan, const dr_manifest *manifest, dr_error *err) {
    dr_frame_options *frame = &plan->frame;
    dr_target_options *targets = &frame->targets;
    const int64_t *size = frame->size;
    *targets = manifest->targets;
    for (size_t i = 0; i < targets->stride_count; i++)
        if (size[0] % targets->strides[i] || size[1] % targets->strides[i])
            return dr_fail(err, DR_ERR_ARGUMENT, "load: the stored stride %" PRId64 " does not divide `size`",
                           targets->strides[i]);
    double factors[2] = {1, 1};
    for (size_t axis = 0; axis < 2 && manifest->size[0]; axis++)
        factors[axis] = (double)size[axis] / (double)manifest->size[axis];
    if (first_fit(plan) == DR_FIT_LETTERBOX) factors[0] = factors[1] = DR_MIN(factors[0], factors[1]);
    if (first_fit(plan) == DR_FIT_CROP) factors[0] = factors[1] = DR_MAX(factors[0], factors[1]);
    for (size_t i = 0; i < targets->anchor_count; i++) {
        targets->anchors[i][0] *= factors[0];
        targets->anchors[i][1] *= factors[1];
    }
    return DR_OK;
}

static bool has_same_targets(const dr_manifest *a, const dr_manifest *b) {
    const dr_target_options *first = &a->targets, *second = &b->targets;
    if (first->stride_count == 0 || second->stride_count == 0) return first->stride_count == second->stride_count;
    bool is_same = memcmp(a->size, b->size, sizeof a->size) == 0 && first->anchor_count == second->anchor_count &&
                   memcmp(first->strides, second->strides, sizeof first->strides) == 0;
    for (size_t i = 0; is_same && i < first->anchor_count; i++)
        is_same = first->anchors[i][0] == second->anchors[i][0] && first->anchors[i][1] == second->anchors[i][1];
    return is_same;
}

static dr_status choose_targets(dr_frame_plan *plan, const dr_frameset *set, const dr_value *targets, dr_error *err) {
    const dr_manifest *first = &set->parts.items[0]->store->manifest;
    if (dr_sizing_varies(&plan->sizing))
        return !targets || dr_equal_nocase(targets->text, "false")
                   ? DR_OK
                   : dr_fail(err, DR_ERR_ARGUMENT, "load: target maps need one `size` for all batches");
    bool wants_stored = !targets || dr_equal_nocase(targets->text, "true");
    EACH_PART(part, set) {
        const dr_store *store = (*part)->store;
        if (wants_stored && !has_same_targets(first, &store->manifest))
            return dr_fail(err, DR_ERR_ARGUMENT,
                           "%s: its target maps are not those of %s; set `targets`, or make it false", store->path,
                           set->parts.items[0]->store->path);
        bool has_maps = (*part)->tensors.boxes && dr_schema_find(store->schema, dr_bytes_of("feature_s"));
        if (!targets && has_maps && store->manifest.targets.stride_count == 0)
            return dr_fail(err, DR_ERR_ARGUMENT,
                           "%s: the anchors of its maps are unknown; set `targets`, or make it false", store->path);
    }
    if (wants_stored && first->targets.stride_count) return take_stored_targets(plan, first, err);
    return dr_frame_options_read_targets(targets, &plan->frame, err);
}

/* ---- The plan */

/* Batches are allocated by these sizes, before any record has been seen. */
static dr_status check_pixels(const char *path, const int64_t size[2], const dr_limits *limits, dr_error *err) {
    if (size[0] * size[1] <= limits->image_pixels) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT,
                   "%s: %" PRId64 "x%" PRId64 " pixels are over the limit of %" PRId64 " (limits.image_pixels)", path,
                   size[1], size[0], limits->image_pixels);
}

/* Sets the sizings and the fit, which hold for every later `augment` too. Under any sizing but the fixed one, a picture
 * fills a frame of its own size. */
static dr_status read_geometry(dr_frame_plan *plan, const dr_frameset *set, dr_error *err) {
    enum { FIT_PAD = DR_FIT_STRETCH + 1 };
    const char *const fits[] = {dr_fit_names[DR_FIT_LETTERBOX], dr_fit_names[DR_FIT_CROP], dr_fit_names[DR_FIT_STRETCH],
                                "pad", NULL};
    const dr_value *size = dr_value_get(plan->settings, "size"), *fit = dr_value_get(plan->settings, "fit");
    const dr_value *rect = dr_value_get(plan->settings, "rect");
    const dr_recipe_kind *recipe = plan->augment.recipe.kind;
    dr_frame_options *frame = &plan->frame;
    dr_sizing *sizing = &plan->sizing;
    int chosen = (int)frame->fit;
    if (fit) DR_TRY(dr_value_choice(fit, fits, &chosen, err));
    if (rect && dr_equal_nocase(rect->text, "false")) rect = NULL;

    if (size && size->kind != DR_VALUE_LIST) {
        if (rect) return dr_value_fail(rect, err, DR_ERR_DATA, "it needs `size` as (height, width)");
        DR_TRY(dr_sizing_read_sides(size, sizing, err));
    } else {
        if (size) DR_TRY(dr_value_ints(size, 2, 1, DR_MAX_SIDE, frame->size, err));
        if (!size && frame->tiling.size[0]) memcpy(frame->size, frame->tiling.size, sizeof frame->size);
        if (!frame->size[0] && recipe) frame->size[0] = frame->size[1] = recipe->side;
        if (!frame->size[0])
            return dr_fail(err, DR_ERR_ARGUMENT,
                           "%s: its images may differ in size, so load needs `size`: (height, width)", set->path);
        DR_TRY(check_pixels("load: size", frame->size, &set->options.limits, err));
        *sizing = (dr_sizing){.rule = chosen == FIT_PAD ? DR_SIZE_INSIDE : DR_SIZE_FIXED,
                              .centres = chosen == DR_FIT_LETTERBOX};
        if (rect) DR_TRY(dr_sizing_read_rect(rect, sizing, err));
        for (size_t axis = 0; axis < 2; axis++) sizing->size[axis] = (size_t)frame->size[axis];
    }
    frame->fit = sizing->rule == DR_SIZE_FIXED ? (dr_fit)chosen : DR_FIT_STRETCH;
    plan->recipe_sizing = *sizing;
    if (fit && frame->fit == DR_FIT_LETTERBOX) plan->recipe_sizing.rule = DR_SIZE_INSIDE;
    if (!dr_sizing_varies(sizing)) return DR_OK;
    memset(frame->size, 0, sizeof frame->size);
    if (fit) return dr_value_fail(fit, err, DR_ERR_DATA, "it has no use where each picture has its own size");
    return plan->lists_boxes
               ? DR_OK
               : dr_fail(err, DR_ERR_ARGUMENT, "load: pictures of their own sizes need `boxes`, such as \"xyxy\"");
}

/* Why the other settings rule this augmentation out, or NULL. */
static const char *conflict_of(const dr_frame_plan *plan, const dr_frameset *set, const dr_augment_options *augment) {
    const dr_recipe *recipe = &augment->recipe;
    bool is_any =
        recipe->kind ||
        augment->flip + augment->mosaic + augment->scale[1] + augment->hsv[0] + augment->hsv[1] + augment->hsv[2] > 0;
    if (is_any && plan->sizing.rule == DR_SIZE_RECT) return "`rect` is for validation, and takes no `augment`";
    if ((augment->mosaic > 0 || recipe->window) && set->catalog->any_compressed)
        return "mosaic reads records at random, which compressed files do not allow";
    if (augment->mosaic > 0 && plan->sizing.rule != DR_SIZE_FIXED)
        return "a mosaic needs one `size`, and a `fit` other than pad";
    bool has_tiles = dr_frame_plan_has(plan, "tile");
    if (has_tiles && dr_frame_plan_has(plan, "crop"))
        return "`tile` takes no `crop` in a load, though it does in a config";
    if (!recipe->kind) return NULL;
    if (dr_frame_plan_has(plan, "crop") || (dr_frame_plan_has(plan, "min_visible") && !has_tiles))
        return "a recipe does its own cropping, so it takes neither `crop` nor `min_visible`";
    if (recipe->kind->fits_itself && dr_sizing_varies(&plan->sizing))
        return "this recipe needs `size` as (height, width)";
    if (!recipe->kind->fits_itself && dr_frame_plan_has(plan, "fit") && plan->frame.fit == DR_FIT_CROP)
        return "this recipe needs another `fit`, such as stretch";
    if (plan->frame.interpolation == DR_INTERPOLATION_AREA) return "a recipe's `interpolation` is linear or antialias";
    if (recipe->warps && plan->frame.interpolation != DR_INTERPOLATION_LINEAR)
        return "degrees, shear and perspective need the linear `interpolation`";
    return NULL;
}

static dr_status check_augment(const dr_frame_plan *plan, const dr_frameset *set, const dr_augment_options *augment,
                               dr_error *err) {
    const char *conflict = conflict_of(plan, set, augment);
    if (!conflict) conflict = dr_load_fields_conflict(&plan->fields, augment);
    return conflict ? dr_fail(err, DR_ERR_ARGUMENT, "%s: %s", set->path, conflict) : DR_OK;
}

dr_status dr_frame_plan_read_augment(const dr_frame_plan *plan, const dr_frameset *set, const char *json,
                                     dr_augment_options *out, dr_error *err) {
    dr_arena arena = {0};
    dr_value *value;
    if (!plan->has_steps)
        return dr_fail(err, DR_ERR_ARGUMENT,
                       "%s: its records are batched as they are stored; load it with `augment` or `size`", set->path);
    dr_status st = parse_setting(json, &arena, &value, err);
    if (st == DR_OK) st = dr_augment_options_read(value->kind == DR_VALUE_NULL ? NULL : value, out, err);
    dr_arena_free(&arena);
    DR_TRY(dr_as_bad_argument(st, err));
    return check_augment(plan, set, out, err);
}

static dr_status read_settings(dr_frame_plan *plan, const dr_frameset *set, dr_error *err) {
    static const char *const crowd_rules[] = {"drop", "keep", NULL};
    static const char *const read_elsewhere[] = {"size",   "fit",         "rect",     "label_map", "exif",   "limits",
                                                 "fields", "mask_stride", "flip_idx", "weights",   "balance"};
    dr_keys keys = {.map = plan->settings, .err = err};
    bool stored_bgr = plan->frame.bgr;
    dr_frame_options_read(&keys, &plan->frame);
    if (!dr_frame_plan_has(plan, "channels")) plan->frame.bgr = stored_bgr;
    dr_key_ints(&keys, "crop", 4, 0, INT32_MAX, plan->frame.crop);
    plan->frame.drop_crowds = dr_key_choice(&keys, "crowds", crowd_rules) == 0;
    dr_key_int(&keys, "cache", 0, INT64_MAX, &plan->cache_bytes);
    dr_image_form_read(&keys, plan->frame.bgr, &plan->image);
    const dr_value *targets = dr_key(&keys, "targets"), *augment = dr_key(&keys, "augment"),
                   *boxes = dr_key(&keys, "boxes");
    for (size_t i = 0; i < DR_COUNT(read_elsewhere); i++) dr_key(&keys, read_elsewhere[i]);
    DR_TRY(dr_keys_finish(&keys));

    plan->frame.stores_edges = plan->lists_boxes = boxes != NULL;
    if (boxes) DR_TRY(dr_box_form_read(boxes, &plan->box_form, err));
    if (!boxes && !plan->frame.drop_crowds)
        return dr_fail(err, DR_ERR_ARGUMENT,
                       "load: the rows of `bboxes` cannot mark a crowd, so keeping crowds needs `boxes`");
    DR_TRY(dr_load_fields_finish(&plan->fields, set, plan->settings, &plan->arena, err));
    plan->frame.shapes = &plan->fields.schema;
    DR_TRY(dr_augment_options_read(augment, &plan->augment, err));
    DR_TRY(read_geometry(plan, set, err));
    DR_TRY(check_augment(plan, set, &plan->augment, err));
    return choose_targets(plan, set, targets, err);
}

/* Whether a stored row means the same in this part as in the whole set. */
static bool fits_set_as_stored(const dr_frameset_part *part) {
    const dr_frameset *set = part->set;
    const dr_frameset_part *first = set->parts.items[0];
    if (set->parts.count == 1 || !part->tensors.boxes) return true;
    for (size_t i = 0; i < part->classes.names.list.count; i++)
        if (part->class_numbers[i] != i) return false;
    bool has_classes = part->classes.names.list.count > 0 || set->classes.list.count == 0;
    return has_classes && !set->catalog->schema_is_guess && part->is_bgr == first->is_bgr &&
           has_same_targets(&first->store->manifest, &part->store->manifest);
}

dr_status dr_frame_plan_finish(dr_frame_plan *plan, dr_frameset *set, dr_error *err) {
    bool any_encoded = dr_schema_find(set->catalog->schema, dr_bytes_of(DR_ENCODED_IMAGE_KEY)) != NULL;
    bool any_tensors = false, any_named_tensors = false;
    /* These two change no row, so they alone ask for no steps. */
    size_t stepless = (size_t)dr_frame_plan_has(plan, "cache") + dr_frame_plan_has(plan, "weights");
    bool any_settings = plan->settings && plan->settings->count > stepless;
    plan->has_steps = any_encoded || any_settings || plan->image.values == DR_IMAGE_NONE;
    EACH_PART(part, set) {
        const dr_field *image = dr_tensor_image_of((*part)->store->schema);
        if (image) DR_TRY(check_pixels((*part)->store->path, image->shape, &set->options.limits, err));
        any_encoded |= (*part)->keys != NULL;
        any_tensors |= (*part)->tensors.boxes != NULL;
        any_named_tensors |= (*part)->tensors.boxes && (*part)->store->manifest.class_count;
        /* TFDS's records can be batched as they are, like any others. */
        plan->has_steps |= ((*part)->keys && (*part)->keys != &dr_tfds_keys) || !fits_set_as_stored(*part);
    }
    const dr_value *cache = dr_value_get(plan->settings, "cache");
    if (!plan->has_steps)
        return cache ? dr_as_bad_argument(dr_value_int(cache, 0, INT64_MAX, &(int64_t){0}, err), err) : DR_OK;
    if (!any_encoded && !any_tensors)
        return dr_fail(
            err, DR_ERR_ARGUMENT,
            "%s: frame settings and augmentation need `image/encoded`, or the arrays `image` uint8 [H, W, 3] "
            "and `bboxes` float32 [N, 5]",
            set->path);
    take_defaults(plan, set);
    DR_TRY(dr_as_bad_argument(read_settings(plan, set, err), err));
    if (set->options.label_map && (!any_encoded || any_named_tensors))
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: its classes are numbered already, so `label_map` has no use",
                       set->path);
    DR_TRY(dr_frameset_check_classes(set, err));
    DR_TRY(dr_frameset_number_classes(set, err));
    return dr_tensors_schema(&plan->frame, &plan->arena, &plan->schema, err);
}

dr_manifest dr_frame_plan_describe(const dr_frame_plan *plan, const dr_frameset *set) {
    dr_manifest described = set->parts.items[0]->store->manifest;
    if (plan->has_steps || described.classes) {
        described.classes = set->classes.list.items;
        described.class_count = set->classes.list.count;
    }
    if (plan->has_steps) {
        memcpy(described.size, plan->frame.size, sizeof described.size);
        described.channels = plan->frame.bgr ? "bgr" : "rgb";
        described.targets = plan->frame.targets;
        described.shapes = plan->fields.schema;
    }
    return described;
}

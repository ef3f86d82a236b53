/* Reads and writes the keys that configs, detrec.json and load share. */
#include "frame/option_keys.h"

#include "base/words.h"
#include "frame/target_options.h"

/* In the order of the enums, with the default first. */
const char *const dr_fit_names[] = {"letterbox", "crop", "stretch", NULL};
static const char *const interpolations[] = {"linear", "area", "antialias", NULL};
static const char *const channel_orders[] = {"rgb", "bgr", NULL};
static const char *const overflows[] = {"largest", "skip", "fail", NULL};
static const char *const empty_rules[] = {"keep", "skip", NULL};

void dr_frame_options_read(dr_keys *keys, dr_frame_options *options) {
    options->min_visible = DR_USUAL_MIN_VISIBLE;
    options->interpolation = dr_key_choice(keys, "interpolation", interpolations);
    options->bgr = dr_key_choice(keys, "channels", channel_orders);
    dr_key_int(keys, "max_boxes", 1, INT32_MAX, &options->max_boxes);
    options->overflow = dr_key_choice(keys, "overflow", overflows);
    dr_key_real(keys, "min_visible", 0, 1, &options->min_visible);
    options->skip_empty = dr_key_choice(keys, "empty_frames", empty_rules);
    const dr_value *tile = dr_key(keys, "tile");
    if (tile) keys->status = dr_tiling_read(tile, &options->tiling, keys->err);
}

dr_status dr_frame_options_read_targets(const dr_value *targets, dr_frame_options *options, dr_error *err) {
    if (!targets || dr_equal_nocase(targets->text, "false")) return DR_OK;
    int64_t measured_on[2] = {0};
    dr_keys keys = {.map = dr_equal_nocase(targets->text, "true") ? NULL : targets, .err = err};
    dr_key(&keys, "strides");
    dr_key(&keys, "anchors");
    dr_key_ints(&keys, "anchors_for", 2, 1, DR_MAX_SIDE, measured_on);
    DR_TRY(dr_keys_finish(&keys));
    DR_TRY(dr_target_options_read(targets, &options->targets, err));
    for (size_t axis = 0; axis < 2; axis++) {
        int64_t size = options->size[axis];
        for (size_t i = 0; i < options->targets.stride_count; i++)
            if (size % options->targets.strides[i] != 0)
                return dr_value_fail(targets, err, DR_ERR_DATA,
                                     "the stride %" PRId64 " does not divide the %s, %" PRId64,
                                     options->targets.strides[i], axis ? "width" : "height", size);
        for (size_t i = 0; measured_on[axis] && i < options->targets.anchor_count; i++)
            options->targets.anchors[i][axis] =
                options->targets.anchors[i][axis] * (double)size / (double)measured_on[axis];
    }
    return DR_OK;
}

dr_status dr_limits_read(const dr_value *map, int64_t most_pixels, dr_limits *limits, dr_error *err) {
    dr_keys keys = {.map = map, .err = err};
    /* The upper bounds are protobuf's for a message, and what the code's own types and its stack can hold. */
    dr_key_int(&keys, "record_bytes", 1, INT32_MAX, &limits->record_bytes);
    dr_key_int(&keys, "image_pixels", 1, most_pixels, &limits->image_pixels);
    dr_key_int(&keys, "mask_pixels", 1, INT64_MAX, &limits->mask_pixels);
    dr_key_int(&keys, "boxes", 1, INT32_MAX, &limits->boxes);
    dr_key_int(&keys, "line_bytes", 1, INT32_MAX, &limits->line_bytes);
    dr_key_int(&keys, "depth", 1, 10000, &limits->depth);
    return dr_keys_finish(&keys);
}

void dr_frame_options_write(const dr_frame_options *options, dr_json *json) {
    dr_json_ints(json, "size", options->size, options->size[0] ? 2 : 0);
    dr_json_ints(json, "crop", options->crop, 4);
    dr_json_text(json, "fit", dr_fit_names[options->fit]);
    dr_json_text(json, "interpolation", interpolations[options->interpolation]);
    dr_json_text(json, "channels", channel_orders[options->bgr]);
    dr_json_int(json, "max_boxes", options->max_boxes);
    dr_json_text(json, "overflow", overflows[options->overflow]);
    dr_json_double(json, "min_visible", options->min_visible);
    dr_json_text(json, "empty_frames", empty_rules[options->skip_empty]);
    dr_tiling_write(&options->tiling, json);
    dr_target_options_write(&options->targets, json);
}

/* The detlec preset, and how a preset becomes a layer of settings under the user's config. */
#include "convert/config/preset.h"

#include "base/words.h"
#include "convert/formats.h"
#include "text/yaml_read.h"

static const dr_preset detlec = {
    .name = "detlec",
    .settings =
        "output: out\n"
        "layout: tensors\n"
        "size: [256, 832]\n"
        "fit: crop\n"
        "channels: bgr\n"
        "classes: [Person, Car, Van, Bicycle]\n"
        "max_boxes: 20\n"
        "min_visible: 0.5\n"
        "shard_size: 2000\n"
        "targets:\n"
        "  strides: [8, 16, 32]\n"
        "  anchors: [[13, 10], [30, 16], [23, 33], [61, 30], [45, 62], [119, 59], [90, 116], [198, 156], [326, 373]]\n"
        "  anchors_for: [375, 1242]\n",
    .dataset = "kitti",
    .dataset_path = "data/kitti",
    .dataset_settings = "use: [Pedestrian, Car, Van, Truck, Cyclist]\n"
                        "rename: {Pedestrian: Person, Cyclist: Bicycle}\n"
                        "splits:\n"
                        "  train: {from: training, frames: \":-500\"}\n"
                        "  val: {from: training, frames: \"-500:\"}\n",
};

dr_status dr_preset_find(const char *name, const dr_preset **out, dr_error *err) {
    if (!dr_streq(name, detlec.name))
        return dr_fail(err, DR_ERR_ARGUMENT, "unknown preset '%s'; %s", name, dr_hint_for(name, &detlec.name, 1).text);
    *out = &detlec;
    return DR_OK;
}

bool dr_preset_covers(const dr_preset *preset, const char *format) { return dr_starts_with(format, preset->dataset); }

static dr_status covers_dataset(const dr_preset *preset, const dr_value *dataset, const char *folder, bool *covers,
                                dr_error *err) {
    const dr_value *format = dr_value_get(dataset, "format"), *path = dr_value_get(dataset, "path");
    *covers = format && dr_preset_covers(preset, format->text);
    if (format || !path) return DR_OK;
    dr_source *source;
    dr_source_options options = {.limits = DR_DEFAULT_LIMITS, .threads = 1};
    /* Whatever else is wrong with the dataset is reported when the build opens it. */
    if (dr_source_open(dr_path_join(folder, path->text).text, NULL, &options, &source, NULL) == DR_ERR_NOMEM)
        return dr_fail_nomem(err);
    *covers = source && dr_preset_covers(preset, source->format->name);
    dr_source_free(source);
    return DR_OK;
}

static dr_status parse(const dr_preset *preset, const char *text, dr_arena *arena, dr_value **out, dr_error *err) {
    return dr_yaml_parse_snippet(text, dr_arena_printf(arena, "preset %s", preset->name), arena, out, err);
}

dr_status dr_preset_layer(const dr_preset *preset, const dr_value *user, const char *folder, dr_arena *arena,
                          dr_value **out, dr_error *err) {
    const dr_value *user_datasets = dr_value_get(user, "datasets");
    dr_value *settings;
    DR_TRY(parse(preset, preset->settings, arena, out, err));
    DR_TRY(parse(preset, preset->dataset_settings, arena, &settings, err));
    dr_value *datasets = dr_value_add(arena, *out, "datasets", DR_VALUE_MAP);
    if (!datasets) return dr_fail_nomem(err);
    if (!user_datasets || dr_value_get(user_datasets, preset->dataset)) {
        dr_value *own = dr_value_copy(arena, datasets, preset->dataset, settings);
        dr_value *path = own ? dr_value_add(arena, own, "path", DR_VALUE_SCALAR) : NULL;
        if (path) path->text = preset->dataset_path;
    }
    DR_EACH(dataset, user_datasets) {
        bool covers = false;
        if (dataset->key && !dr_streq(dataset->key, preset->dataset))
            DR_TRY(covers_dataset(preset, dataset, folder, &covers, err));
        if (covers) dr_value_copy(arena, datasets, dataset->key, settings);
    }
    return dr_arena_status(arena, err);
}

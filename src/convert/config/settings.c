/* Reads and checks the keys of a merged config, and writes them for detrec.json. */
#include "convert/config/settings.h"

#include "convert/formats.h"
#include "frame/option_keys.h"
#include "record/stream.h"

/* In the order of the enums, with the default first. */
static const char *const layouts[] = {"encoded", "tensors", NULL};
static const char *const error_rules[] = {"fail", "skip", NULL};
static const char *const compressions[] = {"none", "gzip", NULL};
static const char *const image_formats[] = {"same", "jpeg", "png", NULL};
static const char *const id_rules[] = {"contiguous", "source", NULL};
static const char *const image_checks[] = {"structure", "decode", NULL};
static const char *const exif_rules[] = {"apply", "ignore", NULL};
static const char *const mismatch_rules[] = {"fail", "scale", "keep", NULL};
static const char *const difficult_rules[] = {"keep", "drop", NULL};
static const char *const truths[] = {"true", "false", NULL};

/* What the encoders' types can hold. */
enum { MOST_PIXELS = 1 << 30 };

const char *dr_layout_name(dr_layout layout) { return layouts[layout]; }

typedef struct {
    const dr_config *config;
    dr_arena *arena;
    dr_settings *settings;
    dr_frame_options frame; /* What each dataset starts from. */
    const dr_value *targets;
    bool frames_unclaimed;
    dr_error *err;
} reader;

static const char *resolve_path(reader *r, const char *path) {
    const char *home = getenv("HOME");
    if (!path) return NULL;
    if (dr_is_url(path)) return dr_hide_secrets(path);
    if (home && path[0] == '~' && path[1] == '/') return dr_arena_printf(r->arena, "%s%s", home, path + 1);
    return dr_arena_strdup(r->arena, dr_path_join(r->config->folder, path).text);
}

static dr_status read_split(reader *r, const dr_value *map, dr_split_settings *split) {
    dr_keys keys = {.map = map, .err = r->err};
    split->name = map->key;
    const dr_value *from = dr_value_get(map, "from");
    if (from && from->kind == DR_VALUE_LIST) {
        split->is_pooled = true;
        dr_key_names(&keys, "from", r->arena, &split->from, &split->from_count);
    } else {
        split->from = dr_arena_alloc(r->arena, 1, sizeof *split->from);
        split->from_count = from != NULL;
        if (!split->from) return dr_fail_nomem(r->err);
        dr_key_text(&keys, "from", split->from);
    }
    dr_key_text(&keys, "frames", &split->frames);
    dr_key_text(&keys, "list", &split->list);
    dr_key_text(&keys, "images", &split->images.written);
    DR_TRY(dr_keys_finish(&keys));
    split->images.from_config = resolve_path(r, split->images.written);
    split->list = resolve_path(r, split->list);
    if (split->frames && !dr_slice_parse(split->frames, &split->slice))
        return dr_value_fail(dr_value_get(map, "frames"), r->err, DR_ERR_DATA,
                             "expected a slice such as \":-500\", \"80%%:\" or \"::10\", found '%s'", split->frames);
    return DR_OK;
}

static dr_status read_splits(reader *r, const dr_value *map, dr_dataset_settings *dataset) {
    DR_TRY(dr_value_expect(map, DR_VALUE_MAP, r->err));
    dataset->splits = dr_arena_alloc(r->arena, map->count, sizeof *dataset->splits);
    if (!dataset->splits) return dr_fail_nomem(r->err);
    DR_EACH(split, map) {
        if (split->kind != DR_VALUE_NULL) DR_TRY(read_split(r, split, &dataset->splits[dataset->split_count++]));
    }
    return DR_OK;
}

static dr_status read_rename(reader *r, const dr_value *map, dr_dataset_settings *dataset) {
    DR_TRY(dr_value_expect(map, DR_VALUE_MAP, r->err));
    dataset->rename_from = dr_arena_alloc(r->arena, map->count, sizeof(const char *));
    dataset->rename_to = dr_arena_alloc(r->arena, map->count, sizeof(const char *));
    if (!dataset->rename_from || !dataset->rename_to) return dr_fail_nomem(r->err);
    DR_EACH(pair, map) {
        if (pair->kind == DR_VALUE_NULL) continue;
        dataset->rename_from[dataset->rename_count] = pair->key;
        DR_TRY(dr_value_text(pair, &dataset->rename_to[dataset->rename_count++], r->err));
    }
    return DR_OK;
}

static dr_status finish_dataset(reader *r, const dr_value *map, dr_dataset_settings *dataset) {
    dr_frame_options *frame = &dataset->frame;
    if (!dataset->path && !r->frames_unclaimed) return dr_value_fail(map, r->err, DR_ERR_DATA, "`path` is missing");
    if (!dataset->path) r->frames_unclaimed = false;
    if (r->settings->layout == DR_LAYOUT_TENSORS && !frame->size[0])
        memcpy(frame->size, frame->tiling.size, sizeof frame->size);
    if (r->settings->layout == DR_LAYOUT_TENSORS && !frame->size[0])
        return dr_value_fail(map, r->err, DR_ERR_DATA, "the tensors layout needs a size, such as `size: [416, 416]`");
    if (frame->size[0] * frame->size[1] > r->settings->limits.image_pixels)
        return dr_value_fail(map, r->err, DR_ERR_DATA,
                             "the size is over the limit of %" PRId64 " pixels (limits.image_pixels)",
                             r->settings->limits.image_pixels);
    return dr_frame_options_read_targets(r->targets, frame, r->err);
}

static dr_status read_dataset(reader *r, const char *name, const dr_value *map) {
    dr_dataset_settings *dataset = &r->settings->datasets[r->settings->dataset_count++];
    *dataset = (dr_dataset_settings){.name = name, .frame = r->frame, .origin = -1, .split_seed = DR_NO_SEED};
    dr_keys keys = {.map = map, .err = r->err};
    dr_key_text(&keys, "path", &dataset->path);
    int format = dr_key_choice(&keys, "format", dr_source_format_names());
    dr_key_text(&keys, "images", &dataset->images.written);
    dr_key_names(&keys, "use", r->arena, &dataset->use, &dataset->use_count);
    const dr_value *rename = dr_key(&keys, "rename"), *splits = dr_key(&keys, "splits");
    dr_key_ints(&keys, "size", 2, 1, DR_MAX_SIDE, dataset->frame.size);
    dr_key_ints(&keys, "crop", 4, 0, INT32_MAX, dataset->frame.crop);
    dataset->ignore_exif = dr_key_choice(&keys, "exif", exif_rules);
    dataset->size_mismatch = dr_key_choice(&keys, "size_mismatch", mismatch_rules);
    dataset->frame.drop_difficult = dr_key_choice(&keys, "difficult", difficult_rules);
    dr_key_int(&keys, "origin", 0, 1, &dataset->origin);
    dr_key_int(&keys, "split_seed", 0, INT64_MAX, &dataset->split_seed);
    DR_TRY(dr_keys_finish(&keys));
    dataset->path = resolve_path(r, dataset->path);
    dataset->images.from_config = resolve_path(r, dataset->images.written);
    if (dr_value_get(map, "format")) dataset->format = dr_source_format_names()[format];
    if (rename) DR_TRY(read_rename(r, rename, dataset));
    if (splits) DR_TRY(read_splits(r, splits, dataset));
    return finish_dataset(r, map, dataset);
}

static dr_status read_datasets(reader *r, const dr_value *top, const dr_value *map) {
    if (map) DR_TRY(dr_value_expect(map, DR_VALUE_MAP, r->err));
    r->settings->datasets = dr_arena_alloc(r->arena, (map ? map->count : 0) + 1, sizeof(dr_dataset_settings));
    if (!r->settings->datasets) return dr_fail_nomem(r->err);
    DR_EACH(dataset, map) {
        if (dataset->kind != DR_VALUE_NULL) DR_TRY(read_dataset(r, dataset->key, dataset));
    }
    if (r->frames_unclaimed) DR_TRY(read_dataset(r, "frames", &(dr_value){.kind = DR_VALUE_MAP, .file = top->file}));
    if (r->settings->dataset_count > 0) return DR_OK;
    return dr_value_fail(top, r->err, DR_ERR_DATA,
                         "there is no dataset; add one as `datasets: {NAME: {path: FOLDER}}`");
}

static dr_status check_layout(const reader *r, const dr_value *top) {
    const dr_settings *s = r->settings;
    const char *refused = NULL;
    if (s->layout == DR_LAYOUT_ENCODED) {
        if (r->targets) refused = "targets";
        if (r->frame.bgr) refused = "channels";
    } else {
        if (!dr_shape_schema_is_empty(&s->keep)) refused = "keep";
        if (s->source_ids) refused = "ids";
        if (s->image_format != DR_IMAGE_SAME) refused = "image_format";
    }
    if (!refused) return DR_OK;
    return dr_value_fail(dr_value_get(top, refused), r->err, DR_ERR_DATA,
                         "the %s layout cannot honour this; set it to null, or set `layout: %s`", layouts[s->layout],
                         layouts[!s->layout]);
}

static dr_status read_top(reader *r, const dr_value *top) {
    dr_settings *s = r->settings;
    *s = (dr_settings){.jpeg_quality = 95, .limits = DR_DEFAULT_LIMITS, .shuffle_seed = DR_NO_SEED};
    dr_keys keys = {.map = top, .err = r->err};
    dr_key_int(&keys, "version", 1, DR_CONFIG_VERSION, &(int64_t){0});
    dr_key_text(&keys, "output", &s->output);
    s->layout = dr_key_choice(&keys, "layout", layouts);
    dr_key_ints(&keys, "size", 2, 1, DR_MAX_SIDE, r->frame.size);
    r->frame.fit = dr_key_choice(&keys, "fit", dr_fit_names);
    dr_frame_options_read(&keys, &r->frame);
    dr_key_names(&keys, "classes", r->arena, &s->classes, &s->class_count);
    s->skip_bad_frames = dr_key_choice(&keys, "on_error", error_rules);
    dr_key_int(&keys, "shard_size", 1, INT32_MAX, &s->shard_size);
    s->compression = DR_COMPRESSION_NONE + dr_key_choice(&keys, "compression", compressions);
    s->image_format = dr_key_choice(&keys, "image_format", image_formats);
    dr_key_int(&keys, "jpeg_quality", 1, 100, &s->jpeg_quality);
    s->source_ids = dr_key_choice(&keys, "ids", id_rules);
    s->decode_all = dr_key_choice(&keys, "check_images", image_checks);
    dr_key_int(&keys, "shuffle_seed", 0, INT64_MAX, &s->shuffle_seed);
    s->spares_mask_pngs = dr_key_choice(&keys, "mask_pngs", truths);
    const dr_value *keep = dr_key(&keys, "keep");
    r->targets = dr_key_unless_none(&keys, "targets");
    const dr_value *limits = dr_key(&keys, "limits"), *datasets = dr_key(&keys, "datasets");
    DR_TRY(dr_keys_finish(&keys));

    s->output = r->config->output ? r->config->output : resolve_path(r, s->output);
    if (!s->output) return dr_value_fail(top, r->err, DR_ERR_DATA, "`output` is missing; set it, or give -o");
    r->frame.drop_crowds = s->layout == DR_LAYOUT_TENSORS;
    r->frame.stores_edges = s->layout == DR_LAYOUT_ENCODED;
    if (s->layout == DR_LAYOUT_TENSORS && !r->frame.max_boxes) r->frame.max_boxes = DR_USUAL_MAX_BOXES;
    DR_TRY(dr_shape_schema_want_all(&s->keep, keep, r->err));
    DR_TRY(check_layout(r, top));
    DR_TRY(dr_limits_read(limits, MOST_PIXELS, &s->limits, r->err));
    return read_datasets(r, top, datasets);
}

dr_status dr_settings_read(const dr_config *config, bool frames_supplied, dr_arena *arena, dr_settings *out,
                           dr_error *err) {
    dr_value *top;
    reader r = {.config = config, .arena = arena, .settings = out, .frames_unclaimed = frames_supplied, .err = err};
    DR_TRY(dr_config_merge(config, arena, &top, err));
    DR_TRY(dr_as_bad_argument(read_top(&r, top), err));
    out->file = top->file;
    return dr_arena_status(arena, err);
}

void dr_settings_write_shaping(const dr_settings *settings, const dr_dataset_settings *dataset, dr_json *json) {
    dr_json_text(json, "layout", layouts[settings->layout]);
    dr_frame_options_write(&dataset->frame, json);
    dr_json_text(json, "compression", dr_compression_name(settings->compression));
    if (settings->layout == DR_LAYOUT_ENCODED) {
        dr_json_text(json, "image_format", image_formats[settings->image_format]);
        dr_json_int(json, "jpeg_quality", settings->jpeg_quality);
        dr_json_text(json, "ids", id_rules[settings->source_ids]);
        dr_json_text(json, "check_images", image_checks[settings->decode_all]);
    }
    dr_json_texts(json, "use", dataset->use, dataset->use_count);
    dr_json_map(json, "rename");
    for (size_t i = 0; i < dataset->rename_count; i++)
        dr_json_text(json, dataset->rename_from[i], dataset->rename_to[i]);
    dr_json_close(json);
    dr_json_text(json, "exif", exif_rules[dataset->ignore_exif]);
    dr_json_text(json, "size_mismatch", mismatch_rules[dataset->size_mismatch]);
    dr_json_text(json, "difficult", difficult_rules[dataset->frame.drop_difficult]);
    const dr_limits *limits = &settings->limits;
    dr_json_ints(json, "limits", (const int64_t[]){limits->record_bytes, limits->image_pixels}, 2);
    const char *kept[DR_MOST_SCHEMA_NAMES];
    size_t kept_count = dr_shape_schema_names(&settings->keep, kept);
    if (kept_count) dr_json_texts(json, "keep", kept, kept_count);
    if (!settings->keep.has[DR_MASKS]) return;
    dr_json_bool(json, "mask_pngs", !settings->spares_mask_pngs);
    dr_json_int(json, "mask_pixels", limits->mask_pixels);
}

static void write_optional(dr_json *json, const char *key, int64_t value, int64_t when_absent) {
    if (value != when_absent) dr_json_int(json, key, value);
}

void dr_settings_write_sharding(const dr_settings *settings, const dr_dataset_settings *dataset,
                                const dr_split_settings *split, dr_json *json) {
    write_optional(json, "origin", dataset->origin, -1);
    write_optional(json, "shard_size", settings->shard_size, 0);
    write_optional(json, "shuffle_seed", settings->shuffle_seed, DR_NO_SEED);
    write_optional(json, "split_seed", dataset->split_seed, DR_NO_SEED);
    if (split->frames) dr_json_text(json, "frames", split->frames);
}

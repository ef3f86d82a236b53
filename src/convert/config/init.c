/* Looks at a dataset and writes a config for it. */
#include "base/threads.h"
#include "base/utf8.h"
#include "base/words.h"
#include "convert/config/preset.h"
#include "convert/config/settings.h"
#include "convert/formats.h"
#include "io/output.h"

typedef struct {
    dr_source *source;
    const char **classes; /* As a build without `classes` would list them. */
    size_t class_count;
    size_t most_boxes, bad_frames;
} dataset_summary;

static dr_status summarize(dataset_summary *summary, dr_error *err) {
    dr_source *source = summary->source;
    /* They come last, and a new config has no use for them. */
    while (source->splits.items[source->splits.count - 1].is_alias) source->splits.count--;
    for (dr_source_split *split = source->splits.items; split < source->splits.items + source->splits.count; split++) {
        DR_TRY(dr_source_load(source, split, err));
        for (size_t i = 0; i < split->frames.count; i++) {
            const dr_source_frame *frame = &split->frames.items[i];
            size_t objects = 0;
            for (size_t k = 0; k < frame->box_count; k++) objects += !(frame->boxes[k].flags & DR_BOX_REGION);
            summary->most_boxes = DR_MAX(summary->most_boxes, objects);
            summary->bad_frames += frame->fault != NULL;
        }
    }
    DR_TRY(dr_source_finish(source, true, err));
    const uint32_t *order = dr_source_class_order(source);
    summary->classes = dr_arena_alloc(&source->arena, source->classes.list.count, sizeof *summary->classes);
    if (!order || !summary->classes) return dr_fail_nomem(err);
    for (size_t i = 0; i < source->classes.list.count; i++)
        if (!source->class_details.items[order[i]].region)
            summary->classes[summary->class_count++] = source->classes.list.items[order[i]];
    return DR_OK;
}

static void write_classes(const dataset_summary *summary, const char *start, const char *line_start, dr_buf *out) {
    enum { WIDTH = 100 };
    size_t line = out->size;
    dr_buf_printf(out, "%s[", start);
    for (size_t i = 0; i < summary->class_count; i++) {
        if (i > 0) dr_buf_puts(out, out->size - line > WIDTH ? ",\n" : ", ");
        if (i > 0 && out->size - line > WIDTH + 2) {
            line = out->size;
            dr_buf_puts(out, line_start);
        }
        dr_yaml_write_text(summary->classes[i], out);
    }
    dr_buf_puts(out, "]\n");
}

typedef struct {
    const char *setting, *meaning;
} hint;

/* Settings that the user may want, as comments with their defaults. One that the preset sets is left out. */
static void write_hints(const hint *hints, size_t count, const char *indent, const char *preset, dr_buf *out) {
    for (size_t i = 0; i < count; i++) {
        dr_path key = dr_path_format("\n%.*s", (int)strcspn(hints[i].setting, " "), hints[i].setting);
        if (!strstr(preset, key.text) && !dr_starts_with(preset, key.text + 1))
            dr_buf_printf(out, "%s# %-31s # %s\n", indent, hints[i].setting, hints[i].meaning);
    }
}

static void write_dataset(const dataset_summary *summary, const char *path, const char *preset, dr_buf *out) {
    static const hint hints[] = {{"use: [a, b]", "take only these classes"},
                                 {"rename: {a: b}", "before `classes` is applied"},
                                 {"crop: [0, 0, 0, 0]", "pixels removed first: top, left, bottom, right"},
                                 {"split_seed: 0", "shuffle the frames before slices are taken"}};
    const dr_source *source = summary->source;
    dr_buf_printf(out, "\ndatasets:\n  %s:\n    path: ", source->format->name);
    dr_yaml_write_text(path, out);
    dr_buf_printf(out, "\n    format: %s\n", source->format->name);
    write_hints(hints, DR_COUNT(hints), "    ", preset, out);
    for (const char *line = preset; *line; line = strchr(line, '\n') + 1)
        dr_buf_printf(out, "    %.*s\n", (int)strcspn(line, "\n"), line);
    dr_buf_puts(
        out, "    # The source's own splits are the default. To cut one up: train: {from: NAME, frames: \":90%\"}\n");
    if (!preset[0]) dr_buf_puts(out, "    # splits:\n");
    for (const dr_source_split *split = source->splits.items; split < source->splits.items + source->splits.count;
         split++) {
        dr_buf_puts(out, "    #   ");
        dr_yaml_write_text(split->name, out);
        dr_buf_puts(out, ": {from: ");
        dr_yaml_write_text(split->name, out);
        dr_buf_printf(out, "}  # %zu frames%s\n", split->frames.count, split->labelled ? "" : " without labels");
    }
}

static void write_config(const dataset_summary *summary, const char *path, const dr_preset *preset, dr_buf *out) {
    static const hint hints[] = {
        {"layout: encoded", "the Object Detection API's keys; or tensors, which needs a size"},
        {"keep: [masks, keypoints]", "or oriented, and attributes by name; without it, only boxes are stored"},
        {"size: [416, 416]", "without it, images keep their size"},
        {"fit: letterbox", "or crop, stretch"},
        {"max_boxes: 100", "rows of `bboxes` in the tensors layout"},
        {"targets: {strides: [8, 16, 32]}", "YOLO target maps, in the tensors layout"},
        {"overflow: largest", "for frames with more than max_boxes; or skip, fail"},
        {"empty_frames: keep", "or skip"},
        {"on_error: fail", "or skip, which notes and counts each bad frame"},
        {"shard_size: 1000", "frames; without it, shards have about 256 MB"},
        {"shuffle_seed: 0", "shuffle the frames before they are cut into shards"},
        {"compression: none", "or gzip"},
    };
    dr_buf_puts(out, "# For `detrec build`. Paths start at this file, and pairs are (height, width).\n");
    dr_buf_printf(out, "version: %d\n", DR_CONFIG_VERSION);
    dr_buf_puts(out, preset ? preset->settings : "output: out\n");
    write_hints(hints, DR_COUNT(hints), "", preset ? preset->settings : "", out);
    dr_buf_printf(out, "# The most boxes in one frame: %zu.\n", summary->most_boxes);
    if (summary->class_count)
        write_classes(summary, preset ? "# The data's classes: " : "classes: ", preset ? "#   " : "  ", out);
    write_dataset(summary, path,
                  preset && dr_preset_covers(preset, summary->source->format->name) ? preset->dataset_settings : "",
                  out);
}

static void report_as_json(const dataset_summary *summary, const char *config_path, dr_buf *out) {
    dr_json json = {.out = out};
    dr_json_map_block(&json, NULL);
    dr_json_text(&json, "config", config_path);
    dr_json_text(&json, "format", summary->source->format->name);
    dr_json_map(&json, "splits");
    for (size_t i = 0; i < summary->source->splits.count; i++)
        dr_json_count(&json, summary->source->splits.items[i].name, summary->source->splits.items[i].frames.count);
    dr_json_close(&json);
    dr_json_texts(&json, "classes", summary->classes, summary->class_count);
    dr_json_count(&json, "most_boxes", summary->most_boxes);
    dr_json_count(&json, "bad_frames", summary->bad_frames);
    dr_json_texts(&json, "warnings", summary->source->warnings.items, summary->source->warnings.count);
    dr_json_close(&json);
}

static void report_as_text(const dataset_summary *summary, const char *config_path, dr_buf *out) {
    dr_buf_printable(out, dr_bytes_of(config_path));
    dr_buf_printf(out, ": written for a %s dataset\n", summary->source->format->name);
    for (size_t i = 0; i < summary->source->splits.count; i++) {
        const dr_source_split *split = &summary->source->splits.items[i];
        dr_buf_puts(out, "  split    ");
        dr_yaml_write_text(split->name, out);
        dr_buf_printf(out, ", %zu frames%s\n", split->frames.count, split->labelled ? "" : " without labels");
    }
    write_classes(summary, "  classes  ", "            ", out);
    if (summary->bad_frames)
        dr_buf_printf(out, "  bad      %zu frames; `detrec build --dry-run` names the first\n", summary->bad_frames);
    for (size_t i = 0; i < summary->source->warnings.count; i++) {
        dr_buf_puts(out, "  warning  ");
        dr_buf_printable(out, dr_bytes_of(summary->source->warnings.items[i]));
        dr_buf_puts(out, "\n");
    }
}

dr_status dr_init(const char *dataset_path, const char *config_path, const dr_init_options *options, dr_style style,
                  char **report, dr_error *err) {
    dr_init_options own;
    const dr_preset *preset = NULL;
    *report = NULL;
    DR_TRY(dr_copy_options(&own, sizeof own, options, err));
    if (own.preset) DR_TRY(dr_preset_find(own.preset, &preset, err));
    if (dr_path_exists(config_path))
        return dr_fail(err, DR_ERR_CONFLICT, "%s exists already; remove it, or choose another name with -o",
                       config_path);
    dataset_summary summary = {0};
    dr_source_options source_options = {.limits = DR_DEFAULT_LIMITS, .origin = -1, .threads = dr_default_threads()};
    DR_TRY(dr_source_open(dataset_path, own.format, &source_options, &summary.source, err));
    dr_buf text = {0};
    dr_path folder = dr_path_parent(config_path);
    dr_status st = summarize(&summary, err);
    if (st == DR_OK) st = dr_folder_make(folder.text, err);
    if (st == DR_OK) {
        bool as_given = dataset_path[0] == '/' || dr_streq(folder.text, ".");
        write_config(&summary, as_given ? dataset_path : dr_path_from(folder.text, dataset_path).text, preset, &text);
        st = dr_file_save(config_path, &text, err);
    }
    if (st == DR_OK) {
        dr_buf_clear(&text);
        if (style == DR_STYLE_JSON)
            report_as_json(&summary, config_path, &text);
        else
            report_as_text(&summary, config_path, &text);
        st = dr_buf_take_text(&text, report, err);
    }
    dr_buf_free(&text);
    dr_source_free(summary.source);
    return st;
}

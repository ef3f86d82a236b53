/* For every format: the limits hold, read = written + dropped, and the records hold just the boxes that were written.
 * That holds in a survey of the shapes too, and whatever shapes a build keeps can be verified and loaded. */
#include "support.h"

#include <math.h>
#include <xxhash.h>

#include "base/utf8.h"
#include "convert/formats.h"
#include "frame/counts.h"
#include "image/codec.h"
#include "io/file.h"
#include "source/source.h"
#include "store/encoded_layout.h"
#include "store/manifest.h"
#include "text/json_read.h"

static const dr_limits limits = {.record_bytes = 1 << 16,
                                 .image_pixels = 1 << 14,
                                 .mask_pixels = 1 << 20,
                                 .boxes = 6,
                                 .line_bytes = 2000,
                                 .depth = 12};
#define SETTINGS                                                                                                       \
    "{on_error: skip, limits: {record_bytes: 65536, image_pixels: 16384, boxes: 6, line_bytes: 2000, depth: 12}}"

void fuzz_write_images(const char *const *names) {
    static uint8_t pixels[8 * 12 * 3 + DR_BUF_SLACK];
    if (dr_path_exists(fuzz_path(names[0]).text)) return;
    dr_buf file = {0};
    CHECK(fuzz_ok(dr_png_codec.encode((dr_image){pixels, 8, 12, 12 * 3}, 0, &file, &fuzz_error)));
    for (; *names; names++) fuzz_write(*names, dr_buf_bytes(&file));
    dr_buf_free(&file);
}

/* Gives the number of label rows. */
static uint64_t check_split(const dr_source *source, const dr_source_split *split) {
    uint64_t rows = 0;
    for (size_t i = 0; i < split->frames.count; i++) {
        const dr_source_frame *frame = &split->frames.items[i];
        CHECK(frame->box_count <= limits.boxes && (frame->fault || !frame->surplus));
        rows += frame->box_count + frame->surplus;
        if (frame->fault) fuzz_ok(dr_source_fail(source, frame->fault, &fuzz_error));
        for (size_t k = 0; !frame->fault && k < frame->box_count; k++) {
            const dr_box *box = &frame->boxes[k];
            CHECK(box->source_class < source->classes.list.count);
            CHECK(dr_utf8_valid(dr_bytes_of(source->classes.list.items[box->source_class])));
            CHECK(!isnan(box->top) && !isnan(box->left) && !isnan(box->bottom) && !isnan(box->right));
        }
    }
    return rows;
}

static uint64_t sum_of(const dr_tally *tally) {
    uint64_t sum = 0;
    for (size_t i = 0; i < tally->amounts.count; i++) sum += tally->amounts.items[i];
    return sum;
}

static void count_stored(const char *path, size_t class_count, uint64_t *frames, uint64_t *boxes) {
    dr_reader *reader;
    dr_example *example;
    CHECK(fuzz_ok(dr_reader_open(path, NULL, &reader, &fuzz_error)));
    CHECK(fuzz_ok(dr_example_new(&example, &fuzz_error)));
    for (dr_bytes payload; fuzz_ok(dr_reader_next(reader, &payload, &fuzz_error)); ++*frames) {
        dr_frame_record record = {0};
        CHECK(fuzz_ok(dr_example_parse(example, payload, &fuzz_error)));
        CHECK(fuzz_ok(dr_encoded_read(&dr_object_detection_keys, example, 0, &limits, &record, &fuzz_error)));
        for (size_t i = 0; i < record.boxes.count; i++, ++*boxes) {
            const dr_box *box = &record.boxes.items[i];
            CHECK(0 <= box->top && box->top < box->bottom && box->bottom <= 1);
            CHECK(0 <= box->left && box->left < box->right && box->right <= 1);
            CHECK(record.classes.items[i].label >= 1 && (size_t)record.classes.items[i].label <= class_count);
        }
        dr_frame_record_free(&record);
    }
    dr_example_free(example);
    dr_reader_free(reader);
}

/* Gives the number of boxes that were read. */
static uint64_t check_folder(const char *folder, dr_arena *arena) {
    dr_manifest manifest;
    dr_counts counts = {0};
    uint64_t frames = 0, boxes = 0;
    CHECK(fuzz_ok(dr_manifest_load(folder, arena, &manifest, &fuzz_error)));
    CHECK(fuzz_ok(dr_counts_read(dr_value_get(manifest.document, "counts"), &counts, &fuzz_error)));
    for (size_t i = 0; i < manifest.shard_count; i++)
        count_stored(dr_path_join(folder, manifest.shards[i].name).text, manifest.class_count, &frames, &boxes);
    const uint64_t *totals = counts.totals, read = totals[DR_BOXES_READ];
    CHECK(frames == totals[DR_FRAMES_WRITTEN] && boxes == totals[DR_BOXES_WRITTEN]);
    CHECK(totals[DR_FRAMES_READ] == frames + sum_of(&counts.groups[DR_FRAMES_DROPPED]));
    CHECK(read == boxes + sum_of(&counts.groups[DR_DROPPED]));
    dr_counts_free(&counts);
    return read;
}

static void check_build(const char *format, uint64_t rows) {
    dr_config *config;
    dr_build_options options = {sizeof options, .threads = 1};
    char *text = NULL;
    CHECK(fuzz_ok(dr_config_new(&config, &fuzz_error)) && fuzz_ok(dr_config_parse(config, SETTINGS, &fuzz_error)));
    CHECK(fuzz_ok(dr_config_add_dataset(config, fuzz_path("data").text, format, &fuzz_error)));
    CHECK(fuzz_ok(dr_config_set_output(config, fuzz_path("out").text, &fuzz_error)));
    dr_status st = dr_build(config, &options, DR_STYLE_JSON, &text, &fuzz_error);
    CHECK(st != DR_ERR_CONFLICT); /* That would mean that it cannot read back what it wrote. */
    if (fuzz_ok(st)) {
        dr_arena arena = {0};
        dr_value *report;
        CHECK(fuzz_ok(dr_json_parse(dr_bytes_of(text), "report", &arena, &report, &fuzz_error)));
        const dr_value *folders = dr_value_get(report, "folders");
        DR_EACH(folder, folders) { rows -= check_folder(dr_value_text_of(folder, "path"), &arena); }
        CHECK(rows == 0);
        dr_arena_free(&arena);
    }
    dr_free(text);
    dr_config_free(config);
    fuzz_remove("out");
}

static void load_shapes(const char *folder, const char *fields, uint64_t seed) {
    static const char *const geometries[] = {
        "\"augment\": {\"recipe\": \"yolo\", \"degrees\": 90, \"perspective\": 0.01, \"copy_paste\": 1}",
        "\"augment\": {\"mosaic\": 1, \"scale\": [0.5, 4]}", "\"rect\": true"};
    dr_buf settings = {0};
    dr_dataset *dataset;
    dr_element *batch;
    dr_buf_printf(&settings, "{\"size\": [24, 32], \"boxes\": \"xyxy\", \"fields\": %s, %s}", fields,
                  geometries[seed % DR_COUNT(geometries)]);
    dr_load_options options = {sizeof options, .batch_size = 2, .threads = 1, .seed = seed,
                               .frames = dr_buf_text(&settings)};
    /* A geometry may need outlines or a flip_idx, and an attribute may have the name of another array. */
    dr_status st = dr_load_open(&folder, 1, &options, &dataset, &fuzz_error);
    CHECK(fuzz_ok(st) || st == DR_ERR_ARGUMENT);
    if (st == DR_OK) {
        CHECK(fuzz_ok(dr_load_get(dataset, 0, &batch, &fuzz_error)));
        fuzz_hash(batch, 0);
        dr_element_free(batch);
        dr_dataset_free(dataset);
    }
    dr_buf_free(&settings);
}

static void check_shapes_of(const char *folder, const dr_shape_schema *found, uint64_t seed) {
    const char *names[DR_MOST_SCHEMA_NAMES + 2];
    size_t count = dr_shape_schema_names(found, names);
    if (found->has[DR_MASKS]) names[count++] = "instance_map";
    if (found->has[DR_ORIENTED]) names[count++] = "rotated_boxes";
    dr_buf fields = {0};
    dr_json_texts(&(dr_json){.out = &fields}, NULL, names, count);
    load_shapes(folder, dr_buf_text(&fields), seed);
    dr_buf_free(&fields);
    char *report;
    dr_records_options options = {sizeof options, .threads = 1};
    CHECK(fuzz_ok(dr_records_verify(folder, &options, DR_STYLE_JSON, &report, NULL, &fuzz_error)));
    CHECK(!strstr(report, "\"kind\": \"box\"") && !strstr(report, "\"kind\": \"schema\""));
    dr_free(report);
}

static void build_shapes(const char *format, const dr_shape_schema *found, uint64_t seed) {
    const char *names[DR_MOST_SCHEMA_NAMES];
    size_t count = dr_shape_schema_names(found, names);
    dr_config *config;
    dr_buf keep = {0};
    dr_arena arena = {0};
    char *text = NULL;
    dr_buf_puts(&keep, "keep=");
    dr_json_texts(&(dr_json){.out = &keep}, NULL, names, count);
    CHECK(fuzz_ok(dr_config_new(&config, &fuzz_error)) && fuzz_ok(dr_config_parse(config, SETTINGS, &fuzz_error)));
    CHECK(fuzz_ok(dr_config_add_dataset(config, fuzz_path("data").text, format, &fuzz_error)));
    CHECK(fuzz_ok(dr_config_set_output(config, fuzz_path("out").text, &fuzz_error)));
    if (seed % 2) CHECK(fuzz_ok(dr_config_parse(config, "{size: [9, 7], fit: crop}", &fuzz_error)));
    dr_build_options options = {sizeof options, .threads = 1};
    if (fuzz_ok(dr_config_set(config, dr_buf_text(&keep), &fuzz_error)) &&
        fuzz_ok(dr_build(config, &options, DR_STYLE_JSON, &text, &fuzz_error))) {
        dr_value *report;
        CHECK(fuzz_ok(dr_json_parse(dr_bytes_of(text), "report", &arena, &report, &fuzz_error)));
        DR_EACH(folder, dr_value_get(report, "folders")) {
            check_folder(dr_value_text_of(folder, "path"), &arena);
            if (!dr_streq(dr_value_text_of(dr_value_get(folder, "counts"), "frames_written"), "0"))
                check_shapes_of(dr_value_text_of(folder, "path"), found, seed / 2);
        }
    }
    dr_arena_free(&arena);
    dr_buf_free(&keep);
    dr_free(text);
    dr_config_free(config);
    fuzz_remove("out");
}

void fuzz_source(const char *format, dr_bytes input) {
    /* A build takes as long as many reads of labels. */
    uint64_t hash = XXH3_64bits(input.data, input.size), rows = 0;
    bool builds = hash % 16 == 0, names_format = hash % 8 != 2;
    dr_source_options options = {limits, .origin = -1, .threads = 1, .counts_surplus = hash % 8 < 5};
    static const dr_shape_schema survey = {.has = {true, true, true}, .is_survey = true};
    if (hash / 16 % 2) options.keep = &survey;
    dr_source *source;
    fuzz_confine(true);
    if (fuzz_ok(dr_source_open(fuzz_path("data").text, names_format ? format : NULL, &options, &source, &fuzz_error)) &&
        fuzz_ok(dr_source_load_labelled(source, &fuzz_error))) {
        for (size_t i = 0; i < source->splits.count; i++) rows += check_split(source, &source->splits.items[i]);
        if (builds && rows > 0) check_build(format, rows);
        if (hash % 8 == 1 && !dr_shape_schema_is_empty(&source->shapes))
            build_shapes(format, &source->shapes, hash >> 8);
    }
    dr_source_free(source);
    fuzz_confine(false);
}

/* `show` with `augment`: loads one batch as training would, and draws that. */
#include "inspect/draw/batch_sheet.h"
#include "inspect/draw/grid.h"
#include "load/load.h"
#include "text/json_read.h"

enum { USUAL_SIDE = 640 };

/* The shapes that all parts store. Key points that a flip could not take are left out. */
static void write_fields(const dr_frameset *set, dr_json *json) {
    dr_json_list(json, "fields");
    for (size_t field = 0; field < DR_SHAPE_FIELD_COUNT; field++) {
        bool all_have = true;
        for (size_t i = 0; i < set->parts.count; i++) {
            const dr_shape_schema *shapes = &set->parts.items[i]->shapes;
            all_have &= shapes->has[field] && (field != DR_KEYPOINTS || shapes->flip_idx);
        }
        if (all_have) dr_json_text(json, NULL, dr_shape_field_names[field]);
    }
    dr_json_close(json);
}

static void write_settings(const dr_collection *c, const dr_show_options *options, bool with_shapes, dr_buf *out) {
    const dr_records_options *reading = &c->watch.options;
    dr_json json = {.out = out};
    const uint64_t *size = options->size[0] ? options->size : (uint64_t[]){USUAL_SIDE, USUAL_SIDE};
    dr_json_map(&json, NULL);
    dr_json_text(&json, "boxes", "xyxy");
    if (with_shapes) write_fields(c->set, &json);
    dr_json_text(&json, "channels", "rgb");
    dr_json_bool(&json, "targets", false);
    dr_json_ints(&json, "size", (int64_t[]){(int64_t)size[0], (int64_t)size[1]}, 2);
    if (reading->label_map) dr_json_text(&json, "label_map", reading->label_map);
    if (reading->ignore_exif) dr_json_text(&json, "exif", "ignore");
    dr_json_map(&json, "limits");
    dr_json_count(&json, "image_pixels", reading->max_image_pixels);
    dr_json_close(&json);
    if (options->augment[0] == '{')
        dr_json_raw(&json, "augment", dr_bytes_of(options->augment));
    else
        dr_json_text(&json, "augment", options->augment);
    dr_json_close(&json);
}

static dr_status open_load(dr_collection *c, const dr_show_options *options, bool with_shapes, dr_dataset **out,
                           dr_error *err) {
    const dr_records_options *reading = &c->watch.options;
    const char **paths = dr_arena_alloc(&c->arena, reading->more_path_count + 1, sizeof *paths);
    if (!paths) return dr_fail_nomem(err);
    for (size_t i = 0; i <= reading->more_path_count; i++) paths[i] = i ? reading->more_paths[i - 1] : c->path;
    dr_value *parsed; /* Only a whole value may go into the settings, and a fault's place must be in the user's text. */
    if (options->augment[0] == '{')
        DR_TRY(
            dr_as_bad_argument(dr_json_parse(dr_bytes_of(options->augment), "augment", &c->arena, &parsed, err), err));
    dr_buf settings = {0};
    write_settings(c, options, with_shapes, &settings);
    dr_load_options loading = {.struct_size = sizeof loading,
                               .batch_size = options->count ? (int64_t)options->count : DR_USUAL_CELLS,
                               .seed = options->seed,
                               .shuffle = options->shuffle,
                               .image = DR_IMAGE_UINT8,
                               .frames = dr_buf_text(&settings),
                               .split = reading->split,
                               .max_record_bytes = reading->max_record_bytes,
                               .should_cancel = reading->should_cancel,
                               .context = reading->context};
    dr_status st = dr_buf_status(&settings, err);
    if (st == DR_OK) st = dr_load_open(paths, reading->more_path_count + 1, &loading, out, err);
    dr_buf_free(&settings);
    return st;
}

/* Nobody has asked for the shapes, so they do not stand in the way of the boxes. */
static dr_status load_batch(dr_collection *c, const dr_show_options *options, dr_dataset **load, dr_element **batch,
                            dr_error *err) {
    dr_error cause;
    dr_status st = open_load(c, options, true, load, &cause);
    if (st == DR_OK) st = dr_load_get(*load, 0, batch, &cause);
    if (st == DR_OK) return DR_OK;
    if (st != DR_ERR_DATA && st != DR_ERR_ARGUMENT) return dr_fail(err, st, "%s", cause.message);
    dr_dataset_free(*load);
    *load = NULL;
    DR_TRY(open_load(c, options, false, load, err));
    DR_TRY(dr_load_get(*load, 0, batch, err));
    const dr_records_options *reading = &c->watch.options;
    dr_error_prefix(&cause, "only boxes are drawn");
    if (reading->on_warning) reading->on_warning(reading->context, cause.message);
    return DR_OK;
}

static dr_status check_options(const dr_show_options *options, dr_error *err) {
    if (options->skip || options->id_count || options->class_count || options->targets)
        return dr_fail(err, DR_ERR_ARGUMENT,
                       "show: `augment` draws a load's first batch, so it takes no skip, id, class or targets");
    return options->count <= DR_MOST_CELLS
               ? DR_OK
               : dr_fail(err, DR_ERR_ARGUMENT, "a sheet holds at most %d frames", DR_MOST_CELLS);
}

dr_status dr_show_augmented(const char *path, const char *output, const dr_show_options *options, dr_style style,
                            char **report, dr_error *err) {
    dr_collection collection = {0};
    dr_output file = {0};
    dr_buf text = {0};
    dr_dataset *load = NULL;
    dr_element *batch = NULL;
    dr_status st = check_options(options, err);
    if (st == DR_OK) st = dr_collection_open(&collection, path, options->reading, err);
    if (st == DR_OK) st = dr_collection_open_output(&collection, output, ".png", &file, err);
    if (st == DR_OK) st = load_batch(&collection, options, &load, &batch, err);
    if (st == DR_OK) {
        const dr_names *classes = &((const dr_load_dataset *)load)->load->set->classes;
        dr_batch_show_options drawing = {.classes = classes->list.items,
                                         .class_count = classes->list.count,
                                         .columns = options->columns,
                                         .width = options->width};
        st = dr_batch_sheet_write(batch, &drawing, &collection, output, &file, style, &text, err);
    }
    dr_element_free(batch);
    dr_dataset_free(load);
    dr_output_discard(&file);
    dr_collection_free(&collection);
    return dr_result_return(st, &text, report, err);
}

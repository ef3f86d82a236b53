/* dr_batch_show(): checks a batch's arrays, and draws its pictures with their labels and any predictions. */
#include "inspect/draw/batch_sheet.h"

#include "base/utf8.h"
#include "frame/box_form.h"
#include "image/resize.h"
#include "inspect/draw/batch_shapes.h"
#include "inspect/draw/grid.h"
#include "inspect/figures.h"
#include "tensor/element.h"

/* The labels of a batch, or its predictions. */
typedef struct {
    const int64_t *splits; /* NULL if there are none. */
    const float *boxes, *scores;
    const int64_t *labels;
    const bool *crowd;
} objects;

typedef struct {
    const dr_array *images;
    const dr_bytes *ids;
    const bool *valid;
    size_t rows;
    dr_box_form form;
    objects labels, predictions;
    dr_batch_shapes shapes;
    dr_grid grid;
    DR_LIST(dr_mark) marks;
    dr_buf copy, scratch;
} batch_sheet;

static dr_status fail_key(const char *key, dr_error *err) {
    return dr_fail(err, DR_ERR_ARGUMENT, "show: `%s` is missing, or is not as a load with `boxes` gives it", key);
}

static dr_status find_array(const dr_element *array, const char *key, dr_dtype dtype, size_t count, const void **out,
                            dr_error *err) {
    if (!array || array->kind != DR_ELEMENT_ARRAY || !array->array.data || array->array.dtype != dtype ||
        array->array.count != count)
        return fail_key(key, err);
    *out = array->array.data;
    return DR_OK;
}

static dr_status find_values(const dr_element *dict, const char *key, dr_dtype dtype, size_t count, const void **out,
                             dr_error *err) {
    const dr_element *ragged = dr_element_find(dict, key);
    return find_array(ragged && ragged->kind == DR_ELEMENT_RAGGED ? ragged->parts[0] : NULL, key, dtype, count, out,
                      err);
}

static dr_status find_objects(const dr_element *dict, size_t rows, bool has_scores, objects *out, dr_error *err) {
    const dr_element *boxes = dr_element_find(dict, "boxes");
    DR_TRY(find_array(boxes && boxes->kind == DR_ELEMENT_RAGGED ? boxes->parts[1] : NULL, "boxes", DR_INT64, rows + 1,
                      (const void **)&out->splits, err));
    size_t count = (size_t)out->splits[rows];
    DR_TRY(find_values(dict, "boxes", DR_FLOAT32, 4 * count, (const void **)&out->boxes, err));
    DR_TRY(find_values(dict, "labels", DR_INT64, count, (const void **)&out->labels, err));
    if (has_scores) return find_values(dict, "scores", DR_FLOAT32, count, (const void **)&out->scores, err);
    return dr_element_find(dict, "crowd") ? find_values(dict, "crowd", DR_BOOL, count, (const void **)&out->crowd, err)
                                          : DR_OK;
}

static dr_status read_batch(batch_sheet *sheet, const dr_element *batch, const dr_batch_show_options *options,
                            dr_error *err) {
    const dr_element *image = dr_element_find(batch, "image");
    const dr_array *images = sheet->images = image ? dr_element_array(image) : NULL;
    if (!images || images->count == 0 || images->dtype != DR_UINT8 || images->rank != 4 || images->shape[3] != 3)
        return dr_fail(err, DR_ERR_ARGUMENT, "show: the batch needs `image` as uint8 [B, H, W, 3]");
    sheet->rows = (size_t)images->shape[0];
    DR_TRY(find_array(dr_element_find(batch, "frame_id"), "frame_id", DR_BYTES, sheet->rows, (const void **)&sheet->ids,
                      err));
    DR_TRY(
        find_array(dr_element_find(batch, "valid"), "valid", DR_BOOL, sheet->rows, (const void **)&sheet->valid, err));
    DR_TRY(find_objects(batch, sheet->rows, false, &sheet->labels, err));
    const char *unsuited =
        dr_batch_shapes_find(&sheet->shapes, batch, sheet->rows, (size_t)sheet->labels.splits[sheet->rows]);
    if (unsuited) return fail_key(unsuited, err);
    if (options->predictions) DR_TRY(find_objects(options->predictions, sheet->rows, true, &sheet->predictions, err));
    return dr_box_form_of(options->boxes ? options->boxes : "xyxy", &sheet->form, err);
}

static size_t count_of(const objects *all, size_t row) {
    return all->splits ? (size_t)(all->splits[row + 1] - all->splits[row]) : 0;
}

static dr_status add_marks(batch_sheet *sheet, const objects *all, size_t row, const size_t size[2], dr_image picture,
                           dr_error *err) {
    for (size_t k = 0; k < count_of(all, row); k++) {
        size_t i = (size_t)all->splits[row] + k;
        dr_box box;
        dr_box_set_fractions(&box, dr_box_of_numbers(all->boxes + 4 * i, sheet->form, size), size);
        dr_mark *mark = DR_PUSH(&sheet->marks);
        if (!mark) return dr_fail_nomem(err);
        *mark = (dr_mark){
            .patch = dr_patch_of(box.top, box.left, box.bottom, box.right, (size_t[]){picture.height, picture.width}),
            .class_number = (uint32_t)all->labels[i],
            .is_crowd = all->crowd && all->crowd[i],
            .is_prediction = all->scores != NULL,
            .score = all->scores ? all->scores[i] : 0};
    }
    return DR_OK;
}

static dr_status draw_row(batch_sheet *sheet, size_t row, size_t cell, dr_rect *place, dr_error *err) {
    size_t size[2] = {(size_t)sheet->images->shape[1], (size_t)sheet->images->shape[2]};
    dr_image whole, picture;
    /* Resizing may read a little past the pixels, which only a buffer of our own allows. */
    DR_TRY(dr_image_make(&sheet->copy, size[0], size[1], &whole, err));
    memcpy(whole.pixels, (const uint8_t *)sheet->images->data + row * sheet->copy.size, sheet->copy.size);
    DR_TRY(dr_grid_canvas(&sheet->grid, size, &picture, err));
    DR_TRY(dr_resize_area(whole, picture, dr_cpu_detect(), &sheet->scratch, err));
    for (size_t k = 0; k < count_of(&sheet->labels, row); k++) {
        size_t i = (size_t)sheet->labels.splits[row] + k;
        dr_batch_object object = {
            .row = row, .in_row = k, .in_batch = i, .class_number = (uint32_t)sheet->labels.labels[i]};
        DR_TRY(dr_batch_shapes_draw(&sheet->shapes, object, size, picture, err));
    }
    sheet->marks.count = 0;
    DR_TRY(add_marks(sheet, &sheet->labels, row, size, picture, err));
    DR_TRY(add_marks(sheet, &sheet->predictions, row, size, picture, err));
    *place = dr_grid_put(&sheet->grid, cell, picture, sheet->marks.items, sheet->marks.count,
                         dr_caption_of(sheet->ids[row], "row", row).text);
    return DR_OK;
}

static void tell_row(const batch_sheet *sheet, size_t row, size_t cell, dr_rect place, dr_style style, dr_json *json) {
    dr_bytes id = sheet->ids[row];
    if (style != DR_STYLE_JSON) {
        dr_buf_printf(json->out, "  %3zu. ", cell + 1);
        dr_buf_printable(json->out, id);
        dr_buf_printf(json->out, ": %s\n", DR_BOXES(count_of(&sheet->labels, row)));
        return;
    }
    dr_json_map(json, NULL);
    dr_json_text(json, "id", dr_path_format("%.*s", (int)DR_MIN(id.size, 1000), (const char *)id.data).text);
    dr_json_count(json, "boxes", count_of(&sheet->labels, row));
    if (sheet->predictions.splits) dr_json_count(json, "predictions", count_of(&sheet->predictions, row));
    dr_json_ints(json, "place",
                 (int64_t[]){(int64_t)place.top, (int64_t)place.left, (int64_t)place.height, (int64_t)place.width}, 4);
    dr_json_close(json);
}

static dr_status draw_rows(batch_sheet *sheet, dr_style style, dr_json *json, dr_error *err) {
    const int64_t *shape = sheet->images->shape;
    for (size_t row = 0; row < sheet->rows; row++) sheet->grid.count += sheet->valid[row];
    if (sheet->grid.count < 1 || sheet->grid.count > DR_MOST_CELLS)
        return dr_fail(err, DR_ERR_ARGUMENT, "a sheet holds from 1 to %d frames, and the batch has %zu", DR_MOST_CELLS,
                       sheet->grid.count);
    DR_TRY(dr_grid_start(&sheet->grid, (double)shape[1] / (double)shape[2], (size_t)shape[2], err));
    for (size_t row = 0, cell = 0; row < sheet->rows; row++) {
        dr_rect place;
        if (!sheet->valid[row]) continue;
        DR_TRY(draw_row(sheet, row, cell, &place, err));
        tell_row(sheet, row, cell++, place, style, json);
    }
    return dr_grid_finish(&sheet->grid, sheet->predictions.splits ? "dashed: prediction" : NULL, err);
}

static dr_status draw_with_json(batch_sheet *sheet, const dr_collection *collection, const char *output, dr_json *json,
                                dr_error *err) {
    dr_json_map_block(json, NULL);
    if (collection) dr_json_text(json, "path", collection->path);
    dr_json_text(json, "output", output);
    dr_json_list_block(json, "frames");
    DR_TRY(draw_rows(sheet, DR_STYLE_JSON, json, err));
    dr_json_close(json);
    dr_json_ints(json, "size", (int64_t[]){(int64_t)sheet->grid.image.height, (int64_t)sheet->grid.image.width}, 2);
    dr_grid_write_legend(&sheet->grid, json);
    if (collection) dr_warnings_write(collection->set, json);
    dr_json_close(json);
    return DR_OK;
}

static dr_status draw_with_text(batch_sheet *sheet, const char *output, dr_buf *out, dr_error *err) {
    dr_buf_printable(out, dr_bytes_of(output));
    dr_buf_puts(out, ":\n");
    DR_TRY(draw_rows(sheet, DR_STYLE_TEXT, &(dr_json){.out = out}, err));
    dr_grid_describe_legend(&sheet->grid, out);
    return DR_OK;
}

dr_status dr_batch_sheet_write(const dr_element *batch, const dr_batch_show_options *options,
                               const dr_collection *collection, const char *output, dr_output *file, dr_style style,
                               dr_buf *report, dr_error *err) {
    batch_sheet sheet = {.grid = {.classes = {.names = options->classes, .count = options->class_count},
                                  .columns = options->columns,
                                  .width = options->width}};
    dr_status st = read_batch(&sheet, batch, options, err);
    if (st == DR_OK)
        st = style == DR_STYLE_JSON ? draw_with_json(&sheet, collection, output, &(dr_json){.out = report}, err)
                                    : draw_with_text(&sheet, output, report, err);
    if (st == DR_OK) st = dr_buf_status(report, err);
    if (st == DR_OK) st = dr_png_codec.encode(sheet.grid.image, 0, &sheet.copy, err);
    if (st == DR_OK) st = dr_output_write(file, sheet.copy.data, sheet.copy.size, err);
    if (st == DR_OK) st = dr_output_commit(file, err);
    dr_grid_free(&sheet.grid);
    dr_batch_shapes_free(&sheet.shapes);
    free(sheet.marks.items);
    dr_buf_free(&sheet.copy);
    dr_buf_free(&sheet.scratch);
    return st;
}

dr_status dr_batch_show(const dr_element *batch, const char *output, const dr_batch_show_options *options,
                        dr_style style, char **report, dr_error *err) {
    dr_batch_show_options own;
    dr_output file = {0};
    dr_buf text = {0};
    dr_status st = dr_copy_options(&own, sizeof own, options, err);
    if (st == DR_OK) st = dr_result_check_ending(output, ".png", err);
    if (st == DR_OK) st = dr_result_open(&file, output, (dr_listing){0}, true, err);
    if (st == DR_OK) st = dr_batch_sheet_write(batch, &own, NULL, output, &file, style, &text, err);
    dr_output_discard(&file);
    return dr_result_return(st, &text, report, err);
}

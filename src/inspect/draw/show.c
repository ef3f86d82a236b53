/* dr_records_show(). Its report lists the frames and classes, whose names the font may lack. */
#include "base/utf8.h"
#include "inspect/draw/batch_sheet.h"
#include "inspect/draw/sheet.h"
#include "inspect/figures.h"

static void write_json(const dr_contact_sheet *sheet, const char *output, dr_buf *out) {
    dr_json json = {.out = out};
    dr_json_map_block(&json, NULL);
    dr_json_text(&json, "path", sheet->collection.path);
    dr_json_text(&json, "output", output);
    dr_json_ints(&json, "size", (int64_t[]){(int64_t)sheet->grid.image.height, (int64_t)sheet->grid.image.width}, 2);
    dr_json_list_block(&json, "frames");
    for (const dr_sheet_cell *cell = sheet->cells; cell < sheet->cells + sheet->count; cell++) {
        dr_rect p = cell->place;
        dr_json_map(&json, NULL);
        dr_json_text(&json, "id", cell->id);
        dr_frame_ref_write(&sheet->collection, cell->ref, &json);
        dr_json_count(&json, "boxes", cell->boxes);
        if (sheet->options.targets) dr_json_count(&json, "targets", cell->targets);
        dr_json_ints(&json, "place", (int64_t[]){(int64_t)p.top, (int64_t)p.left, (int64_t)p.height, (int64_t)p.width},
                     4);
        if (cell->problem) dr_json_text(&json, "problem", cell->problem);
        dr_json_close(&json);
    }
    dr_json_close(&json);
    dr_grid_write_legend(&sheet->grid, &json);
    dr_warnings_write(sheet->collection.set, &json);
    dr_json_close(&json);
}

static void write_text(const dr_contact_sheet *sheet, const char *output, dr_buf *out) {
    const dr_collection *c = &sheet->collection;
    dr_buf_printable(out, dr_bytes_of(output));
    dr_buf_printf(out, ": %s, %zux%zu pixels\n", DR_FRAMES(sheet->count), sheet->grid.image.height,
                  sheet->grid.image.width);
    for (size_t i = 0; i < sheet->count; i++) {
        const dr_sheet_cell *cell = &sheet->cells[i];
        const dr_frameset_file *file = &c->set->files.items[cell->ref.file];
        dr_buf_printf(out, "  %3zu. ", i + 1);
        dr_buf_printable(out, dr_bytes_of(cell->id));
        dr_buf_printf(out, ": %s", DR_BOXES(cell->boxes));
        if (sheet->options.targets) dr_buf_printf(out, ", %" PRIu64 " in the maps", cell->targets);
        dr_buf_puts(out, " (");
        dr_buf_printable(out, dr_bytes_of(c->set->splits.count > 1 ? file->path : dr_path_name(file->path)));
        dr_buf_printf(out, ", record %" PRIu64 ")%s", cell->ref.number, cell->problem ? ": " : "");
        if (cell->problem) dr_buf_printable(out, dr_bytes_of(cell->problem));
        dr_buf_puts(out, "\n");
    }
    dr_grid_describe_legend(&sheet->grid, out);
}

static dr_status make_sheet(dr_contact_sheet *sheet, const char *path, dr_output *output, dr_buf *png, dr_error *err) {
    dr_collection *c = &sheet->collection;
    for (size_t i = 0; sheet->options.targets && i < c->set->parts.count; i++)
        if (!dr_has_target_maps(c->set->parts.items[i]))
            return dr_fail(err, DR_ERR_ARGUMENT,
                           "%s: its records hold no target maps to draw; a build with `layout: tensors` and `targets` "
                           "writes them",
                           c->set->parts.items[i]->store->path);
    DR_TRY(dr_collection_open_output(c, path, ".png", output, err));
    DR_TRY(dr_contact_sheet_pick(sheet, err));
    DR_TRY(dr_collection_warn_of_exif(c, err));
    DR_TRY(dr_contact_sheet_draw(sheet, err));
    DR_TRY(dr_png_codec.encode(sheet->grid.image, 0, png, err));
    DR_TRY(dr_output_write(output, png->data, png->size, err));
    return dr_collection_poll(c, err);
}

dr_status dr_records_show(const char *path, const char *output, const dr_show_options *options, dr_style style,
                          char **report, dr_error *err) {
    dr_contact_sheet sheet = {.collection.surveys_shapes = true};
    dr_output file = {0};
    dr_buf png = {0}, text = {0};
    dr_status st = dr_copy_options(&sheet.options, sizeof sheet.options, options, err);
    if (st == DR_OK && sheet.options.augment)
        return dr_show_augmented(path, output, &sheet.options, style, report, err);
    if (st == DR_OK && sheet.options.size[0]) st = dr_fail(err, DR_ERR_ARGUMENT, "show: `size` is only for `augment`");
    if (st == DR_OK) st = dr_collection_open(&sheet.collection, path, sheet.options.reading, err);
    if (st == DR_OK) st = make_sheet(&sheet, output, &file, &png, err);
    if (st == DR_OK && style == DR_STYLE_JSON) write_json(&sheet, output, &text);
    if (st == DR_OK && style != DR_STYLE_JSON) write_text(&sheet, output, &text);
    if (st == DR_OK) st = dr_buf_status(&text, err);
    if (st == DR_OK) st = dr_output_commit(&file, err);
    dr_output_discard(&file);
    dr_buf_free(&png);
    dr_grid_free(&sheet.grid);
    dr_collection_free(&sheet.collection);
    return dr_result_return(st, &text, report, err);
}

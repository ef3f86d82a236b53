/* Sizes a sheet's cells, fills them, and draws its legend. */
#include "inspect/draw/grid.h"

#include <math.h>
#include <stdio.h>

#include "base/utf8.h"
#include "frame/sizing.h"
#include "inspect/figures.h"

enum { GAP = 6, USUAL_WIDTH = 1600, MOST_WIDTH = 16384, SMALLEST_CELL = 32, MOST_PIXELS = 1 << 26 };
enum { BACKGROUND = 0x16191f, MOST_LEGEND_ROWS = 12 };

static dr_status plan_cells(dr_grid *grid, double aspect, size_t widest, dr_error *err) {
    if (!grid->columns) grid->columns = (size_t)fmax(ceil(sqrt((double)grid->count * aspect) - 0.1), 1);
    grid->columns = DR_MIN(grid->columns, grid->count);
    /* Many columns widen the sheet, rather than shrink the pictures to nothing. */
    size_t usual = DR_MAX(DR_MIN(USUAL_WIDTH, grid->columns * (widest + GAP) + GAP), grid->columns * (160 + GAP) + GAP);
    if (!grid->width) grid->width = usual;
    if (grid->width > MOST_WIDTH || grid->width < grid->columns * (SMALLEST_CELL + GAP) + GAP)
        return dr_fail(err, DR_ERR_ARGUMENT,
                       "a sheet is at most %d pixels wide, and needs %d for each of its %zu columns", MOST_WIDTH,
                       SMALLEST_CELL + 2 * GAP, grid->columns);
    grid->pitch[1] = (grid->width - GAP) / grid->columns;
    grid->cell[1] = grid->pitch[1] - GAP;
    grid->cell[0] = (size_t)round((double)grid->cell[1] * aspect);
    grid->scale = grid->cell[1] >= 640 ? 2 : 1;
    grid->pitch[0] = grid->cell[0] + (size_t)dr_tag_height(grid->scale) + 2 + GAP;
    return DR_OK;
}

dr_status dr_grid_start(dr_grid *grid, double aspect, size_t widest, dr_error *err) {
    DR_TRY(plan_cells(grid, fmin(fmax(aspect, 0.125), 4), DR_MAX(widest, 320), err));
    grid->height = GAP + (grid->count + grid->columns - 1) / grid->columns * grid->pitch[0];
    if (grid->height * grid->width > MOST_PIXELS)
        return dr_fail(
            err, DR_ERR_ARGUMENT,
            "a sheet of %zux%zu is over the limit of %s pixels; choose fewer frames, more columns or less width",
            grid->height, grid->width, dr_figure_count(MOST_PIXELS).text);
    size_t legend_room = MOST_LEGEND_ROWS * (size_t)(dr_tag_height(grid->scale) + GAP);
    DR_TRY(dr_image_make(&grid->pixels, grid->height + legend_room, grid->width, &grid->image, err));
    memset(grid->pixels.data, 0, grid->pixels.size);
    dr_paint_fill(grid->image, (dr_patch){.bottom = (int)grid->image.height, .right = (int)grid->width}, BACKGROUND,
                  DR_OPAQUE);
    grid->legend = calloc(grid->classes.count + 1, sizeof *grid->legend);
    return grid->legend ? DR_OK : dr_fail_nomem(err);
}

dr_status dr_grid_canvas(dr_grid *grid, const size_t size[2], dr_image *out, dr_error *err) {
    size_t fitted[2];
    dr_size_inside(size, grid->cell, fitted);
    return dr_image_make(&grid->picture, fitted[0], fitted[1], out, err);
}

dr_rect dr_grid_put(dr_grid *grid, size_t index, dr_image picture, const dr_mark *marks, size_t mark_count,
                    const char *caption) {
    size_t bottom = GAP + index / grid->columns * grid->pitch[0] + grid->cell[0],
           left = GAP + index % grid->columns * grid->pitch[1];
    dr_rect place = {.top = bottom - picture.height, .left = left, .height = picture.height, .width = picture.width};
    dr_rect strip = {
        .top = bottom + 2, .left = left, .height = (size_t)dr_tag_height(grid->scale), .width = grid->cell[1]};
    dr_overlay_marks(picture, grid->classes, marks, mark_count, grid->scale);
    dr_image_copy(picture, dr_image_part(grid->image, place));
    for (size_t i = 0; i < mark_count; i++) {
        if (marks[i].class_number >= grid->classes.count) continue;
        grid->legend[marks[i].class_number].is_shown = true;
        grid->legend[marks[i].class_number].boxes += !marks[i].is_prediction;
    }
    /* The cell's number comes first, since it leads to the frame's line in the report whatever the id is. */
    dr_buf_clear(&grid->text);
    dr_buf_printf(&grid->text, "%zu.  %s", index + 1, caption);
    dr_paint_tag(dr_image_part(grid->image, strip), 0, -2 * grid->scale, dr_buf_text(&grid->text), grid->scale,
                 BACKGROUND);
    return place;
}

dr_path dr_caption_of(dr_bytes id, const char *unit, uint64_t number) {
    if (!dr_font_can_write(id)) return dr_path_format("%s %" PRIu64, unit, number);
    return dr_path_format("%.*s", (int)DR_MIN(id.size, DR_LONGEST_CAPTION), (const char *)id.data);
}

/* Gives the height that it took. */
static size_t draw_legend(dr_grid *grid, const char *note, dr_image room) {
    int top = 0, left = GAP, pitch = dr_tag_height(grid->scale) + GAP;
    for (uint32_t number = 0; number < grid->classes.count + !!note; number++) {
        bool is_class = number < grid->classes.count;
        if (is_class && !grid->legend[number].is_shown) continue;
        dr_tag_text label = dr_class_label(grid->classes, number);
        dr_buf_clear(&grid->text);
        if (is_class && label.text[0] != '#') dr_buf_printf(&grid->text, "#%" PRIu32 " ", number);
        dr_buf_puts(&grid->text, is_class ? label.text : note);
        int width = dr_tag_width(dr_buf_text(&grid->text), grid->scale);
        if (left > GAP && left + width + GAP > (int)room.width) {
            top += pitch;
            left = GAP;
        }
        if (top + pitch > (int)room.height) return room.height;
        dr_paint_tag(room, top, left, dr_buf_text(&grid->text), grid->scale,
                     is_class ? dr_class_colour(number) : BACKGROUND);
        left += width + GAP;
    }
    return left == GAP ? 0 : (size_t)top + (size_t)pitch;
}

dr_status dr_grid_finish(dr_grid *grid, const char *note, dr_error *err) {
    dr_rect legend = {.top = grid->height, .height = grid->image.height - grid->height, .width = grid->width};
    grid->image.height = grid->height + draw_legend(grid, note, dr_image_part(grid->image, legend));
    return dr_buf_status(&grid->text, err);
}

void dr_grid_write_legend(const dr_grid *grid, dr_json *json) {
    dr_json_list_block(json, "legend");
    for (uint32_t number = 0; number < grid->classes.count; number++) {
        if (!grid->legend[number].is_shown) continue;
        char colour[16];
        snprintf(colour, sizeof colour, "#%06" PRIx32, dr_class_colour(number));
        dr_json_map(json, NULL);
        dr_json_count(json, "number", number);
        dr_json_text(json, "name", grid->classes.names[number]);
        dr_json_text(json, "colour", colour);
        dr_json_count(json, "boxes", grid->legend[number].boxes);
        dr_json_close(json);
    }
    dr_json_close(json);
}

void dr_grid_describe_legend(const dr_grid *grid, dr_buf *out) {
    const char *title = "legend\n";
    for (size_t number = 0; number < grid->classes.count; number++) {
        if (!grid->legend[number].is_shown) continue;
        dr_buf_printf(out, "%s  #%-3zu ", title, number);
        dr_buf_printable(out, dr_bytes_of(grid->classes.names[number]));
        dr_buf_printf(out, ": %s\n", DR_BOXES(grid->legend[number].boxes));
        title = "";
    }
}

void dr_grid_free(dr_grid *grid) {
    free(grid->legend);
    dr_buf_free(&grid->pixels);
    dr_buf_free(&grid->picture);
    dr_buf_free(&grid->text);
}

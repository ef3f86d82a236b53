/* Lays a sheet out: a grid of pictures with a caption under each, and a legend at the foot. */
#include <math.h>

#include "inspect/draw/overlay.h"
#include "inspect/draw/sheet.h"
#include "inspect/figures.h"

enum { GAP = 6, USUAL_WIDTH = 1600, MOST_WIDTH = 16384, SMALLEST_CELL = 32, MOST_PIXELS = 1 << 26 };
enum { BACKGROUND = 0x16191f, MOST_LEGEND_ROWS = 12, MOST_ID_BYTES = 4096 };

typedef struct {
    dr_contact_sheet *sheet;
    size_t columns, cell[2], pitch[2];
    int scale;
    dr_buf text, picture;
} sheet_grid;

static int compare_reals(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median height for a width of 1, and the greatest width. */
static dr_status measure(dr_contact_sheet *sheet, double *aspect, size_t *widest, dr_error *err) {
    double *aspects = dr_arena_alloc(&sheet->collection.arena, sheet->count, sizeof *aspects);
    if (!aspects) return dr_fail_nomem(err);
    for (size_t i = 0; i < sheet->count; i++) {
        aspects[i] = (double)sheet->cells[i].size[0] / (double)sheet->cells[i].size[1];
        *widest = DR_MAX(*widest, sheet->cells[i].size[1]);
    }
    qsort(aspects, sheet->count, sizeof *aspects, compare_reals);
    *aspect = fmin(fmax(aspects[sheet->count / 2], 0.125), 4);
    return DR_OK;
}

static dr_status plan_grid(sheet_grid *grid, size_t *width, dr_error *err) {
    const dr_show_options *options = &grid->sheet->options;
    size_t count = grid->sheet->count, widest = 320;
    double aspect;
    DR_TRY(measure(grid->sheet, &aspect, &widest, err));
    grid->columns = options->columns ? options->columns : (size_t)fmax(ceil(sqrt((double)count * aspect) - 0.1), 1);
    grid->columns = DR_MIN(grid->columns, count);
    /* Many columns widen the sheet, rather than shrink the pictures to nothing. */
    size_t usual = DR_MAX(DR_MIN(USUAL_WIDTH, grid->columns * (widest + GAP) + GAP), grid->columns * (160 + GAP) + GAP);
    *width = options->width ? options->width : usual;
    if (*width > MOST_WIDTH || *width < grid->columns * (SMALLEST_CELL + GAP) + GAP)
        return dr_fail(err, DR_ERR_ARGUMENT,
                       "a sheet is at most %d pixels wide, and needs %d for each of its %zu columns", MOST_WIDTH,
                       SMALLEST_CELL + 2 * GAP, grid->columns);
    grid->pitch[1] = (*width - GAP) / grid->columns;
    grid->cell[1] = grid->pitch[1] - GAP;
    grid->cell[0] = (size_t)round((double)grid->cell[1] * aspect);
    grid->scale = grid->cell[1] >= 640 ? 2 : 1;
    grid->pitch[0] = grid->cell[0] + (size_t)dr_tag_height(grid->scale) + 2 + GAP;
    return DR_OK;
}

static const char *problem_of(const dr_frame_view *view) {
    if (dr_has_issue(view->issues, DR_ISSUE_BAD_RECORD) || dr_has_issue(view->issues, DR_ISSUE_BAD_IMAGE))
        return view->cause;
    if (dr_has_issue(view->issues, DR_ISSUE_NO_IMAGE)) return "the record holds no image";
    for (size_t i = 0; i < view->boxes.count; i++) {
        const dr_box *box = &view->boxes.items[i];
        if (box->drop != DR_KEPT) return "a box is not drawn, since an edge is not a finite number";
        if (box->top >= (double)view->size[0] || box->left >= (double)view->size[1] || box->bottom <= 0 ||
            box->right <= 0)
            return "a box lies outside the image, and is drawn at its edge";
    }
    return NULL;
}

/* The cell's number comes first, since it leads to the frame's line in the report whatever the id is. */
static void draw_caption(sheet_grid *grid, size_t index, const dr_frame_view *view, dr_image strip) {
    enum { LONGEST = 200 };
    const dr_sheet_cell *cell = &grid->sheet->cells[index];
    dr_buf_clear(&grid->text);
    dr_buf_printf(&grid->text, "%zu.  ", index + 1);
    if (cell->problem) dr_buf_printf(&grid->text, "(%.*s)  ", LONGEST, cell->problem);
    if (dr_font_can_write(view->stored.id))
        dr_buf_append(&grid->text, view->stored.id.data, DR_MIN(view->stored.id.size, LONGEST));
    else
        dr_buf_printf(&grid->text, "record %" PRIu64, view->ref.number);
    dr_paint_tag(strip, 0, -2 * grid->scale, dr_buf_text(&grid->text), grid->scale, BACKGROUND);
}

static dr_status draw_cell(void *context, uint64_t index, dr_frame_view *view, dr_error *err) {
    sheet_grid *grid = context;
    dr_contact_sheet *sheet = grid->sheet;
    dr_sheet_cell *cell = &sheet->cells[index];
    size_t top = GAP + index / grid->columns * grid->pitch[0], left = GAP + index % grid->columns * grid->pitch[1],
           size[2];
    dr_image picture;
    dr_view_fit(view, grid->cell, size);
    DR_TRY(dr_image_make(&grid->picture, size[0], size[1], &picture, err));
    DR_TRY(dr_view_draw(view, picture, err));
    if (sheet->options.targets) cell->targets = dr_overlay_targets(picture, view);
    dr_overlay_boxes(picture, &sheet->collection, view, grid->scale);
    cell->place = (dr_rect){.top = top + grid->cell[0] - size[0], .left = left, .height = size[0], .width = size[1]};
    for (size_t y = 0; y < size[0]; y++)
        memcpy(dr_image_row(dr_image_part(sheet->image, cell->place), y), dr_image_row(picture, y), size[1] * 3);

    dr_arena *arena = &sheet->collection.arena;
    const char *problem = problem_of(view);
    cell->problem = problem ? dr_arena_strdup(arena, problem) : NULL;
    cell->id = dr_arena_strndup(arena, (const char *)view->stored.id.data, DR_MIN(view->stored.id.size, MOST_ID_BYTES));
    cell->boxes = view->boxes.count;
    for (size_t i = 0; i < view->boxes.count; i++)
        if (view->boxes.items[i].source_class < sheet->class_count)
            sheet->class_boxes[view->boxes.items[i].source_class]++;
    dr_rect strip = {.top = top + grid->cell[0] + 2,
                     .left = left,
                     .height = (size_t)dr_tag_height(grid->scale),
                     .width = grid->cell[1]};
    draw_caption(grid, index, view, dr_image_part(sheet->image, strip));
    return dr_buf_status(&grid->text, err);
}

/* Gives the height that it took. What does not fit is still in the report. */
static size_t draw_legend(sheet_grid *grid, dr_image room) {
    const dr_contact_sheet *sheet = grid->sheet;
    int top = 0, left = GAP, pitch = dr_tag_height(grid->scale) + GAP;
    for (uint32_t number = 0; number < sheet->class_count + !!sheet->options.targets; number++) {
        bool is_class = number < sheet->class_count;
        if (is_class && !sheet->class_boxes[number]) continue;
        dr_buf_clear(&grid->text);
        if (is_class) {
            dr_tag_text label = dr_class_label(&sheet->collection, number);
            if (label.text[0] != '#') dr_buf_printf(&grid->text, "#%" PRIu32 " ", number);
            dr_buf_puts(&grid->text, label.text);
        } else {
            bool has_anchors = sheet->collection.set->parts.items[0]->store->manifest.targets.stride_count > 0;
            dr_buf_printf(&grid->text, "shaded: cell   %s!: no slot", has_anchors ? "dashed: anchor   " : "");
        }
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

static dr_status draw_sheet(sheet_grid *grid, dr_error *err) {
    dr_contact_sheet *sheet = grid->sheet;
    dr_arena *arena = &sheet->collection.arena;
    size_t width;
    DR_TRY(plan_grid(grid, &width, err));
    size_t grid_height = GAP + (sheet->count + grid->columns - 1) / grid->columns * grid->pitch[0];
    size_t legend_room = MOST_LEGEND_ROWS * (size_t)(dr_tag_height(grid->scale) + GAP);
    if (grid_height * width > MOST_PIXELS)
        return dr_fail(
            err, DR_ERR_ARGUMENT,
            "a sheet of %zux%zu is over the limit of %s pixels; choose fewer frames, more columns or less width",
            grid_height, width, dr_figure_count(MOST_PIXELS).text);
    DR_TRY(dr_image_make(&sheet->pixels, grid_height + legend_room, width, &sheet->image, err));
    memset(sheet->pixels.data, 0, sheet->pixels.size);
    dr_paint_fill(sheet->image, (dr_patch){.bottom = (int)sheet->image.height, .right = (int)width}, BACKGROUND,
                  DR_OPAQUE);

    sheet->class_count = sheet->collection.classes.list.count;
    sheet->class_boxes = dr_arena_alloc(arena, sheet->class_count + 1, sizeof *sheet->class_boxes);
    dr_frame_ref *refs = dr_arena_alloc(arena, sheet->count, sizeof *refs);
    if (!sheet->class_boxes || !refs) return dr_fail_nomem(err);
    for (size_t i = 0; i < sheet->count; i++) refs[i] = sheet->cells[i].ref;
    DR_TRY(dr_frames_revisit(&sheet->collection, refs, sheet->count, draw_cell, grid, err));
    dr_rect legend = {.top = grid_height, .height = legend_room, .width = width};
    sheet->image.height = grid_height + draw_legend(grid, dr_image_part(sheet->image, legend));
    DR_TRY(dr_buf_status(&grid->text, err));
    return dr_arena_status(arena, err);
}

dr_status dr_contact_sheet_draw(dr_contact_sheet *sheet, dr_error *err) {
    sheet_grid grid = {.sheet = sheet};
    dr_status st = draw_sheet(&grid, err);
    dr_buf_free(&grid.text);
    dr_buf_free(&grid.picture);
    return st;
}

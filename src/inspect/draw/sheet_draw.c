/* Lays a sheet out: a grid of pictures with a caption under each, and a legend at the foot. */
#include <math.h>

#include "inspect/draw/overlay.h"
#include "inspect/draw/sheet.h"
#include "inspect/figures.h"

enum { GAP = 6, USUAL_WIDTH = 1600, MOST_WIDTH = 16384, SMALLEST_CELL = 32, MOST_PIXELS = 1 << 26 };
enum { GROUND = 0x16191f, MOST_LEGEND_ROWS = 12 };

typedef struct {
    dr_contact_sheet *sheet;
    size_t columns, cell[2], pitch[2];
    int scale;
    dr_buf text, picture;
} layout;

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

static dr_status plan_grid(layout *l, size_t *width, dr_error *err) {
    const dr_show_options *options = &l->sheet->options;
    size_t count = l->sheet->count, widest = 320;
    double aspect;
    DR_TRY(measure(l->sheet, &aspect, &widest, err));
    l->columns = options->columns ? options->columns : (size_t)fmax(ceil(sqrt((double)count * aspect) - 0.1), 1);
    l->columns = DR_MIN(l->columns, count);
    /* Many columns widen the sheet, rather than shrink the pictures to nothing. */
    size_t usual = DR_MAX(DR_MIN(USUAL_WIDTH, l->columns * (widest + GAP) + GAP), l->columns * (160 + GAP) + GAP);
    *width = options->width ? options->width : usual;
    if (*width > MOST_WIDTH || *width < l->columns * (SMALLEST_CELL + GAP) + GAP)
        return dr_fail(err, DR_ERR_ARGUMENT,
                       "a sheet is at most %d pixels wide, and needs %d for each of its %zu columns", MOST_WIDTH,
                       SMALLEST_CELL + 2 * GAP, l->columns);
    l->pitch[1] = (*width - GAP) / l->columns, l->cell[1] = l->pitch[1] - GAP;
    l->cell[0] = (size_t)round((double)l->cell[1] * aspect);
    l->scale = l->cell[1] >= 640 ? 2 : 1;
    l->pitch[0] = l->cell[0] + (size_t)dr_tag_height(l->scale) + 2 + GAP;
    return DR_OK;
}

static const char *problem_of(const dr_frame_view *view) {
    if (dr_has_issue(view->issues, DR_ISSUE_BAD_RECORD) || dr_has_issue(view->issues, DR_ISSUE_BAD_IMAGE))
        return view->cause.message;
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
static void draw_caption(layout *l, size_t index, const dr_frame_view *view, dr_image strip) {
    enum { LONGEST = 200 };
    const dr_sheet_cell *cell = &l->sheet->cells[index];
    dr_buf_clear(&l->text);
    dr_buf_printf(&l->text, "%zu.  ", index + 1);
    if (cell->problem) dr_buf_printf(&l->text, "(%.*s)  ", LONGEST, cell->problem);
    if (dr_font_can_write(view->id))
        dr_buf_append(&l->text, view->id.data, DR_MIN(view->id.size, LONGEST));
    else
        dr_buf_printf(&l->text, "record %" PRIu64, view->ref.number);
    dr_paint_tag(strip, 0, -2 * l->scale, dr_buf_text(&l->text), l->scale, GROUND);
}

static dr_status draw_cell(void *context, uint64_t index, dr_frame_view *view, dr_error *err) {
    layout *l = context;
    dr_contact_sheet *sheet = l->sheet;
    dr_sheet_cell *cell = &sheet->cells[index];
    size_t top = GAP + index / l->columns * l->pitch[0], left = GAP + index % l->columns * l->pitch[1], size[2];
    dr_image picture;
    dr_view_fit(view, l->cell, size);
    DR_TRY(dr_image_make(&l->picture, size[0], size[1], &picture, err));
    DR_TRY(dr_view_draw(view, picture, err));
    if (sheet->options.targets) cell->targets = dr_overlay_targets(picture, view);
    dr_overlay_boxes(picture, &sheet->collection, view, l->scale);
    cell->place = (dr_rect){top + l->cell[0] - size[0], left, size[0], size[1]};
    for (size_t y = 0; y < size[0]; y++)
        memcpy(dr_image_row(dr_image_part(sheet->image, cell->place), y), dr_image_row(picture, y), size[1] * 3);

    dr_arena *arena = &sheet->collection.arena;
    const char *problem = problem_of(view);
    cell->problem = problem ? dr_arena_strdup(arena, problem) : NULL;
    cell->id = view->id.size ? dr_arena_strndup(arena, (const char *)view->id.data, DR_MIN(view->id.size, 4096)) : "";
    cell->boxes = view->boxes.count;
    for (size_t i = 0; i < view->boxes.count; i++)
        if (view->boxes.items[i].source_class < sheet->class_count)
            sheet->class_boxes[view->boxes.items[i].source_class]++;
    dr_rect strip = {top + l->cell[0] + 2, left, (size_t)dr_tag_height(l->scale), l->cell[1]};
    draw_caption(l, index, view, dr_image_part(sheet->image, strip));
    return dr_buf_status(&l->text, err);
}

/* Gives the height that it took. What does not fit is still in the report. */
static size_t draw_legend(layout *l, dr_image room) {
    const dr_contact_sheet *sheet = l->sheet;
    int top = 0, left = GAP, pitch = dr_tag_height(l->scale) + GAP;
    for (uint32_t number = 0; number < sheet->class_count + !!sheet->options.targets; number++) {
        bool is_class = number < sheet->class_count;
        if (is_class && !sheet->class_boxes[number]) continue;
        dr_buf_clear(&l->text);
        if (is_class) {
            dr_label_text label = dr_class_label(&sheet->collection, number);
            if (label.text[0] != '#') dr_buf_printf(&l->text, "#%" PRIu32 " ", number);
            dr_buf_puts(&l->text, label.text);
        } else {
            dr_buf_printf(&l->text, "shaded: cell   %s!: no slot",
                          sheet->collection.splits.items[0]->store.manifest.targets.stride_count ? "dashed: anchor   "
                                                                                                 : "");
        }
        int width = dr_tag_width(dr_buf_text(&l->text), l->scale);
        if (left > GAP && left + width + GAP > (int)room.width) top += pitch, left = GAP;
        if (top + pitch > (int)room.height) return room.height;
        dr_paint_tag(room, top, left, dr_buf_text(&l->text), l->scale, is_class ? dr_class_colour(number) : GROUND);
        left += width + GAP;
    }
    return left == GAP ? 0 : (size_t)top + (size_t)pitch;
}

static dr_status draw_sheet(layout *l, dr_error *err) {
    dr_contact_sheet *sheet = l->sheet;
    dr_arena *arena = &sheet->collection.arena;
    size_t width;
    DR_TRY(plan_grid(l, &width, err));
    size_t grid_height = GAP + (sheet->count + l->columns - 1) / l->columns * l->pitch[0];
    size_t legend_room = MOST_LEGEND_ROWS * (size_t)(dr_tag_height(l->scale) + GAP);
    if (grid_height * width > MOST_PIXELS)
        return dr_fail(
            err, DR_ERR_ARGUMENT,
            "a sheet of %zux%zu is over the limit of %s pixels; choose fewer frames, more columns or less width",
            grid_height, width, dr_figure_count(MOST_PIXELS).text);
    DR_TRY(dr_image_make(&sheet->pixels, grid_height + legend_room, width, &sheet->image, err));
    memset(sheet->pixels.data, 0, sheet->pixels.size);
    dr_paint_fill(sheet->image, (dr_patch){0, 0, (int)sheet->image.height, (int)width}, GROUND, DR_OPAQUE);

    sheet->class_count = sheet->collection.classes.list.count;
    sheet->class_boxes = dr_arena_alloc(arena, sheet->class_count + 1, sizeof *sheet->class_boxes);
    dr_frame_ref *refs = dr_arena_alloc(arena, sheet->count, sizeof *refs);
    if (!sheet->class_boxes || !refs) return dr_fail_nomem(err);
    for (size_t i = 0; i < sheet->count; i++) refs[i] = sheet->cells[i].ref;
    DR_TRY(dr_frames_revisit(&sheet->collection, refs, sheet->count, draw_cell, l, err));
    sheet->image.height =
        grid_height + draw_legend(l, dr_image_part(sheet->image, (dr_rect){grid_height, 0, legend_room, width}));
    DR_TRY(dr_buf_status(&l->text, err));
    return dr_arena_status(arena, err);
}

dr_status dr_contact_sheet_draw(dr_contact_sheet *sheet, dr_error *err) {
    layout l = {sheet};
    dr_status st = draw_sheet(&l, err);
    dr_buf_free(&l.text);
    dr_buf_free(&l.picture);
    return st;
}

/* Draws the frames that were picked into the cells of a grid. */
#include "inspect/draw/overlay_shapes.h"
#include "inspect/draw/sheet.h"

enum { MOST_ID_BYTES = 4096 };

typedef struct {
    dr_contact_sheet *sheet;
    DR_LIST(dr_mark) marks;
} sheet_drawing;

static int compare_reals(const void *a, const void *b) { return DR_COMPARE(*(const double *)a, *(const double *)b); }

/* The cells get the median's proportions. */
static dr_status start_grid(dr_contact_sheet *sheet, dr_error *err) {
    size_t widest = 0;
    double *aspects = dr_arena_alloc(&sheet->collection.arena, sheet->count, sizeof *aspects);
    if (!aspects) return dr_fail_nomem(err);
    for (size_t i = 0; i < sheet->count; i++) {
        aspects[i] = (double)sheet->cells[i].size[0] / (double)sheet->cells[i].size[1];
        widest = DR_MAX(widest, sheet->cells[i].size[1]);
    }
    qsort(aspects, sheet->count, sizeof *aspects, compare_reals);
    sheet->grid = (dr_grid){.count = sheet->count,
                            .classes = dr_class_list_of(&sheet->collection),
                            .columns = sheet->options.columns,
                            .width = sheet->options.width};
    return dr_grid_start(&sheet->grid, aspects[sheet->count / 2], widest, err);
}

static const char *problem_of(const dr_frame_view *view) {
    if (view->cause) return view->cause;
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

static dr_path caption_of(const dr_frame_view *view, const char *problem) {
    dr_path name = dr_caption_of(view->stored.id, "record", view->ref.number);
    return problem ? dr_path_format("(%.*s)  %s", DR_LONGEST_CAPTION, problem, name.text) : name;
}

static dr_status draw_cell(void *context, uint64_t index, dr_frame_view *view, dr_error *err) {
    sheet_drawing *drawing = context;
    dr_contact_sheet *sheet = drawing->sheet;
    dr_sheet_cell *cell = &sheet->cells[index];
    dr_image picture;
    DR_TRY(dr_grid_canvas(&sheet->grid, view->size, &picture, err));
    DR_TRY(dr_view_draw(view, picture, err));
    DR_TRY(dr_overlay_view_shapes(picture, view, err));
    if (sheet->options.targets) cell->targets = dr_overlay_targets(picture, view);
    drawing->marks.count = 0;
    for (size_t i = 0; i < view->boxes.count; i++) {
        dr_mark *mark = DR_PUSH(&drawing->marks);
        if (!mark) return dr_fail_nomem(err);
        *mark = dr_mark_of(view, i, picture);
    }

    dr_arena *arena = &sheet->collection.arena;
    const char *problem = problem_of(view);
    cell->problem = problem ? dr_arena_strdup(arena, problem) : NULL;
    cell->id = dr_arena_strndup(arena, (const char *)view->stored.id.data, DR_MIN(view->stored.id.size, MOST_ID_BYTES));
    cell->boxes = view->boxes.count;
    sheet->grid.classes.names = sheet->collection.classes.list.items; /* Reading may have moved them. */
    cell->place = dr_grid_put(&sheet->grid, index, picture, drawing->marks.items, drawing->marks.count,
                              caption_of(view, problem).text);
    return DR_OK;
}

dr_status dr_contact_sheet_draw(dr_contact_sheet *sheet, dr_error *err) {
    dr_arena *arena = &sheet->collection.arena;
    DR_TRY(start_grid(sheet, err));
    dr_frame_ref *refs = dr_arena_alloc(arena, sheet->count, sizeof *refs);
    if (!refs) return dr_fail_nomem(err);
    for (size_t i = 0; i < sheet->count; i++) refs[i] = sheet->cells[i].ref;
    sheet_drawing drawing = {.sheet = sheet};
    dr_status st = dr_frames_revisit(&sheet->collection, refs, sheet->count, draw_cell, &drawing, err);
    free(drawing.marks.items);
    DR_TRY(st);
    bool has_anchors = sheet->collection.set->parts.items[0]->store->manifest.targets.stride_count > 0;
    const char *note = has_anchors ? "shaded: cell   dashed: anchor   !: no slot" : "shaded: cell   !: no slot";
    DR_TRY(dr_grid_finish(&sheet->grid, sheet->options.targets ? note : NULL, err));
    return dr_arena_status(arena, err);
}

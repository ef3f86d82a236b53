/* Makes a view of a stored frame, and draws its picture. */
#include "inspect/frame_view.h"

#include <math.h>
#include <stdio.h>

#include "frame/steps/steps.h"
#include "image/channels.h"
#include "image/resize.h"

enum { MOST_CLASSES = 1 << 16, MOST_NUMBERED_CLASSES = 1000, GUESSED_SIDE = 640 };

static const dr_issue issue_of_problem[DR_PROBLEM_COUNT] = {
    [DR_PROBLEM_BAD_SOURCE] = DR_ISSUE_BAD_RECORD,
    [DR_PROBLEM_MALFORMED] = DR_ISSUE_BAD_RECORD,
    [DR_PROBLEM_OTHER_MESSAGE] = DR_ISSUE_BAD_RECORD,
    [DR_PROBLEM_NOT_A_FRAME] = DR_ISSUE_BAD_RECORD,
    [DR_PROBLEM_SEQUENCE] = DR_ISSUE_BAD_RECORD,
    [DR_PROBLEM_BAD_FEATURES] = DR_ISSUE_BAD_RECORD,
    [DR_PROBLEM_NO_IMAGE] = DR_ISSUE_NO_IMAGE,
    [DR_PROBLEM_OTHER_FORMAT] = DR_ISSUE_BAD_IMAGE,
    [DR_PROBLEM_BAD_IMAGE] = DR_ISSUE_BAD_IMAGE,
    [DR_PROBLEM_SIZE_BEFORE_TURNING] = DR_ISSUE_TURNED,
    [DR_PROBLEM_BAD_EDGES] = DR_ISSUE_OUTSIDE,
    [DR_PROBLEM_UNKNOWN_CLASS] = DR_ISSUE_UNKNOWN_CLASS,
    [DR_PROBLEM_BAD_SHAPE] = DR_ISSUE_BAD_SHAPE,
    [DR_PROBLEM_WRONG_SIZE] = DR_ISSUE_WRONG_SIZE,
    [DR_PROBLEM_TURNED] = DR_ISSUE_TURNED,
    [DR_PROBLEM_OTHER_LABEL] = DR_ISSUE_CLASS_CONFLICT,
    [DR_PROBLEM_OTHER_TEXT] = DR_ISSUE_CLASS_CONFLICT,
    [DR_PROBLEM_REVERSED] = DR_ISSUE_NO_AREA,
    [DR_PROBLEM_NO_AREA] = DR_ISSUE_NO_AREA,
    [DR_PROBLEM_OUTSIDE] = DR_ISSUE_OUTSIDE,
};

static const dr_problem *find_issue(const dr_stored_frame *stored, dr_issue issue) {
    for (size_t i = 0; i < stored->problems.count; i++)
        if (issue_of_problem[stored->problems.items[i].kind] == issue) return &stored->problems.items[i];
    return NULL;
}

static void set_bad_record(dr_frame_view *view, const char *cause) {
    view->cause = cause;
    view->issues = 1u << DR_ISSUE_BAD_RECORD;
    view->boxes.count = 0;
    view->box_issues.count = 0;
}

static void flag_bad_image(dr_frame_view *view) {
    const dr_problem *problem = find_issue(&view->stored, DR_ISSUE_BAD_IMAGE);
    if (!problem) return;
    view->cause = problem->text;
    view->issues |= 1u << DR_ISSUE_BAD_IMAGE;
}

/* Rows' classes without names keep their numbers, and so their colours, whichever comes first. */
static dr_status add_numbers_below(dr_collection *c, uint32_t end, dr_error *err) {
    for (size_t next = c->classes.list.count; next < end; next++) {
        char name[24];
        uint32_t number;
        snprintf(name, sizeof name, "%zu", next);
        DR_TRY(dr_names_add(&c->classes, name, &number, err));
    }
    return DR_OK;
}

/* Replaces the set's number for a box's class by the collection's. */
static dr_status number_class(const dr_stored_frame *stored, size_t box, dr_collection *c, uint32_t *number,
                              dr_error *err) {
    size_t declared = c->set->classes.list.count;
    if (*number < declared) return DR_OK;
    if (!declared && !stored->keys && *number < MOST_NUMBERED_CLASSES) DR_TRY(add_numbers_below(c, *number, err));
    const char *name = stored->class_names.items[box];
    if (dr_names_find(&c->classes, name, number)) return DR_OK;
    if (c->classes.list.count >= declared + MOST_CLASSES)
        return dr_fail(err, DR_ERR_DATA, "the records name more than %d classes", MOST_CLASSES);
    return dr_names_add(&c->classes, name, number, err);
}

static dr_status add_boxes(dr_frame_view *view, dr_collection *c, dr_error *err) {
    for (size_t i = 0; i < view->stored.record.boxes.count; i++) {
        dr_box *box = DR_PUSH(&view->boxes);
        if (!box || !DR_PUSH(&view->box_issues)) return dr_fail_nomem(err);
        *box = dr_stored_frame_box(&view->stored, i, view->size);
        if (!isfinite(box->top + box->left + box->bottom + box->right)) box->drop = DR_DROP_NO_AREA;
        DR_TRY(number_class(&view->stored, i, c, &box->source_class, err));
    }
    return DR_OK;
}

static void flag_problems(dr_frame_view *view) {
    for (size_t i = 0; i < view->stored.problems.count; i++) {
        const dr_problem *problem = &view->stored.problems.items[i];
        dr_issue issue = issue_of_problem[problem->kind];
        if (problem->box == DR_NO_BOX) {
            view->issues |= 1u << issue;
            continue;
        }
        bool has_no_place = issue == DR_ISSUE_OUTSIDE && view->boxes.items[problem->box].drop != DR_KEPT;
        dr_view_flag_box(view, problem->box, has_no_place ? DR_ISSUE_NO_AREA : issue);
    }
    const dr_problem *bad_shape = find_issue(&view->stored, DR_ISSUE_BAD_SHAPE);
    if (bad_shape) view->cause = bad_shape->text;
    flag_bad_image(view);
}

dr_status dr_view_read(dr_frame_view *view, dr_collection *c, const dr_record *record, dr_error *err) {
    const dr_frameset_file *file = &c->set->files.items[view->ref.file];
    dr_stored_frame *stored = &view->stored;
    view->split = file->split;
    view->size[0] = GUESSED_SIDE;
    view->size[1] = GUESSED_SIDE;
    view->boxes.count = 0;
    view->box_issues.count = 0;
    view->issues = 0;
    view->cause = NULL;
    stored->shapes.wanted = c->surveys_shapes ? dr_part_shapes(file->part) : NULL;
    DR_TRY(dr_stored_frame_read(stored, file->part, record, err));
    const dr_problem *fatal = find_issue(stored, DR_ISSUE_BAD_RECORD);
    if (fatal) {
        set_bad_record(view, fatal->text);
        return DR_OK;
    }
    if (stored->has_pixels) DR_TRY(dr_stored_frame_check_whole(stored, err));
    if (stored->size[0] && stored->size[1]) memcpy(view->size, stored->size, sizeof view->size);

    dr_error cause;
    dr_status st = add_boxes(view, c, &cause);
    if (st == DR_ERR_NOMEM) return dr_fail_nomem(err);
    if (st == DR_OK)
        flag_problems(view);
    else
        set_bad_record(view, dr_arena_strdup(&stored->texts, cause.message));
    return dr_arena_status(&stored->texts, err);
}

dr_status dr_view_draw(dr_frame_view *view, dr_image to, dr_error *err) {
    dr_stored_frame *stored = &view->stored;
    bool is_frame = !dr_has_issue(view->issues, DR_ISSUE_BAD_RECORD);
    dr_image from = {0};
    if (is_frame && stored->has_pixels) {
        DR_TRY(dr_stored_frame_decode(stored, &from, err));
        flag_bad_image(view);
    }
    if (!is_frame || !stored->has_pixels) {
        for (size_t y = 0; y < to.height; y++) memset(dr_image_row(to, y), DR_MARGIN_GREY, to.width * 3);
        return DR_OK;
    }
    dr_status st = dr_resize_area(from, to, stored->decoder.cpu, &view->scratch, err);
    dr_decoder_release(&stored->decoder);
    DR_TRY(st);
    if (stored->part->is_bgr) dr_image_swap_red_blue(to, stored->decoder.cpu);
    return DR_OK;
}

void dr_view_free(dr_frame_view *view) {
    free(view->boxes.items);
    free(view->box_issues.items);
    dr_stored_frame_free(&view->stored);
    dr_buf_free(&view->scratch);
}

/* Draws the boxes of a frame, each with a tag that names its class where there is room. */
#include "inspect/draw/overlay.h"

#include <math.h>
#include <stdio.h>

enum { LONGEST_LABEL = 32, MOST_TAGS = 256 };

static dr_tag_text number_label(uint32_t number) {
    dr_tag_text label;
    snprintf(label.text, sizeof label.text, "#%" PRIu32, number);
    return label;
}

dr_tag_text dr_class_label(dr_class_list classes, uint32_t number) {
    const char *name = number < classes.count ? classes.names[number] : "#";
    dr_tag_text label = number_label(number);
    /* A name such as "#2" would pass for another class's number. */
    if (strlen(name) <= LONGEST_LABEL && dr_font_can_write(dr_bytes_of(name)) && name[0] != '#')
        snprintf(label.text, sizeof label.text, "%s", name);
    return label;
}

static void span(double from, double to, size_t length, int *start, int *end) {
    *start = (int)round(fmin(fmax(fmin(from, to) * (double)length, 0), (double)length - 1));
    *end = (int)round(fmin(fmax(fmax(from, to) * (double)length, *start + 1), (double)length));
}

dr_patch dr_patch_of(double top, double left, double bottom, double right, const size_t size[2]) {
    dr_patch patch;
    span(top, bottom, size[0], &patch.top, &patch.bottom);
    span(left, right, size[1], &patch.left, &patch.right);
    return patch;
}

dr_patch dr_box_patch(const dr_frame_view *view, const dr_box *box, const size_t size[2]) {
    double height = (double)view->size[0], width = (double)view->size[1];
    return dr_patch_of(box->top / height, box->left / width, box->bottom / height, box->right / width, size);
}

dr_mark dr_mark_of(const dr_frame_view *view, size_t box, dr_image picture) {
    const dr_box *own = &view->boxes.items[box];
    dr_mark mark = {.class_number = own->source_class,
                    .is_hidden = own->drop != DR_KEPT,
                    .is_crowd = own->flags & DR_BOX_CROWD,
                    .has_no_slot = dr_has_issue(view->box_issues.items[box], DR_ISSUE_COLLISION)};
    if (!mark.is_hidden) mark.patch = dr_box_patch(view, own, (size_t[]){picture.height, picture.width});
    return mark;
}

typedef struct {
    dr_image picture;
    int scale;
    dr_patch boxes[MOST_TAGS], tags[MOST_TAGS];
    size_t box_count, tag_count;
} tag_layout;

static int area_of(dr_patch p) { return DR_MAX(p.bottom - p.top, 0) * DR_MAX(p.right - p.left, 0); }

static int overlap_of(dr_patch a, dr_patch b) {
    dr_patch common = {.top = DR_MAX(a.top, b.top),
                       .left = DR_MAX(a.left, b.left),
                       .bottom = DR_MIN(a.bottom, b.bottom),
                       .right = DR_MIN(a.right, b.right)};
    return area_of(common);
}

/* Tags never overlap, since half of "#41" would read as another class. Nor do they hide most of a box. */
static bool is_free(const tag_layout *layout, dr_patch tag) {
    for (size_t i = 0; i < layout->tag_count; i++)
        if (overlap_of(tag, layout->tags[i])) return false;
    for (size_t i = 0; i < layout->box_count; i++)
        if (overlap_of(tag, layout->boxes[i]) > area_of(layout->boxes[i]) * 2 / 3) return false;
    return true;
}

/* Tries above the box, inside it, below it and beside it. */
static bool place_tag(tag_layout *layout, dr_patch box, const char *text, uint32_t colour) {
    int height = dr_tag_height(layout->scale), width = dr_tag_width(text, layout->scale);
    int last_top = (int)layout->picture.height - height, last_left = (int)layout->picture.width - width;
    const int corners[][2] = {{box.top - height, box.left}, {box.top - height, box.right - width}, {box.top, box.left},
                              {box.bottom, box.left},       {box.bottom, box.right - width},       {box.top, box.right},
                              {box.top, box.left - width}};
    for (size_t i = 0; last_top >= 0 && last_left >= 0 && i < DR_COUNT(corners); i++) {
        int top = DR_MAX(DR_MIN(corners[i][0], last_top), 0), left = DR_MAX(DR_MIN(corners[i][1], last_left), 0);
        dr_patch tag = {.top = top, .left = left, .bottom = top + height, .right = left + width};
        if (!is_free(layout, tag)) continue;
        dr_paint_tag(layout->picture, top, left, text, layout->scale, colour);
        layout->tags[layout->tag_count++] = tag;
        return true;
    }
    return false;
}

/* In a crowd the number may still find room. Failing that, the box is known by its colour. */
static void tag_mark(tag_layout *layout, dr_class_list classes, const dr_mark *mark) {
    const dr_tag_text labels[] = {dr_class_label(classes, mark->class_number), number_label(mark->class_number)};
    char score[16] = "";
    if (mark->is_prediction) snprintf(score, sizeof score, " %.2f", mark->score);
    for (size_t i = 0; i < DR_COUNT(labels); i++) {
        char text[128];
        snprintf(text, sizeof text, "%s%s%s%s", labels[i].text, score, mark->is_crowd ? " (crowd)" : "",
                 mark->has_no_slot ? " !" : "");
        if (place_tag(layout, mark->patch, text, dr_class_colour(mark->class_number))) return;
    }
}

void dr_overlay_marks(dr_image picture, dr_class_list classes, const dr_mark *marks, size_t count, int scale) {
    tag_layout layout = {.picture = picture, .scale = scale};
    for (size_t i = 0; i < count; i++) {
        if (marks[i].is_hidden) continue;
        dr_patch patch = marks[i].patch;
        bool is_small = DR_MIN(patch.bottom - patch.top, patch.right - patch.left) < 16;
        dr_paint_outline(picture, patch, is_small ? 1 : 2, dr_class_colour(marks[i].class_number));
        if (marks[i].is_prediction) dr_paint_dashes(picture, patch);
        if (layout.box_count < MOST_TAGS) layout.boxes[layout.box_count++] = patch;
    }
    /* Predictions, and boxes without a slot, get the first choice. */
    for (int first = 1; first >= 0; first--)
        for (size_t i = 0; i < count && layout.tag_count < MOST_TAGS; i++)
            if (!marks[i].is_hidden && (marks[i].has_no_slot || marks[i].is_prediction) == first)
                tag_mark(&layout, classes, &marks[i]);
}

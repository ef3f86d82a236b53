/* The report's wording of each issue, and the checks of boxes that are valid but look like mistakes. */
#include "inspect/report/issues.h"

#include <math.h>

const dr_issue_kind dr_issue_kinds[DR_ISSUE_COUNT] = {
    [DR_ISSUE_BAD_RECORD] = {.key = "bad_record",
                             .severity = DR_SEVERITY_PROBLEM,
                             .title = "Records that cannot be read as frames",
                             .advice = "Their boxes are in none of the figures here, and loading stops at them."},
    [DR_ISSUE_BAD_IMAGE] = {.key = "bad_image",
                            .severity = DR_SEVERITY_PROBLEM,
                            .title = "Damaged images",
                            .advice = "The image is cut short, or is of no known format."},
    [DR_ISSUE_NO_IMAGE] = {.key = "no_image",
                           .severity = DR_SEVERITY_PROBLEM,
                           .title = "Records without an image",
                           .advice = "image/encoded is empty, as after an export that left the pictures out."},
    [DR_ISSUE_NO_AREA] = {.key = "no_area",
                          .severity = DR_SEVERITY_PROBLEM,
                          .is_of_boxes = true,
                          .title = "Boxes without area",
                          .advice =
                              "Their edges are equal, reversed or not numbers, which often turns a loss into NaN."},
    [DR_ISSUE_OUTSIDE] = {.key = "outside_image",
                          .severity = DR_SEVERITY_PROBLEM,
                          .is_of_boxes = true,
                          .title = "Boxes that leave the image",
                          .advice = "Their edges are outside 0..1. Records hold fractions of the image, not pixels."},
    [DR_ISSUE_UNKNOWN_CLASS] = {.key = "unknown_class",
                                .severity = DR_SEVERITY_PROBLEM,
                                .is_of_boxes = true,
                                .title = "Boxes of no known class",
                                .advice = "Neither their label nor their text is among the declared classes."},
    [DR_ISSUE_BAD_SHAPE] = {.key = "bad_shape",
                            .severity = DR_SEVERITY_PROBLEM,
                            .title = "Frames with a bad mask, key points, corners or attribute",
                            .advice = "Their boxes can be used, but a build or a load that asks for the shapes stops."},
    [DR_ISSUE_WRONG_SIZE] = {.key = "size_mismatch",
                             .severity = DR_SEVERITY_WARNING,
                             .title = "Images of another size than stated",
                             .advice =
                                 "If the boxes were divided by image/height and image/width, they are misplaced."},
    [DR_ISSUE_TURNED] =
        {.key = "exif_orientation",
         .severity = DR_SEVERITY_WARNING,
         .title = "Images with an EXIF orientation",
         .advice = "Some decoders turn them and TensorFlow's does not, so the boxes suit only one of the two."},
    [DR_ISSUE_DOUBLED] = {.key = "doubled_box",
                          .severity = DR_SEVERITY_WARNING,
                          .is_of_boxes = true,
                          .title = "Boxes on top of each other",
                          .advice = "They overlap with an IoU above 0.9, so one object may be labelled twice."},
    [DR_ISSUE_TINY] = {.key = "tiny_box",
                       .severity = DR_SEVERITY_WARNING,
                       .is_of_boxes = true,
                       .title = "Tiny boxes",
                       .advice = "A side is under 2 pixels of the stored image, which leaves little to learn from."},
    [DR_ISSUE_SLIVER] = {.key = "thin_box",
                         .severity = DR_SEVERITY_NOTE,
                         .is_of_boxes = true,
                         .title = "Very thin boxes",
                         .advice = "One side is over 20 times the other, as after a slip of the mouse."},
    [DR_ISSUE_COLLISION] =
        {.key = "collision",
         .severity = DR_SEVERITY_WARNING,
         .is_of_boxes = true,
         .title = "Collisions in the target maps",
         .advice = "Another box took their cell and anchor, so they are in bboxes but not in the maps. Fitted "
                   "anchors or a larger size may help."},
    [DR_ISSUE_CLASS_CONFLICT] =
        {.key = "class_conflict",
         .severity = DR_SEVERITY_WARNING,
         .is_of_boxes = true,
         .title = "Boxes whose label and class text disagree",
         .advice = "A text that the label map knows decides the class, and otherwise the label does."},
    [DR_ISSUE_EMPTY] = {.key = "empty_frame",
                        .severity = DR_SEVERITY_NOTE,
                        .title = "Frames without boxes",
                        .advice = "They teach the model what background is, unless their labels have gone missing."},
};

static double iou_of(const dr_box *a, const dr_box *b) {
    double height = DR_MIN(a->bottom, b->bottom) - DR_MAX(a->top, b->top);
    double width = DR_MIN(a->right, b->right) - DR_MAX(a->left, b->left);
    return height > 0 && width > 0 ? height * width / (dr_box_area(a) + dr_box_area(b) - height * width) : 0;
}

static void judge_box(dr_frame_view *view, size_t i) {
    /* The pairs of a frame would otherwise grow with the square of its boxes. */
    enum { MOST_NEIGHBOURS = 500 };
    const dr_box *box = &view->boxes.items[i];
    double height = box->bottom - box->top, width = box->right - box->left;
    if (box->drop != DR_KEPT || height <= 0 || width <= 0) return;
    /* Two whole pixels may come back from float32 as a little less. */
    if (fmin(height, width) < 1.999)
        dr_view_flag_box(view, i, DR_ISSUE_TINY);
    else if (fmax(height / width, width / height) > 20.001)
        dr_view_flag_box(view, i, DR_ISSUE_SLIVER);
    for (size_t k = i - DR_MIN(i, MOST_NEIGHBOURS); k < i; k++) {
        if (view->boxes.items[k].drop != DR_KEPT || iou_of(box, &view->boxes.items[k]) <= 0.9) continue;
        dr_view_flag_box(view, i, DR_ISSUE_DOUBLED);
        dr_view_flag_box(view, k, DR_ISSUE_DOUBLED);
    }
}

void dr_view_judge_boxes(dr_frame_view *view) {
    if (view->boxes.count == 0 && !dr_has_issue(view->issues, DR_ISSUE_BAD_RECORD))
        view->issues |= 1u << DR_ISSUE_EMPTY;
    for (size_t i = 0; i < view->boxes.count; i++) judge_box(view, i);
}

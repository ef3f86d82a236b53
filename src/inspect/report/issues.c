#include "inspect/report/issues.h"

#include <math.h>

const dr_issue_kind dr_issue_kinds[DR_ISSUE_COUNT] = {
    [DR_ISSUE_BAD_RECORD] = {"bad_record", DR_SEVERITY_PROBLEM, false, "Records that cannot be read as frames",
                             "Their boxes are in none of the figures here, and loading stops at them."},
    [DR_ISSUE_BAD_IMAGE] = {"bad_image", DR_SEVERITY_PROBLEM, false, "Damaged images",
                            "The image is cut short, or is of no known format."},
    [DR_ISSUE_NO_IMAGE] = {"no_image", DR_SEVERITY_PROBLEM, false, "Records without an image",
                           "image/encoded is empty, as after an export that left the pictures out."},
    [DR_ISSUE_NO_AREA] = {"no_area", DR_SEVERITY_PROBLEM, true, "Boxes without area",
                          "Their edges are equal, reversed or not numbers, which often turns a loss into NaN."},
    [DR_ISSUE_OUTSIDE] = {"outside_image", DR_SEVERITY_PROBLEM, true, "Boxes that leave the image",
                          "They overhang by more than a pixel. Records hold fractions of the image, not pixels."},
    [DR_ISSUE_UNKNOWN_CLASS] = {"unknown_class", DR_SEVERITY_PROBLEM, true, "Boxes of no known class",
                                "Neither their label nor their text is among the declared classes."},
    [DR_ISSUE_WRONG_SIZE] = {"size_mismatch", DR_SEVERITY_WARNING, false, "Images of another size than stated",
                             "If the boxes were divided by image/height and image/width, they are misplaced."},
    [DR_ISSUE_TURNED] = {"exif_orientation", DR_SEVERITY_WARNING, false, "Images with an EXIF orientation",
                         "Some decoders turn them and TensorFlow's does not, so the boxes suit only one of the two."},
    [DR_ISSUE_DOUBLED] = {"doubled_box", DR_SEVERITY_WARNING, true, "Boxes on top of each other",
                          "They overlap with an IoU above 0.9, so one object may be labelled twice."},
    [DR_ISSUE_TINY] = {"tiny_box", DR_SEVERITY_WARNING, true, "Tiny boxes",
                       "A side is under 2 pixels of the stored image, which leaves little to learn from."},
    [DR_ISSUE_SLIVER] = {"thin_box", DR_SEVERITY_NOTE, true, "Very thin boxes",
                         "One side is over 20 times the other, as after a slip of the mouse."},
    [DR_ISSUE_COLLISION] = {"collision", DR_SEVERITY_WARNING, true, "Collisions in the target maps",
                            "Another box took their cell and anchor, so they are in bboxes but not in the maps. Fitted "
                            "anchors or a larger size may help."},
    [DR_ISSUE_EMPTY] = {"empty_frame", DR_SEVERITY_NOTE, false, "Frames without boxes",
                        "They teach the model what background is, unless their labels have gone missing."},
};

static double overlap_of(const dr_box *a, const dr_box *b) {
    double height = DR_MIN(a->bottom, b->bottom) - DR_MAX(a->top, b->top);
    double width = DR_MIN(a->right, b->right) - DR_MAX(a->left, b->left);
    return height > 0 && width > 0 ? height * width / (dr_box_area(a) + dr_box_area(b) - height * width) : 0;
}

static void judge_box(dr_frame_view *view, size_t i) {
    /* The pairs of a frame would otherwise grow with the square of its boxes. */
    enum { MOST_NEIGHBOURS = 500 };
    const dr_box *box = &view->boxes.items[i];
    double height = box->bottom - box->top, width = box->right - box->left;
    if (box->drop != DR_KEPT || height <= 0 || width <= 0) {
        dr_view_flag_box(view, i, DR_ISSUE_NO_AREA);
        return;
    }
    if (box->top < -1 || box->left < -1 || box->bottom > (double)view->size[0] + 1 ||
        box->right > (double)view->size[1] + 1)
        dr_view_flag_box(view, i, DR_ISSUE_OUTSIDE);
    /* Two whole pixels may come back from float32 as a little less. */
    if (fmin(height, width) < 1.999)
        dr_view_flag_box(view, i, DR_ISSUE_TINY);
    else if (fmax(height / width, width / height) > 20.001)
        dr_view_flag_box(view, i, DR_ISSUE_SLIVER);
    for (size_t k = i - DR_MIN(i, MOST_NEIGHBOURS); k < i; k++)
        if (view->boxes.items[k].drop == DR_KEPT && overlap_of(box, &view->boxes.items[k]) > 0.9)
            dr_view_flag_box(view, i, DR_ISSUE_DOUBLED), dr_view_flag_box(view, k, DR_ISSUE_DOUBLED);
}

void dr_view_judge_boxes(dr_frame_view *view) {
    if (view->boxes.count == 0 && !dr_has_issue(view->issues, DR_ISSUE_BAD_RECORD))
        view->issues |= 1u << DR_ISSUE_EMPTY;
    for (size_t i = 0; i < view->boxes.count; i++) judge_box(view, i);
}

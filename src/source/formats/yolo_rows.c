/* Parses the rows of a YOLO label file: boxes, polygons or key points. */
#include "source/formats/yolo.h"

#include <math.h>

#include "source/formats/shapes.h"
#include "text/number.h"

#define FAR_OUTSIDE "far outside 0..1; YOLO takes fractions of the image, not pixels"

enum { MOST_UNNAMED_CLASSES = 10000 };
enum { X, Y, WIDTH, HEIGHT, BOX_FIELDS }; /* A row's numbers after the class. X and Y are the centre. */

static const char *class_name(dr_label_sheet *sheet, const dr_yolo_names *list, const char *field, uint32_t line,
                              dr_path *digits) {
    int64_t number;
    size_t count = list->names ? list->count : MOST_UNNAMED_CLASSES;
    if (!dr_parse_whole(field, &number)) {
        dr_sheet_fault(sheet, line, "the row starts with '%.80s', not a class number", field);
    } else if (number < 0 || (uint64_t)number >= count || (list->names && !list->names[number])) {
        dr_sheet_fault(sheet, line, "class id %" PRId64 " has no name; there are %zu, from 0", number, count);
    } else {
        if (!list->names) *digits = dr_path_format("%" PRId64, number);
        return list->names ? list->names[number] : digits->text;
    }
    return NULL;
}

/* Whether a row that has a polygon's length is a box with landmarks, whose extent is `rest`. */
static bool has_landmarks(const double box[BOX_FIELDS], dr_area rest, int64_t point_count) {
    if (fmax(fmax(box[X], box[Y]), fmax(box[WIDTH], box[HEIGHT])) > 1) return false;
    /* -1 marks an unknown landmark, and 2 a visible one. No vertex lies a whole image outside its image. */
    if (fmin(rest.top, rest.left) <= -1 || fmax(rest.bottom, rest.right) >= 2) return true;
    if (point_count < 3) return false;
    if (rest.top == 0 && rest.left == 0 && rest.bottom == 0 && rest.right == 0) return true;
    /* Else the points must spread around the box's centre and stay inside it. Many a polygon does that too, but not
     * while its second vertex, the box's size, lies far from all the others on both axes. */
    const double low[] = {[X] = rest.left, [Y] = rest.top}, high[] = {[X] = rest.right, [Y] = rest.bottom};
    for (int axis = X; axis <= Y; axis++) {
        double centre = box[axis], side = box[WIDTH + axis];
        if (low[axis] >= centre || high[axis] <= centre || high[axis] - low[axis] < side / 5) return false;
        if (low[axis] < centre - side / 2 || high[axis] > centre + side / 2) return false;
        if (fabs(side - centre) <= side) return false;
    }
    return true;
}

/* Trackers write -1 for a box without a track. */
static bool is_score_or_track(double value) {
    return (value >= 0 && value <= 1) || (value >= -1 && value == floor(value));
}

/* With two numbers a point, a negative one means that it is not labelled, and Ultralytics gives the others a 1. */
static void read_keypoints(dr_label_sheet *sheet, const dr_yolo_set *set, uint32_t line, const char *fields) {
    size_t each = (size_t)set->fields_per_keypoint;
    if (!dr_sheet_meets(sheet, DR_KEYPOINTS)) return;
    const char *cause = each == 2 || each == 3 ? NULL : "`kpt_shape` gives a key point neither two numbers nor three";
    dr_sheet_start_numbers(sheet);
    for (int64_t done = 0; !cause && done < set->keypoint_fields; done += set->fields_per_keypoint) {
        double point[3] = {0};
        for (size_t i = 0; i < each; i++) {
            if (!dr_parse_finite(fields, &point[i])) cause = "a key point has a field that is not a finite number";
            fields += strlen(fields) + 1;
        }
        if (each == 2) point[2] = point[X] >= 0 && point[Y] >= 0;
        if (point[2] != 0 && fmax(point[X], point[Y]) > 2) cause = "a key point is " FAR_OUTSIDE;
        for (size_t i = 0; i < DR_COUNT(point); i++) dr_sheet_push(sheet, point[i]);
    }
    if (cause)
        dr_sheet_shape_fault(sheet, line, "%s", cause);
    else
        dr_sheet_add_keypoints(sheet, line, dr_sheet_numbers(sheet));
}

/* Four corners look like any polygon, so only the user can tell that they are a turned box. */
static void add_polygon(dr_label_sheet *sheet, uint32_t line, int64_t count) {
    dr_sheet_add_ring(sheet, line, dr_sheet_numbers(sheet));
    if (dr_sheet_is_asked_for(sheet, DR_ORIENTED))
        dr_sheet_add_corners(sheet, line, dr_sheet_numbers(sheet));
    else
        sheet->shapes.polygons |= count == 2 * DR_CORNER_COUNT ? DR_QUADRILATERALS : DR_OTHER_POLYGONS;
}

static void read_geometry(dr_label_sheet *sheet, const dr_yolo_set *set, char *row, dr_box *box) {
    double first[BOX_FIELDS] = {0}, last = 0;
    dr_bounds rest = {0};
    int64_t count = 0;
    dr_sheet_start_numbers(sheet);
    dr_buf_clear(&sheet->scratch);
    for (const char *field; (field = dr_field_next(&row)) && field[0] != '#'; count++) {
        double value = 0;
        if (count < BOX_FIELDS || !set->keypoint_fields)
            dr_sheet_number(sheet, box->place, "a coordinate", field, &value);
        else if (dr_sheet_keeps(sheet, DR_KEYPOINTS))
            dr_buf_append(&sheet->scratch, field, strlen(field) + 1);
        dr_sheet_push(sheet, value);
        if (count < BOX_FIELDS)
            first[count] = value;
        else if (count % 2)
            dr_bounds_add(&rest, last, value);
        last = value;
    }
    /* A box may be followed by a score or a track, or by key points. */
    int64_t extra = count - BOX_FIELDS;
    if (extra == 1 && !is_score_or_track(last)) {
        dr_sheet_fault(sheet, box->place,
                       "the sixth field, %g, is neither a score nor a track; if it is an angle, write the turned box "
                       "as its four corners",
                       last);
    } else if (extra == 0 || extra == 1 || (set->keypoint_fields && extra == set->keypoint_fields)) {
        box->left = first[X] - first[WIDTH] / 2;
        box->top = first[Y] - first[HEIGHT] / 2;
        box->right = first[X] + first[WIDTH] / 2;
        box->bottom = first[Y] + first[HEIGHT] / 2;
        if (extra > 1 && !sheet->scratch.failed)
            read_keypoints(sheet, set, box->place, (const char *)sheet->scratch.data);
    } else if (extra < 0 || set->keypoint_fields || count % 2) {
        dr_sheet_fault(sheet, box->place, "the row has %" PRId64 " fields, but %s", count + 1,
                       set->keypoint_fields ? "`kpt_shape` asks for another number"
                                            : "a box has 5 and a polygon an odd number; key points need `kpt_shape`");
    } else if (has_landmarks(first, rest.edges, extra / 2)) {
        dr_sheet_fault(sheet, box->place,
                       "the row looks like a box and %" PRId64 " numbers of landmarks, not like a polygon; key points "
                       "need `kpt_shape` in the YAML",
                       extra);
    } else {
        dr_bounds_add(&rest, first[X], first[Y]);
        dr_bounds_add(&rest, first[WIDTH], first[HEIGHT]);
        dr_box_set_edges(box, rest.edges);
        add_polygon(sheet, box->place, count);
    }
    if (fmax(box->right, box->bottom) > 2) dr_sheet_fault(sheet, box->place, "the coordinates are " FAR_OUTSIDE);
}

dr_status dr_yolo_parse(dr_label_sheet *sheet, const void *set, dr_error *err) {
    const dr_yolo_names *names = dr_yolo_names_for(set, sheet->frame->labels);
    dr_lines lines;
    dr_path digits;
    DR_TRY(dr_sheet_lines(sheet, &lines, err));
    for (char *row; !dr_sheet_is_full(sheet) && (row = dr_lines_next(&lines));) {
        if (row[0] == '#') continue;
        dr_box box = {.place = lines.number};
        const char *name = class_name(sheet, names, dr_field_next(&row), lines.number, &digits);
        read_geometry(sheet, set, row, &box);
        DR_TRY(dr_buf_status(&sheet->scratch, err));
        DR_TRY(dr_sheet_add(sheet, name, box, err));
    }
    return DR_OK;
}

/* Reads `bbox`, `segmentation` in its three forms, `keypoints` and CVAT's `attributes`. */
#include "source/formats/coco_shapes.h"

#include "frame/shapes/runs.h"
#include "source/formats/shapes.h"
#include "text/json_read.h"
#include "text/number.h"

bool dr_coco_has_bbox(const dr_value *annotation) {
    const dr_value *bbox = dr_value_get(annotation, "bbox");
    return bbox && (bbox->kind != DR_VALUE_LIST || bbox->count > 0);
}

static bool read_bbox(const dr_value *list, dr_box *box) {
    enum { X, Y, WIDTH, HEIGHT, NUMBERS };
    double numbers[NUMBERS] = {0}, *number = numbers;
    if (list->kind != DR_VALUE_LIST || list->count != NUMBERS) return false;
    DR_EACH(item, list) {
        if (!dr_parse_finite(item->text, number++)) return false;
    }
    box->left = numbers[X];
    box->top = numbers[Y];
    box->right = numbers[X] + numbers[WIDTH];
    box->bottom = numbers[Y] + numbers[HEIGHT];
    return true;
}

static const char OTHER_SIZE[] = "has a `size` that is not that of its image";

/* These give the cause if the shape is bad; else NULL. */

static const char *read_polygon(dr_label_sheet *sheet, const dr_value *numbers, uint32_t place, dr_bounds *extent) {
    if (numbers->kind != DR_VALUE_LIST) return "is neither polygons nor runs";
    if (numbers->count % 2) return "has a polygon with an odd number of coordinates";
    dr_sheet_start_numbers(sheet);
    for (const dr_value *pair = numbers->first; pair; pair = pair->next->next) {
        double x, y;
        if (!dr_parse_finite(pair->text, &x) || !dr_parse_finite(pair->next->text, &y))
            return "has a coordinate that is not a finite number";
        dr_bounds_add(extent, x, y);
        dr_sheet_push(sheet, x);
        dr_sheet_push(sheet, y);
    }
    if (numbers->count) dr_sheet_add_ring(sheet, place, dr_sheet_numbers(sheet));
    return NULL;
}

static const char *read_runs(dr_label_sheet *sheet, const dr_value *rle, const uint32_t stated[2], dr_bounds *extent) {
    const dr_value *size = dr_value_get(rle, "size"), *counts = dr_value_get(rle, "counts");
    uint32_t height, width;
    if (!counts || !size || size->count != 2 || !dr_parse_side(size->first->text, &height) ||
        !dr_parse_side(size->last->text, &width))
        return "is neither polygons nor runs";
    dr_buf *runs = dr_sheet_start_runs(sheet);
    size_t start = dr_runs_start(runs);
    bool fits = dr_runs_add_packed(runs, dr_bytes_of(counts->text));
    DR_EACH(count, counts) {
        int64_t run;
        fits = fits && dr_parse_whole(count->text, &run) && dr_runs_add(runs, run);
    }
    if (!fits || !dr_runs_finish(runs, start, (size_t[]){height, width}, DR_DOWN_COLUMNS))
        return "has runs that do not add up to their `size`";
    extent->edges = dr_sheet_add_runs(sheet);
    /* A mask that was made for a scaled copy of the image would lie in that copy's pixels. */
    if ((stated[0] && stated[0] != height) || (stated[1] && stated[1] != width)) return OTHER_SIZE;
    return NULL;
}

static const char *read_segmentation(dr_label_sheet *sheet, const dr_value *shape, const uint32_t size[2],
                                     uint32_t place, dr_bounds *extent) {
    if (dr_streq(shape->text, DR_JSON_TOO_BULKY)) return "has more numbers than the limit of 4000000";
    if (shape->kind != DR_VALUE_LIST) return read_runs(sheet, shape, size, extent);
    if (shape->first->kind == DR_VALUE_MAP) return "is a list of maps, and neither polygons nor runs";
    if (shape->first->kind != DR_VALUE_LIST) return read_polygon(sheet, shape, place, extent);
    DR_EACH(polygon, shape) {
        const char *cause = read_polygon(sheet, polygon, place, extent);
        if (cause) return cause;
    }
    return NULL;
}

static bool is_empty(const dr_value *value) { return !value || (value->count == 0 && !value->text[0]); }

static void read_mask(dr_label_sheet *sheet, const dr_value *annotation, const uint32_t size[2], dr_box *box) {
    const dr_value *shape = dr_value_get(annotation, "segmentation");
    bool gives_box = !dr_coco_has_bbox(annotation);
    dr_bounds extent = {0};
    if (is_empty(shape) || (shape->count == 1 && shape->first->kind == DR_VALUE_LIST && is_empty(shape->first))) return;
    if (!dr_sheet_meets(sheet, DR_MASKS) && !gives_box) return;
    const char *cause = read_segmentation(sheet, shape, size, box->place, &extent);
    if (gives_box) dr_box_set_edges(box, extent.edges);
    if (!cause) return;
    /* The last two texts are part of the fingerprints of folders that skipped such frames. */
    if (!gives_box)
        dr_sheet_shape_fault(sheet, box->place, "its `segmentation` %s", cause);
    else if (cause == OTHER_SIZE)
        dr_sheet_fault(sheet, box->place, "it has no `bbox`, and its mask's `size` is not that of its image");
    else
        dr_sheet_fault(sheet, box->place,
                       "it has no `bbox`, and its `segmentation` is neither polygons nor runs that fill their `size`");
}

void dr_coco_read_keypoints(dr_label_sheet *sheet, const dr_value *annotation, uint32_t place) {
    const dr_value *list = dr_value_get(annotation, "keypoints");
    if (is_empty(list) || !dr_sheet_meets(sheet, DR_KEYPOINTS)) return;
    bool are_numbers = list->kind == DR_VALUE_LIST;
    dr_sheet_start_numbers(sheet);
    DR_EACH(item, list) {
        /* An unlabelled point may have NaN for its place, which is read as null. */
        double number = NAN;
        are_numbers &= item->kind == DR_VALUE_NULL || dr_parse_finite(item->text, &number);
        dr_sheet_push(sheet, number);
    }
    if (are_numbers)
        dr_sheet_add_keypoints(sheet, place, dr_sheet_numbers(sheet));
    else
        dr_sheet_shape_fault(sheet, place, "its `keypoints` are not a list of numbers");
}

void dr_coco_read_object(dr_label_sheet *sheet, const dr_value *annotation, const uint32_t size[2], dr_box *box) {
    const dr_value *attributes = dr_value_get(annotation, "attributes");
    double degrees;
    if (dr_coco_has_bbox(annotation)) {
        if (!read_bbox(dr_value_get(annotation, "bbox"), box))
            dr_sheet_fault(sheet, box->place, "its `bbox` is not four finite numbers");
        else if (dr_parse_finite(dr_value_text_of(attributes, "rotation"), &degrees))
            dr_sheet_turn_box(sheet, box, degrees); /* CVAT writes the box as it was before it was turned. */
    }
    read_mask(sheet, annotation, size, box);
    dr_sheet_add_own_attribute(sheet, box->place, "track_id", dr_value_text_of(annotation, "track_id"));
    dr_sheet_add_own_attributes(sheet, box->place, attributes);
}

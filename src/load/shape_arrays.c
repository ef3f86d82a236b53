/* Masks are painted only here, once the batch's size is known. */
#include "load/shape_arrays.h"

enum { KEYPOINT_VALUES = 3, ROTATED_VALUES = 5 };

bool dr_has_field_array(const dr_load_fields *fields, size_t array) {
    return array < DR_SHAPE_ARRAY_COUNT ? fields->gives[array]
                                        : array - DR_SHAPE_ARRAY_COUNT < fields->schema.attribute_count;
}

dr_field dr_field_array_of(const dr_load_fields *fields, size_t array, int64_t height, int64_t width) {
    if (array >= DR_SHAPE_ARRAY_COUNT) {
        const dr_attribute *attribute = &fields->schema.attributes[array - DR_SHAPE_ARRAY_COUNT];
        return (dr_field){.name = attribute->name,
                          .dtype = attribute->is_whole ? DR_INT64 : DR_FLOAT32,
                          .rank = attribute->width > 1,
                          .shape = {attribute->width}};
    }
    int64_t rows = dr_mask_side(fields, height), columns = dr_mask_side(fields, width);
    int64_t points = (int64_t)fields->schema.keypoint_count;
    const dr_field all[DR_SHAPE_ARRAY_COUNT] = {
        [DR_ARRAY_MASKS] = {.dtype = DR_UINT8, .rank = 2, .shape = {rows, columns}},
        [DR_ARRAY_KEYPOINTS] = {.dtype = DR_FLOAT32, .rank = 2, .shape = {points, KEYPOINT_VALUES}},
        [DR_ARRAY_ORIENTED] = {.dtype = DR_FLOAT32, .rank = 2, .shape = {DR_CORNER_COUNT, 2}},
        [DR_ARRAY_INSTANCE_MAP] = {.dtype = DR_INT32, .rank = 2, .shape = {rows, columns}},
        [DR_ARRAY_ROTATED_BOXES] = {.dtype = DR_FLOAT32, .rank = 1, .shape = {ROTATED_VALUES}},
    };
    dr_field field = all[array];
    field.name = dr_shape_array_name(array);
    return field;
}

static const dr_shape *shapes_of(const dr_frame_row *row, size_t box) {
    return dr_shapes_of(dr_buf_bytes(&row->shapes), &row->boxes.items[box]);
}

static dr_point in_batch(const dr_field_arrays *arrays, dr_vertex vertex) {
    return (dr_point){vertex.x + (double)arrays->offset[1], vertex.y + (double)arrays->offset[0]};
}

/* ---- Masks */

static size_t mask_side(const dr_field_arrays *arrays, size_t axis) {
    return (size_t)dr_mask_side(arrays->fields, (int64_t)arrays->size[axis]);
}

static dr_status paint(const dr_field_arrays *arrays, const dr_frame_row *row, size_t box, dr_error *err) {
    size_t stride = (size_t)arrays->fields->mask_stride, starts[2], ends[2];
    double scale = 1 / (double)stride;
    for (size_t axis = 0; axis < 2; axis++) {
        starts[axis] = arrays->offset[axis] / stride;
        ends[axis] = (arrays->offset[axis] + row->size[axis] + stride - 1) / stride;
    }
    dr_mask_grid grid = {
        .scale = {scale, scale},
        .shift = {(double)arrays->offset[1] * scale, (double)arrays->offset[0] * scale},
        .bounds = {.top = starts[0], .left = starts[1], .height = ends[0] - starts[0], .width = ends[1] - starts[1]}};
    return dr_mask_paint(arrays->mask, shapes_of(row, box), DR_MASK_KINDS, grid, err);
}

typedef struct {
    size_t area, number;
    dr_box box;
} measured_box;

static int largest_then_in_order(const void *first, const void *second) {
    const measured_box *a = first, *b = second;
    return a->area != b->area ? DR_COMPARE(b->area, a->area) : DR_COMPARE(a->number, b->number);
}

static dr_status sort_by_mask_area(const dr_field_arrays *arrays, dr_frame_row *row, dr_error *err) {
    measured_box *measured = calloc(row->boxes.count + 1, sizeof *measured);
    dr_status st = measured ? DR_OK : dr_fail_nomem(err);
    for (size_t i = 0; st == DR_OK && i < row->boxes.count; i++) {
        st = paint(arrays, row, i, err);
        measured[i] = (measured_box){.area = dr_mask_area(arrays->mask), .number = i, .box = row->boxes.items[i]};
    }
    if (st == DR_OK) qsort(measured, row->boxes.count, sizeof *measured, largest_then_in_order);
    for (size_t i = 0; st == DR_OK && i < row->boxes.count; i++) row->boxes.items[i] = measured[i].box;
    free(measured);
    return st;
}

static dr_status write_mask(const dr_field_arrays *arrays, const dr_frame_row *row, size_t box, dr_error *err) {
    uint8_t *masks = arrays->starts[DR_ARRAY_MASKS];
    int32_t *map = arrays->starts[DR_ARRAY_INSTANCE_MAP];
    size_t width = mask_side(arrays, 1);
    DR_TRY(paint(arrays, row, box, err));
    if (masks) dr_mask_copy(arrays->mask, masks + box * mask_side(arrays, 0) * width, width);
    dr_rect place = arrays->mask->place;
    for (size_t y = 0; map && y < place.height; y++) {
        const uint8_t *ones = dr_mask_row(arrays->mask, y);
        int32_t *owners = map + (place.top + y) * width + place.left;
        for (size_t x = 0; x < place.width; x++) owners[x] = ones[x] ? (int32_t)box + 1 : owners[x];
    }
    return DR_OK;
}

/* ---- Points */

static void write_keypoints(const dr_field_arrays *arrays, const dr_shape *shape, float *out) {
    for (size_t i = 0; shape && i < shape->count; i++) {
        const dr_keypoint *point = (const dr_keypoint *)dr_shape_items(shape) + i;
        dr_point at = in_batch(arrays, point->at);
        float *values = out + (size_t)point->number * KEYPOINT_VALUES;
        values[0] = (float)at.x;
        values[1] = (float)at.y;
        values[2] = (float)point->visibility;
    }
}

static void write_corners(const dr_field_arrays *arrays, const dr_shape *shape, float *out) {
    for (size_t i = 0; i < DR_CORNER_COUNT; i++) {
        dr_point at = in_batch(arrays, ((const dr_vertex *)dr_shape_items(shape))[i]);
        out[2 * i] = (float)at.x;
        out[2 * i + 1] = (float)at.y;
    }
}

/* The longer side comes first, at an angle from -pi/4 up to 3pi/4. */
static void write_rotated_box(const dr_field_arrays *arrays, const dr_frame_row *row, const dr_box *box,
                              const dr_shape *shape, float *out) {
    const dr_vertex *corners = dr_shape_items(shape);
    dr_ring_point points[DR_MOST_CUT_CORNERS];
    bool has_place = true;
    dr_area edges = dr_box_pixel_edges(box, row->size);
    for (size_t i = 0; i < DR_CORNER_COUNT; i++) has_place &= isfinite(corners[i].x + corners[i].y);
    for (size_t i = 0; i < DR_CORNER_COUNT; i++)
        points[i] =
            (dr_ring_point){.at = has_place ? (dr_point){corners[i].x, corners[i].y} : dr_area_corner(edges, i)};
    dr_rotated_box rotated = dr_rotated_box_around(points);
    if (dr_box_was_cropped(box) || row->is_composed || row->has_to_source) {
        /* The box is the bounds of what shows, so it cuts off all the rest. */
        size_t count = dr_corners_cut_to(points, edges);
        if (count) rotated = dr_rotated_box_at(points, count, rotated.angle);
    }
    double angle = rotated.angle + (rotated.width < rotated.height ? M_PI / 2 : 0);
    out[0] = (float)(rotated.centre.x + (double)arrays->offset[1]);
    out[1] = (float)(rotated.centre.y + (double)arrays->offset[0]);
    out[2] = (float)fmax(rotated.width, rotated.height);
    out[3] = (float)fmin(rotated.width, rotated.height);
    out[4] = (float)(angle - floor(angle / M_PI + 0.25) * M_PI);
}

static void write_attribute(const dr_attribute *attribute, const dr_shape *shape, size_t box, void *out) {
    const double *values = shape ? dr_shape_items(shape) : NULL;
    for (size_t k = 0, i = box * attribute->width; k < attribute->width; k++, i++) {
        if (attribute->is_whole)
            ((int64_t *)out)[i] = values ? (int64_t)values[k] : DR_NO_WHOLE_VALUE;
        else
            ((float *)out)[i] = values ? (float)values[k] : NAN;
    }
}

/* ---- The row */

static void write_numbers(const dr_field_arrays *arrays, const dr_frame_row *row, size_t box) {
    const dr_shape_schema *schema = &arrays->fields->schema;
    const dr_shape *first = shapes_of(row, box), *corners = dr_shapes_find(first, DR_SHAPE_CORNERS);
    float *keypoints = arrays->starts[DR_ARRAY_KEYPOINTS], *oriented = arrays->starts[DR_ARRAY_ORIENTED];
    float *rotated = arrays->starts[DR_ARRAY_ROTATED_BOXES];
    if (keypoints)
        write_keypoints(arrays, dr_shapes_find(first, DR_SHAPE_KEYPOINTS),
                        keypoints + box * schema->keypoint_count * KEYPOINT_VALUES);
    if (oriented && corners) write_corners(arrays, corners, oriented + box * 2 * DR_CORNER_COUNT);
    if (rotated && corners)
        write_rotated_box(arrays, row, &row->boxes.items[box], corners, rotated + box * ROTATED_VALUES);
    for (size_t i = 0; i < schema->attribute_count; i++)
        write_attribute(&schema->attributes[i], dr_shapes_find_attribute(first, i), box,
                        arrays->starts[DR_SHAPE_ARRAY_COUNT + i]);
}

dr_status dr_field_arrays_write(const dr_field_arrays *arrays, dr_frame_row *row, dr_error *err) {
    if (arrays->starts[DR_ARRAY_INSTANCE_MAP]) DR_TRY(sort_by_mask_area(arrays, row, err));
    for (size_t box = 0; box < row->boxes.count; box++) {
        if (arrays->fields->schema.has[DR_MASKS]) DR_TRY(write_mask(arrays, row, box, err));
        write_numbers(arrays, row, box);
    }
    return DR_OK;
}

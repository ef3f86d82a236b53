/* Also makes the checks that need the picture's size. */
#include "convert/source_shapes.h"

static dr_status check_runs(const dr_shape *first, const size_t size[2], dr_error *err) {
    DR_EACH_SHAPE(shape, first) {
        if (shape->kind != DR_SHAPE_RUNS) continue;
        const uint32_t *own = ((const dr_runs *)dr_shape_items(shape))->picture_size;
        if ((own[0] || own[1]) && (own[0] != size[0] || own[1] != size[1]))
            return dr_fail(err, DR_ERR_DATA, DR_MASK_OF_OTHER_SIZE, (size_t)own[1], (size_t)own[0], size[1], size[0]);
    }
    return DR_OK;
}

static bool lies_outside(dr_area bounds, dr_area box) {
    dr_area both = dr_area_common(bounds, box);
    return !dr_area_is_empty(box) && (both.top > both.bottom + 1 || both.left > both.right + 1);
}

/* A key point may well lie outside its box, but not all of them within the picture's first pixel. */
static bool are_fractions(const dr_shape *keypoints) {
    const dr_keypoint *points = dr_shape_items(keypoints);
    bool has_fraction = false;
    for (size_t i = 0; i < keypoints->count; i++) {
        dr_vertex at = points[i].at;
        if (DR_MIN(at.x, at.y) < 0 || DR_MAX(at.x, at.y) > 1) return false;
        has_fraction |= at.x != floorf(at.x);
    }
    return has_fraction;
}

/* Finds shapes in fractions beside a box in pixels, and the reverse. */
static dr_status check_units(const dr_shape *first, dr_area box, dr_error *err) {
    const dr_shape *keypoints = dr_shapes_find(first, DR_SHAPE_KEYPOINTS);
    dr_area bounds = DR_NOWHERE;
    DR_EACH_SHAPE(shape, first) {
        if (shape->kind == DR_SHAPE_RING || shape->kind == DR_SHAPE_CORNERS)
            bounds = dr_area_union(bounds, dr_vertices_bounds(shape));
    }
    if (!dr_area_is_empty(bounds) && lies_outside(bounds, box))
        return dr_fail(err, DR_ERR_DATA, "its outline lies wholly outside its box; are they in different units?");
    if (keypoints && are_fractions(keypoints) && lies_outside((dr_area){.bottom = 1, .right = 1}, box))
        return dr_fail(err, DR_ERR_DATA, "its key points all lie within 0..1, far from its box; are they fractions?");
    return DR_OK;
}

static dr_status settle_object(const dr_shape *first, const dr_box *box, dr_label_units units, dr_error *err) {
    if (first->kind == DR_SHAPE_FAULT) return dr_fail(err, DR_ERR_DATA, "%s", (const char *)dr_shape_items(first));
    DR_TRY(check_runs(first, units.measured_on, err));
    dr_point scale = {units.scale[1], units.scale[0]}, of_points = scale;
    if (units.in_fractions)
        of_points = (dr_point){scale.x * (double)units.measured_on[1], scale.y * (double)units.measured_on[0]};
    dr_shapes_scale(first, of_points, scale);
    return check_units(first, dr_box_edges(box), err);
}

dr_status dr_frame_take_shapes(dr_frame *frame, const dr_dataset_plan *dataset, dr_label_units units, dr_buf *memory,
                               uint32_t *place, dr_error *err) {
    dr_status first_fault = DR_OK;
    dr_buf_clear(memory);
    DR_EACH_KEPT(box, frame) {
        size_t start = memory->size;
        if (!box->shapes) continue;
        DR_TRY(dr_source_read_shapes(dataset->source, box, memory, err));
        box->shapes = (uint32_t)(start / sizeof(dr_shape) + 1);
        if (settle_object(dr_shapes_of(dr_buf_bytes(memory), box), box, units, first_fault ? NULL : err) == DR_OK)
            continue;
        if (first_fault == DR_OK) *place = box->place;
        first_fault = DR_ERR_DATA;
        box->shapes = 0;
    }
    frame->source_shapes = dr_buf_bytes(memory);
    return first_fault;
}

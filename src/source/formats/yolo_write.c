/* Writes data.yaml, and labels/<split>/ for the pictures in images/<split>/. A row is what the task makes it. */
#include "source/writer.h"
#include "text/number.h"

enum { DECIMALS = 7 };

static dr_split_places places(const dr_written_split *split) {
    return (dr_split_places){.pictures = dr_path_format("images/%s", split->name),
                             .labels = dr_path_format("labels/%s", split->name)};
}

static void put_number(dr_buf *out, double value) {
    dr_buf_puts(out, " ");
    dr_buf_decimal(out, value, DECIMALS);
}

/* One object's row. */
typedef struct {
    const size_t *size;
    dr_buf *out;
    bool clips, has_clipped;
} row;

static void put_vertex(row *r, dr_vertex vertex) {
    const double fractions[] = {vertex.x / (double)r->size[1], vertex.y / (double)r->size[0]};
    for (size_t i = 0; i < 2; i++) {
        double kept = r->clips ? fmin(fmax(fractions[i], 0), 1) : fractions[i];
        r->has_clipped |= fabs(kept - fractions[i]) > 1e-6;
        put_number(r->out, kept);
    }
}

static void put_box(const dr_box *box, dr_buf *out) {
    put_number(out, (box->left + box->right) / 2);
    put_number(out, (box->top + box->bottom) / 2);
    put_number(out, box->right - box->left);
    put_number(out, box->bottom - box->top);
}

static void put_box_as_outline(const dr_box *box, dr_frame_texts *out) {
    for (size_t i = 0; i < DR_CORNER_COUNT; i++) {
        dr_point corner = dr_area_corner(dr_box_edges(box), i);
        put_number(&out->labels, corner.x);
        put_number(&out->labels, corner.y);
    }
}

static size_t nearest_vertex(const dr_shape *ring, dr_vertex to) {
    const dr_vertex *vertices = dr_shape_items(ring);
    size_t nearest = 0;
    for (size_t i = 1; i < ring->count; i++)
        if (hypotf(vertices[i].x - to.x, vertices[i].y - to.y) <
            hypotf(vertices[nearest].x - to.x, vertices[nearest].y - to.y))
            nearest = i;
    return nearest;
}

/* A row holds one ring. So it goes round each part and hole, on to the next, and at last all the way back, which
 * encloses nothing. Gives the number of rings. */
static size_t put_rings(row *r, const dr_shape *first, dr_buf *entries) {
    size_t count = 0, done = 0;
    DR_EACH_SHAPE(shape, first) { count += shape->kind == DR_SHAPE_RING; }
    dr_vertex *entered = dr_buf_reset(entries, count * sizeof *entered);
    DR_EACH_SHAPE(ring, first) {
        if (ring->kind != DR_SHAPE_RING || !entered) continue;
        const dr_vertex *vertices = dr_shape_items(ring);
        size_t start = done ? nearest_vertex(ring, entered[done - 1]) : 0;
        for (size_t i = 0; i < ring->count + (count > 1); i++) put_vertex(r, vertices[(start + i) % ring->count]);
        entered[done++] = vertices[start];
    }
    for (; done > 2; done--) put_vertex(r, entered[done - 2]);
    return count;
}

/* In one ring, parts that overlap would cancel out. And to pull a far vertex into the picture would turn its edges. */
static bool needs_tracing(const dr_shape *first, const size_t size[2]) {
    dr_area all = DR_NOWHERE;
    DR_EACH_SHAPE(shape, first) {
        if (shape->kind == DR_SHAPE_RUNS) return true;
        if (shape->kind != DR_SHAPE_RING) continue;
        dr_area own = dr_vertices_bounds(shape);
        if (!dr_area_is_empty(dr_area_common(own, all))) return true;
        all = dr_area_union(own, all);
    }
    return fmin(all.top, all.left) < -1 || all.bottom > (double)size[0] + 1 || all.right > (double)size[1] + 1;
}

static dr_status put_outline(row *r, const dr_shape *shapes, const dr_box *box, dr_frame_texts *out, dr_error *err) {
    if (needs_tracing(shapes, r->size)) {
        DR_TRY(dr_mask_paint(&out->mask, shapes, DR_MASK_KINDS, dr_mask_grid_of(r->size), err));
        dr_buf_clear(&out->scratch);
        dr_mask_trace(&out->mask, &out->scratch);
        bool has_rings = dr_shapes_close(&out->scratch, 0);
        DR_TRY(dr_buf_status(&out->scratch, err));
        shapes = has_rings ? (const dr_shape *)out->scratch.data : NULL;
    }
    r->clips = true;
    size_t rings = put_rings(r, shapes, &out->mask.scratch);
    if (rings == 0) put_box_as_outline(box, out);
    out->changes[DR_CHANGE_BOX_AS_OUTLINE] += rings == 0;
    out->changes[DR_CHANGE_JOINED] += rings > 1;
    return dr_buf_status(&out->mask.scratch, err);
}

/* Corners may overhang, but Ultralytics passes over a picture where their bounds have no centre or size within 0..1. */
static void put_corners(row *r, const dr_shape *corners) {
    dr_area bounds = dr_vertices_bounds(corners);
    double height = (double)r->size[0], width = (double)r->size[1];
    r->clips = bounds.right - bounds.left > width || bounds.bottom - bounds.top > height ||
               fabs(bounds.left + bounds.right - width) > width || fabs(bounds.top + bounds.bottom - height) > height;
    for (size_t i = 0; i < DR_CORNER_COUNT; i++) put_vertex(r, ((const dr_vertex *)dr_shape_items(corners))[i]);
}

static void put_keypoints(row *r, const dr_shape *shape, size_t count) {
    dr_keypoint all[DR_MOST_KEYPOINTS];
    dr_keypoints_spread(shape, count, all);
    for (size_t i = 0; i < count; i++) {
        put_vertex(r, all[i].at);
        put_number(r->out, all[i].visibility);
    }
}

static dr_status write_frame(const dr_written_frame *written, dr_frame_texts *out, dr_error *err) {
    dr_task task = written->set->task;
    DR_EACH_KEPT(box, written->frame) {
        const dr_shape *shapes = dr_frame_shapes_of(written->frame, box),
                       *corners = dr_shapes_find(shapes, DR_SHAPE_CORNERS);
        row r = {.size = written->frame->size, .out = &out->labels};
        dr_buf_decimal(&out->labels, box->class_id, 0);
        if (task == DR_TASK_SEGMENT)
            DR_TRY(put_outline(&r, shapes, box, out, err));
        else if (task == DR_TASK_OBB && corners)
            put_corners(&r, corners);
        else if (task == DR_TASK_OBB)
            put_box_as_outline(box, out);
        else
            put_box(box, &out->labels);
        if (task == DR_TASK_POSE)
            put_keypoints(&r, dr_shapes_find(shapes, DR_SHAPE_KEYPOINTS), written->set->shapes->keypoint_count);
        out->changes[DR_CHANGE_OUTLINE_CLIPPED] += r.has_clipped;
        dr_buf_puts(&out->labels, "\n");
    }
    return DR_OK;
}

/* JSON's texts and lists are YAML too. Without `path`, Ultralytics starts at the file's folder. */
static void write_set(const dr_written_set *set, dr_buf *out) {
    static const char *const keys[] = {"train", "val", "test"};
    const dr_shape_schema *shapes = set->shapes;
    for (size_t i = 0; i < DR_COUNT(keys); i++) {
        const dr_written_split *found = NULL;
        DR_EACH_OF(split, set->splits, set->split_count) {
            if (dr_streq(split->meaning, keys[i])) found = split;
        }
        dr_buf_printf(out, "%s: ", keys[i]);
        dr_json_text(&(dr_json){.out = out}, NULL, found ? places(found).pictures.text : NULL);
        dr_buf_puts(out, "\n");
    }
    if (set->task == DR_TASK_POSE) dr_buf_printf(out, "kpt_shape: [%zu, 3]\n", shapes->keypoint_count);
    if (shapes->flip_idx) {
        dr_buf_puts(out, "flip_idx: ");
        dr_json_ints(&(dr_json){.out = out}, NULL, shapes->flip_idx, shapes->keypoint_count);
        dr_buf_puts(out, "\n");
    }
    dr_buf_puts(out, "names:\n");
    for (size_t i = 0; i < set->class_count; i++) {
        dr_buf_printf(out, "  %zu: ", i);
        dr_buf_quoted(out, dr_bytes_of(set->classes[i]));
        dr_buf_puts(out, "\n");
    }
    if (shapes->keypoint_names) dr_buf_puts(out, "kpt_names:\n");
    for (size_t i = 0; shapes->keypoint_names && i < set->class_count; i++) {
        dr_buf_printf(out, "  %zu: ", i);
        dr_json_texts(&(dr_json){.out = out}, NULL, shapes->keypoint_names, shapes->keypoint_count);
        dr_buf_puts(out, "\n");
    }
}

const dr_format_writer dr_yolo_writer = {
    .name = "yolo",
    .holds = "yolo holds the one shape that --task names",
    .label_ending = ".txt",
    .tasks = 1 << DR_TASK_SEGMENT | 1 << DR_TASK_POSE | 1 << DR_TASK_OBB,
    .places = places,
    .write_frame = write_frame,
    .set_file = "data.yaml",
    .write_set = write_set,
};

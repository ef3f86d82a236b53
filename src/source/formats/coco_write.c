/* Writes annotations/instances_<split>.json, for the pictures in <split>/. */
#include "frame/shapes/runs.h"
#include "source/writer.h"

enum { ANNOTATIONS, IMAGES };

static dr_split_places places(const dr_written_split *split) {
    return (dr_split_places){.pictures = dr_path_format("%s", split->name),
                             .file = dr_path_format("annotations/instances_%s.json", split->name)};
}

/* As few decimals as leave it in its fifth of a pixel, which decides what pycocotools paints. */
static void write_coordinate(dr_json *json, double value) {
    unsigned decimals = DR_PIXEL_DECIMALS;
    for (double power = 1e3; decimals < 9 && dr_subpixel_of(round(value * power) / power) != dr_subpixel_of(value);
         decimals++)
        power *= 10;
    dr_json_decimal(json, NULL, value, decimals);
}

static void write_polygons(const dr_shape *first, dr_json *json) {
    dr_json_list(json, "segmentation");
    DR_EACH_SHAPE(shape, first) {
        if (shape->kind != DR_SHAPE_RING) continue;
        dr_json_list(json, NULL);
        for (size_t i = 0; i < 2 * (size_t)shape->count; i++)
            write_coordinate(json, ((const float *)dr_shape_items(shape))[i]);
        dr_json_close(json);
    }
    dr_json_close(json);
}

/* COCO's own crowds have their counts as numbers, and its tools expect that. */
static dr_status write_runs(const dr_frame *frame, const dr_box *box, dr_frame_texts *out, dr_json *json,
                            dr_error *err) {
    DR_TRY(dr_mask_find_lengths(&out->mask, dr_frame_shapes_of(frame, box), DR_MASK_KINDS, frame->size, &out->scratch,
                                err));
    const uint32_t *lengths = (const uint32_t *)out->scratch.data;
    size_t count = out->scratch.size / sizeof *lengths;
    dr_json_map(json, "segmentation");
    dr_json_ints(json, "size", (int64_t[]){(int64_t)frame->size[0], (int64_t)frame->size[1]}, 2);
    if (box->flags & DR_BOX_CROWD) {
        dr_json_list(json, "counts");
        for (size_t i = 0; i < count; i++) dr_json_count(json, NULL, lengths[i]);
        dr_json_close(json);
    } else {
        dr_buf_clear(&out->mask.scratch);
        dr_runs_pack(lengths, count, &out->mask.scratch);
        dr_json_bytes(json, "counts", dr_buf_bytes(&out->mask.scratch));
    }
    dr_json_close(json);
    return dr_buf_status(&out->mask.scratch, err);
}

static void write_keypoints(const dr_shape *shape, size_t count, dr_json *json) {
    dr_keypoint all[DR_MOST_KEYPOINTS];
    dr_keypoints_spread(shape, count, all);
    dr_json_list(json, "keypoints");
    for (size_t i = 0; i < count; i++) {
        dr_json_decimal(json, NULL, all[i].at.x, DR_PIXEL_DECIMALS);
        dr_json_decimal(json, NULL, all[i].at.y, DR_PIXEL_DECIMALS);
        dr_json_count(json, NULL, all[i].visibility);
    }
    dr_json_close(json);
    dr_json_count(json, "num_keypoints", shape ? shape->count : 0);
}

/* Where CVAT puts them. */
static void write_attributes(const dr_written_frame *written, const dr_box *box, dr_json *json) {
    bool is_open = false;
    DR_EACH_OF(attribute, written->shapes->attributes, written->shapes->attribute_count) {
        const double *values = dr_written_attribute(written, box, attribute->name, attribute->width);
        if (!values) continue;
        if (!is_open) dr_json_map(json, "attributes");
        is_open = true;
        const char *key = attribute->width == 1 ? attribute->name : NULL;
        if (!key) dr_json_list(json, attribute->name);
        for (size_t i = 0; i < attribute->width; i++) {
            if (attribute->is_whole)
                dr_json_int(json, key, (int64_t)values[i]);
            else if ((float)values[i] == values[i])
                dr_json_float(json, key, (float)values[i]);
            else
                dr_json_double(json, key, values[i]);
        }
        if (!key) dr_json_close(json);
    }
    if (is_open) dr_json_close(json);
}

/* COCO's scores sort objects by this, and mean the mask's where there is one. */
static dr_status find_area(const dr_written_frame *written, const dr_box *box, dr_mask *mask, double *out,
                           dr_error *err) {
    const dr_frame *frame = written->frame;
    const dr_shape *shapes = dr_frame_shapes_of(frame, box);
    bool is_stated = box->area > 0 && !dr_frame_moved(frame);
    double of_box = dr_box_area(box) * (double)frame->size[0] * (double)frame->size[1];
    *out = is_stated ? box->area : round(of_box * 1e3) / 1e3;
    if (is_stated || !(dr_shapes_kinds(shapes) & DR_MASK_KINDS)) return DR_OK;
    DR_TRY(dr_mask_paint(mask, shapes, DR_MASK_KINDS, dr_mask_grid_of(frame->size), err));
    *out = (double)dr_mask_area(mask);
    return DR_OK;
}

static dr_status write_annotation(const dr_written_frame *written, const dr_box *box, uint64_t id, dr_frame_texts *out,
                                  dr_error *err) {
    const dr_shape *shapes = dr_frame_shapes_of(written->frame, box);
    dr_area edges = dr_box_pixel_edges(box, written->frame->size);
    const double bbox[] = {edges.left, edges.top, edges.right - edges.left, edges.bottom - edges.top};
    double area;
    dr_json json = {.out = &out->parts[ANNOTATIONS]};
    DR_TRY(find_area(written, box, &out->mask, &area, err));
    dr_json_map(&json, NULL);
    dr_json_count(&json, "id", id);
    dr_json_raw(&json, "image_id", dr_bytes_of(written->id));
    dr_json_int(&json, "category_id", written->set->class_ids[box->class_id]);
    dr_json_list(&json, "bbox");
    for (size_t i = 0; i < DR_COUNT(bbox); i++) dr_json_decimal(&json, NULL, bbox[i], DR_PIXEL_DECIMALS);
    dr_json_close(&json);
    dr_json_float(&json, "area", (float)area);
    dr_json_count(&json, "iscrowd", (box->flags & DR_BOX_CROWD) != 0);
    if (dr_shapes_find(shapes, DR_SHAPE_RUNS))
        DR_TRY(write_runs(written->frame, box, out, &json, err));
    else
        write_polygons(shapes, &json);
    size_t keypoint_count = written->set->shapes->keypoint_count;
    if (keypoint_count) write_keypoints(dr_shapes_find(shapes, DR_SHAPE_KEYPOINTS), keypoint_count, &json);
    write_attributes(written, box, &json);
    dr_json_close(&json);
    return DR_OK;
}

static dr_status write_frame(const dr_written_frame *written, dr_frame_texts *out, dr_error *err) {
    uint64_t id = written->first_object;
    DR_EACH_KEPT(box, written->frame) {
        if (id > written->first_object) dr_buf_puts(&out->parts[ANNOTATIONS], dr_coco_writer.separator);
        DR_TRY(write_annotation(written, box, id++, out, err));
    }
    dr_json json = {.out = &out->parts[IMAGES]};
    dr_json_map(&json, NULL);
    dr_json_raw(&json, "id", dr_bytes_of(written->id));
    dr_json_text(&json, "file_name", written->picture);
    dr_json_count(&json, "height", written->frame->size[0]);
    dr_json_count(&json, "width", written->frame->size[1]);
    dr_json_close(&json);
    return DR_OK;
}

static void write_categories(const dr_written_set *set, dr_buf *out) {
    const dr_shape_schema *shapes = set->shapes;
    for (size_t i = 0; i < set->class_count; i++) {
        dr_json json = {.out = out};
        if (i > 0) dr_buf_puts(out, dr_coco_writer.separator);
        dr_json_map(&json, NULL);
        dr_json_int(&json, "id", set->class_ids[i]);
        dr_json_text(&json, "name", set->classes[i]);
        dr_json_text(&json, "supercategory", "");
        if (shapes->keypoint_count) {
            dr_json_list(&json, "keypoints");
            for (size_t k = 0; k < shapes->keypoint_count; k++)
                dr_json_text(&json, NULL,
                             shapes->keypoint_names ? shapes->keypoint_names[k] : dr_path_format("%zu", k).text);
            dr_json_close(&json);
            dr_json_ints(&json, "skeleton", NULL, 0);
        }
        dr_json_close(&json);
    }
}

/* The annotations are most of the file, so they come first and are not held. */
static void write_split_text(const dr_written_set *set, size_t number, dr_buf *out) {
    if (number == 0) dr_buf_puts(out, "{\"info\": {}, \"licenses\": [], \"annotations\": [\n");
    if (number == 1) dr_buf_puts(out, "\n], \"images\": [\n");
    if (number < 2) return;
    dr_buf_puts(out, "\n], \"categories\": [\n");
    write_categories(set, out);
    dr_buf_puts(out, "\n]}\n");
}

const dr_format_writer dr_coco_writer = {
    .name = "coco",
    .holds = "coco holds masks and key points, unless --task names one, and the attributes that `keep` lists",
    .holds_crowds = true,
    .holds_any_attribute = true,
    .tasks = 1 << DR_TASK_SEGMENT | 1 << DR_TASK_POSE,
    .usual_shapes = 1 << DR_MASKS | 1 << DR_KEYPOINTS,
    .places = places,
    .write_frame = write_frame,
    .write_split_text = write_split_text,
    .separator = ",\n",
};

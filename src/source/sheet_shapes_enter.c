/* Squares a sheet's shapes with those of earlier files, and spools them object by object. Sheets are entered in the
 * order of their frames, so the first file decides what the others must agree with. */
#include "source/label_files.h"

static bool are_same_names(const char *const *a, const char *const *b, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!dr_streq(a[i], b[i])) return false;
    return true;
}

const char *dr_source_declare_keypoints(dr_source *source, size_t count, const char *const *names) {
    dr_shape_schema *all = &source->shapes;
    if (all->keypoint_count && all->keypoint_count != count)
        return dr_arena_printf(&source->arena, DR_OTHER_KEYPOINT_COUNT, count, all->keypoint_count);
    all->keypoint_count = count;
    if (!names || source->has_other_keypoint_names) return NULL;
    if (all->keypoint_names) {
        if (are_same_names(all->keypoint_names, names, count)) return NULL;
        const char *text = "its key points do not have the same names everywhere, so they go by their numbers alone";
        source->arena.failed |= dr_source_warn(source, text, NULL) != DR_OK;
        source->has_other_keypoint_names = true;
        all->keypoint_names = NULL;
        all->flip_idx = NULL;
        return NULL;
    }
    const char **copies = (const char **)dr_arena_alloc(&source->arena, count, sizeof *copies);
    for (size_t i = 0; copies && i < count; i++) copies[i] = dr_arena_strdup(&source->arena, names[i]);
    all->keypoint_names = copies;
    return NULL;
}

void dr_source_settle_shapes(dr_source *source) {
    dr_shape_schema *all = &source->shapes;
    if (source->keypoint_names.list.count) {
        all->keypoint_names = source->keypoint_names.list.items;
        all->keypoint_count = source->keypoint_names.list.count;
    }
    if (!all->flip_idx) all->flip_idx = dr_flip_idx_of_names(all->keypoint_names, all->keypoint_count, &source->arena);
    const dr_shape_schema *keep = source->options.keep;
    if (!keep || !keep->has[DR_ORIENTED]) all->has[DR_ORIENTED] |= source->polygons == DR_QUADRILATERALS;
    if (keep && keep->has[DR_KEYPOINTS]) all->has[DR_KEYPOINTS] &= all->keypoint_count > 0;
}

/* What the sheet disagrees in, each as a cause or NULL. */
typedef struct {
    const char *keypoints, *attributes[DR_MOST_ATTRIBUTES];
} conflicts;

static void merge_schema(dr_source *source, const dr_shape_schema *seen, conflicts *out) {
    const dr_shape_schema *kept = source->options.keep;
    for (size_t field = 0; field < DR_SHAPE_FIELD_COUNT; field++) source->shapes.has[field] |= seen->has[field];
    if (seen->keypoint_count)
        out->keypoints = dr_source_declare_keypoints(source, seen->keypoint_count, seen->keypoint_names);
    DR_EACH_OF(own, seen->attributes, seen->attribute_count) {
        const dr_attribute *known = dr_shape_schema_meet(&source->shapes, kept, *own, &source->arena);
        if (known && known->width != own->width)
            out->attributes[dr_shape_schema_find(kept, own->name) - kept->attributes] = dr_arena_printf(
                &source->arena, DR_OTHER_ATTRIBUTE_WIDTH, own->name, (size_t)own->width, (size_t)known->width);
    }
}

static int by_box_then_order(const void *first, const void *second) {
    const dr_sheet_shape *a = first, *b = second;
    return a->box != b->box ? DR_COMPARE(a->box, b->box) : DR_COMPARE(a->start, b->start);
}

/* The shapes of one box. */
typedef struct {
    const dr_sheet_shapes *sheet;
    const dr_sheet_shape *first, *end;
} object_shapes;

static const dr_shape *shape_at(object_shapes object, const dr_sheet_shape *entry) {
    return (const dr_shape *)(object.sheet->bytes.data + entry->start);
}

/* Named points come one by one, and are numbered by the source. */
static const char *join_keypoints(dr_source *source, object_shapes object, dr_buf *out) {
    const dr_names *own_names = &object.sheet->keypoint_names;
    dr_names *names = &source->keypoint_names;
    bool is_taken[DR_MOST_KEYPOINTS] = {false};
    size_t start = dr_shape_start(out, DR_SHAPE_KEYPOINTS);
    for (const dr_sheet_shape *entry = object.first; entry < object.end; entry++) {
        const dr_shape *shape = shape_at(object, entry);
        for (size_t i = 0; shape->kind == DR_SHAPE_KEYPOINTS && i < shape->count; i++) {
            dr_keypoint point = ((const dr_keypoint *)dr_shape_items(shape))[i];
            if (own_names->list.count) {
                const char *name = own_names->list.items[point.number];
                if (names->list.count == DR_MOST_KEYPOINTS && !dr_names_find(names, name, &point.number))
                    return "the dataset's key points have more names than the limit of 1000";
                out->failed |= dr_names_add(names, name, &point.number, NULL) != DR_OK;
            }
            if (out->failed) return NULL;
            if (is_taken[point.number]) return "it has the same key point twice";
            is_taken[point.number] = true;
            dr_buf_append(out, &point, sizeof point);
        }
    }
    dr_shape_finish(out, start);
    return NULL;
}

/* Gives the cause if they cannot be kept. */
static const char *join_shapes(dr_source *source, object_shapes object, const conflicts *found, dr_buf *out) {
    const dr_shape *corners = NULL, *attributes[DR_MOST_ATTRIBUTES] = {NULL};
    bool has_keypoints = false;
    for (const dr_sheet_shape *entry = object.first; entry < object.end; entry++) {
        const dr_shape *shape = shape_at(object, entry);
        if (shape->kind == DR_SHAPE_FAULT) return dr_shape_items(shape);
        if (shape->kind == DR_SHAPE_KEYPOINTS) {
            has_keypoints = true;
            continue;
        }
        if (shape->kind == DR_SHAPE_CORNERS) {
            if (corners) return "it has two oriented boxes";
            corners = shape;
        }
        if (shape->kind == DR_SHAPE_ATTRIBUTE) {
            const dr_shape *earlier = attributes[shape->attribute];
            if (found->attributes[shape->attribute]) return found->attributes[shape->attribute];
            if (earlier && memcmp(earlier, shape, dr_shape_bytes(shape)) == 0) continue;
            if (earlier)
                return dr_arena_printf(&source->arena, "it has two values for '%s'",
                                       source->options.keep->attributes[shape->attribute].name);
            attributes[shape->attribute] = shape;
        }
        dr_buf_append(out, shape, dr_shape_bytes(shape));
    }
    if (!has_keypoints) return NULL;
    return found->keypoints ? found->keypoints : join_keypoints(source, object, out);
}

dr_status dr_sheet_enter_shapes(dr_source *source, dr_label_sheet *sheet, dr_box *boxes, size_t box_count,
                                dr_error *err) {
    dr_sheet_shapes *shapes = &sheet->shapes;
    dr_buf *joined = &shapes->scratch;
    conflicts found = {0};
    if (shapes->failed || shapes->bytes.failed || shapes->texts.failed) return dr_fail_nomem(err);
    if (sheet->faulty) return DR_OK;
    merge_schema(source, &shapes->seen, &found);
    source->polygons |= shapes->polygons;
    if (shapes->list.count == 0) return dr_arena_status(&source->arena, err);
    qsort(shapes->list.items, shapes->list.count, sizeof *shapes->list.items, by_box_then_order);

    const dr_sheet_shape *end = shapes->list.items + shapes->list.count;
    object_shapes object = {.sheet = shapes, .first = shapes->list.items, .end = shapes->list.items};
    for (; !sheet->faulty && object.first < end && object.first->box < box_count; object.first = object.end) {
        while (object.end < end && object.end->box == object.first->box) object.end++;
        dr_box *box = &boxes[object.first->box];
        dr_buf_clear(joined);
        const char *cause = join_shapes(source, object, &found, joined);
        if (cause) {
            dr_buf_clear(joined);
            if (source->options.keep->is_survey)
                dr_shape_add_fault(joined, cause);
            else
                dr_sheet_fault(sheet, box->place, "%s", cause);
        }
        dr_shapes_close(joined, 0);
        DR_TRY(dr_buf_status(joined, err));
        DR_TRY(dr_source_spool_shapes(source, box, dr_buf_bytes(joined), err));
    }
    return dr_arena_status(&source->arena, err);
}

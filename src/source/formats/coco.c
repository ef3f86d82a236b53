/* Reads a COCO file as a stream. Its sections may come in any order, so ids are only joined up at its end. */
#include "source/formats/coco.h"

#include <stdio.h>

#include "source/formats/shapes.h"
#include "text/json_read.h"
#include "text/number.h"

/* An id that images or annotations have named. */
typedef struct {
    uint32_t frame; /* Its index plus one; 0 while no image has the id. */
    uint32_t box_count, surplus;
    uint32_t next_box; /* Where its next box goes, when they are put in order. */
    const dr_fault *fault;
} image_entry;

typedef struct {
    const char *name; /* NULL while no category has the id. */
    uint32_t source_class;
    bool used;
} category_entry;

/* An annotation without a `bbox`. */
typedef struct {
    size_t annotation; /* How many come before it. */
    size_t box;
} boxless_entry;

typedef struct {
    dr_source *source;
    dr_source_split *split;
    const char *file;
    size_t first_frame;
    dr_names image_ids, category_ids, parents;
    DR_LIST(image_entry) images;
    DR_LIST(category_entry) categories;
    DR_LIST(uint32_t) category_order;
    /* Until the end, a box's class_id is its number in `images`, and its source_class that in `categories`. */
    DR_LIST(dr_box) boxes;
    size_t annotations_read;
    DR_LIST(boxless_entry) boxless;
    size_t boxless_read; /* In the second reading. */
} coco_reader;

/* 7, 7.0 and "7" are one id. */
static dr_status intern_id(dr_names *ids, const char *text, uint32_t *number, dr_error *err) {
    char whole[24];
    int64_t value;
    if (strchr(text, '.') && dr_parse_whole(text, &value)) {
        snprintf(whole, sizeof whole, "%" PRId64, value);
        text = whole;
    }
    return dr_names_add(ids, text, number, err);
}

static dr_status image_for(coco_reader *r, const char *id, uint32_t *number, dr_error *err) {
    DR_TRY(intern_id(&r->image_ids, id, number, err));
    return *number < r->images.count || DR_PUSH(&r->images) ? DR_OK : dr_fail_nomem(err);
}

static dr_status category_for(coco_reader *r, const char *id, uint32_t *number, dr_error *err) {
    DR_TRY(intern_id(&r->category_ids, id, number, err));
    return *number < r->categories.count || DR_PUSH(&r->categories) ? DR_OK : dr_fail_nomem(err);
}

static dr_status fail_item(const coco_reader *r, const char *what, size_t number, const char *cause, dr_error *err) {
    return dr_fail(err, DR_ERR_DATA, "%s: %s %zu: %s", dr_source_path(r->source, r->file).text, what, number, cause);
}

/* LVIS names an image by the folder and file that end its address. Its v0.5 also has a `file_name`, from COCO 2014,
 * although the address and the pictures are those of 2017. */
static const char *stated_image(const dr_value *item) {
    const char *file_name = dr_value_text_of(item, "file_name"), *url = dr_value_text_of(item, "coco_url");
    bool is_lvis = dr_value_get(item, "neg_category_ids") != NULL;
    if (file_name[0] && !(is_lvis && url[0])) return file_name;
    const char *tail = url + strlen(url);
    for (int slashes = 0; tail > url; tail--)
        if (tail[-1] == '/' && ++slashes == 2) break;
    return tail;
}

static dr_status take_image(coco_reader *r, size_t place, const dr_value *item, dr_error *err) {
    dr_source *source = r->source;
    const char *id = dr_value_text_of(item, "id"), *file_name = stated_image(item);
    uint32_t number;
    if (!id[0] || !file_name[0])
        return fail_item(r, "image", place, "it needs an `id` and a `file_name` or `coco_url`", err);
    DR_TRY(image_for(r, id, &number, err));
    file_name = dr_arena_strdup(&source->arena, dr_forward_slashes(file_name).text);
    DR_TRY(dr_split_add_frame(r->split, dr_source_stem(source, dr_path_name(file_name)), file_name, r->file, err));
    dr_source_frame *frame = &r->split->frames.items[r->split->frames.count - 1];
    image_entry *entry = &r->images.items[number];
    frame->original_id = dr_arena_strdup(&source->arena, r->image_ids.list.items[number]);
    if (!dr_parse_side(dr_value_text_of(item, "height"), &frame->declared_size[DR_DECLARED_HEIGHT]) ||
        !dr_parse_side(dr_value_text_of(item, "width"), &frame->declared_size[DR_DECLARED_WIDTH])) {
        dr_path cause = dr_path_format("the size of the image with the id %s is not in whole numbers", id);
        dr_source_set_fault(source, frame, (dr_fault){.file = r->file, .cause = cause.text});
    }
    if (entry->frame) {
        dr_path cause = dr_path_format("two images have the id %s, so its annotations could belong to either", id);
        dr_fault fault = {.file = r->file, .cause = cause.text};
        dr_source_set_fault(source, frame, fault);
        dr_source_set_fault(source, &r->split->frames.items[entry->frame - 1], fault);
    } else {
        entry->frame = (uint32_t)r->split->frames.count;
    }
    return DR_OK;
}

static dr_status take_category(coco_reader *r, size_t place, const dr_value *item, dr_error *err) {
    const char *id = dr_value_text_of(item, "id"), *name = dr_value_text_of(item, "name");
    uint32_t number, parent;
    if (!id[0] || !name[0]) return fail_item(r, "category", place, "it needs an `id` and a `name`", err);
    if (strlen(name) > DR_MOST_NAME_BYTES) return fail_item(r, "category", place, DR_NAME_TOO_LONG, err);
    DR_TRY(category_for(r, id, &number, err));
    category_entry *entry = &r->categories.items[number];
    if (entry->name)
        return dr_streq(entry->name, name)
                   ? DR_OK
                   : fail_item(r, "category", place, "an earlier category has the same id", err);
    entry->name = dr_arena_strdup(&r->source->arena, name);
    uint32_t *slot = DR_PUSH(&r->category_order);
    if (!slot) return dr_fail_nomem(err);
    *slot = number;
    return dr_streq(id, "0") ? DR_OK : dr_names_add(&r->parents, dr_value_text_of(item, "supercategory"), &parent, err);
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

static void set_annotation_fault(coco_reader *r, image_entry *image, size_t place, const char *cause) {
    dr_fault fault = {.file = r->file, .place = (uint32_t)place, .cause = cause};
    if (!image->fault) image->fault = dr_arena_copy(&r->source->arena, &fault, 1, sizeof fault);
}

static dr_status take_annotation(coco_reader *r, size_t place, const dr_value *item, dr_error *err) {
    uint32_t image, category;
    double area, degrees;
    size_t annotation = r->annotations_read++;
    DR_TRY(image_for(r, dr_value_text_of(item, "image_id"), &image, err));
    DR_TRY(category_for(r, dr_value_text_of(item, "category_id"), &category, err));
    image_entry *entry = &r->images.items[image];
    int64_t limit = r->source->options.limits.boxes;
    r->categories.items[category].used = true;
    if (entry->box_count == limit) {
        if (entry->surplus == 0)
            set_annotation_fault(r, entry, place, dr_arena_printf(&r->source->arena, DR_TOO_MANY_BOXES, limit));
        entry->surplus++;
        return DR_OK;
    }
    dr_box *box = place < INT32_MAX ? DR_PUSH(&r->boxes) : NULL;
    if (!box) return dr_fail_nomem(err);
    *box = (dr_box){.source_class = category,
                    .class_id = (int32_t)image,
                    .place = (uint32_t)place,
                    .flags = dr_is_set(dr_value_text_of(item, "iscrowd")) ? DR_BOX_CROWD : 0};
    if (dr_parse_finite(dr_value_text_of(item, "area"), &area) && area > 0 && area < 1e30) box->area = (float)area;
    entry->box_count++;
    const dr_value *bbox = dr_value_get(item, "bbox");
    if (!bbox || (bbox->kind == DR_VALUE_LIST && bbox->count == 0)) {
        boxless_entry *boxless = DR_PUSH(&r->boxless);
        if (!boxless) return dr_fail_nomem(err);
        *boxless = (boxless_entry){.annotation = annotation, .box = r->boxes.count - 1};
    } else if (!read_bbox(bbox, box)) {
        set_annotation_fault(r, entry, place, "its `bbox` is not four finite numbers");
    } else if (dr_parse_finite(dr_value_text_of(dr_value_get(item, "attributes"), "rotation"), &degrees)) {
        dr_box_turn(box, degrees); /* CVAT writes the box as it was before it was turned. */
    }
    return DR_OK;
}

static dr_status take_item(void *context, const char *section, size_t place, const dr_value *item, dr_error *err) {
    coco_reader *r = context;
    if (place % 4096 == 0) DR_TRY(dr_poll_check(r->source->options.poll, err));
    if (dr_streq(section, "annotations")) return take_annotation(r, place, item, err);
    if (dr_streq(section, "images")) return take_image(r, place, item, err);
    return dr_streq(section, "categories") ? take_category(r, place, item, err) : DR_OK;
}

static bool read_polygon(const dr_value *numbers, dr_bounds *extent) {
    if (numbers->kind != DR_VALUE_LIST || numbers->count % 2) return false;
    for (const dr_value *pair = numbers->first; pair; pair = pair->next->next) {
        double x, y;
        if (!dr_parse_finite(pair->text, &x) || !dr_parse_finite(pair->next->text, &y)) return false;
        dr_bounds_add(extent, x, y);
    }
    return true;
}

/* Each character, less '0', has five bits of a signed number, lowest first, and a sixth that says that more follow.
 * From the fourth on, a number is the difference from the run before the last. */
static bool read_packed_runs(const char *text, dr_mask_runs *mask) {
    enum { BITS = 5, SIGN = 1 << (BITS - 1), MORE = 1 << BITS, MOST_BITS = 55 };
    int64_t earlier[2] = {0};
    for (size_t count = 0; *text; count++) {
        int64_t run = 0;
        int group = MORE, shift = 0;
        for (; group & MORE; shift += BITS) {
            group = *text++ - '0';
            if (group < 0 || group >= 2 * MORE || shift == MOST_BITS) return false;
            run |= (int64_t)(group % MORE) << shift;
        }
        if (group & SIGN) run -= (int64_t)1 << shift;
        if (count > 2 && __builtin_add_overflow(run, earlier[count % 2], &run)) return false;
        if (!dr_mask_add_run(mask, run)) return false;
        earlier[count % 2] = run;
    }
    return true;
}

static bool read_mask(const dr_value *rle, dr_bounds *extent) {
    const dr_value *size = dr_value_get(rle, "size"), *counts = dr_value_get(rle, "counts");
    /* COCO's runs go down the columns, so the mask is read with its axes swapped. */
    dr_mask_runs mask = {0};
    if (!counts || !size || size->count != 2) return false;
    if (!dr_parse_side(size->first->text, &mask.width) || !dr_parse_side(size->last->text, &mask.height)) return false;
    if (!read_packed_runs(counts->text, &mask)) return false;
    DR_EACH(count, counts) {
        int64_t run;
        if (!dr_parse_whole(count->text, &run) || !dr_mask_add_run(&mask, run)) return false;
    }
    dr_area swapped = mask.extent.edges;
    extent->edges =
        (dr_area){.top = swapped.left, .left = swapped.top, .bottom = swapped.right, .right = swapped.bottom};
    return dr_mask_is_whole(&mask);
}

static bool read_segmentation(const dr_value *shape, dr_bounds *extent) {
    if (!shape || (shape->count == 0 && !shape->text[0])) return true;
    if (shape->kind != DR_VALUE_LIST) return read_mask(shape, extent);
    if (shape->first->kind != DR_VALUE_LIST) return read_polygon(shape, extent);
    DR_EACH(polygon, shape) {
        if (!read_polygon(polygon, extent)) return false;
    }
    return true;
}

/* A mask that was made for a scaled copy of the image would give a box in that copy's pixels. */
static bool is_mask_of_other_size(const coco_reader *r, const image_entry *image, const dr_value *shape) {
    const dr_value *size = dr_value_get(shape, "size");
    if (!size || !image->frame) return false;
    const uint32_t *stated = r->split->frames.items[image->frame - 1].declared_size;
    size_t axis = 0;
    DR_EACH(item, size) {
        uint32_t side;
        if (stated[axis] && dr_parse_side(item->text, &side) && side != stated[axis]) return true;
        axis++;
    }
    return false;
}

static bool at_boxless(void *context) {
    const coco_reader *r = context;
    return r->boxless.items[r->boxless_read].annotation == r->annotations_read;
}

static dr_status take_shape(void *context, const char *section, size_t place, const dr_value *item, dr_error *err) {
    coco_reader *r = context;
    if (place % 4096 == 0) DR_TRY(dr_poll_check(r->source->options.poll, err));
    if (!dr_streq(section, "annotations")) return DR_OK;
    if (at_boxless(r)) {
        dr_box *box = &r->boxes.items[r->boxless.items[r->boxless_read++].box];
        dr_bounds extent = {0};
        image_entry *image = &r->images.items[box->class_id];
        const dr_value *shape = dr_value_get(item, "segmentation");
        if (!read_segmentation(shape, &extent))
            set_annotation_fault(
                r, image, place,
                "it has no `bbox`, and its `segmentation` is neither polygons nor runs that fill their `size`");
        else if (is_mask_of_other_size(r, image, shape))
            set_annotation_fault(r, image, place, "it has no `bbox`, and its mask's `size` is not that of its image");
        dr_box_set_edges(box, extent.edges);
    }
    r->annotations_read++;
    return r->boxless_read < r->boxless.count ? DR_OK : DR_END;
}

/* Segmentations are most of a file and come before the `bbox` that makes them needless. So the first reading skips them
 * all, and a second fetches those that are wanted. A box that gets no shape has no area, and is dropped as such. */
static dr_status read_shapes_of_boxless(coco_reader *r, const char *path, dr_json_items items, dr_error *err) {
    if (r->boxless.count == 0) return DR_OK;
    items.take = take_shape;
    items.wants_bulk = at_boxless;
    r->annotations_read = 0;
    dr_status st = dr_json_stream(path, &items, err);
    if (st == DR_OK) return dr_fail(err, DR_ERR_CHANGED, "%s: the file changed while it was read", path);
    return st == DR_END ? DR_OK : st;
}

/* Whether the file would pass for a set of backgrounds, as one of captions or key points might. */
static bool has_only_shapeless(const coco_reader *r) {
    if (r->boxless.count < r->boxes.count) return false;
    for (size_t i = 0; i < r->boxes.count; i++)
        if (dr_box_area(&r->boxes.items[i]) > 0) return false;
    return r->boxes.count > 0;
}

static dr_status declare_categories(coco_reader *r, dr_error *err) {
    for (size_t i = 0; i < r->category_order.count; i++) {
        category_entry *entry = &r->categories.items[r->category_order.items[i]];
        int64_t id;
        uint32_t parent;
        if (!dr_parse_int(r->category_ids.list.items[r->category_order.items[i]], &id)) id = -1;
        /* Roboflow lists the parent of all classes as category 0, and CVAT a background. */
        bool placeholder =
            (id == 0 && dr_names_find(&r->parents, entry->name, &parent)) || dr_equal_nocase(entry->name, "background");
        if (entry->used || !placeholder)
            DR_TRY(dr_source_declare_class(r->source, entry->name, id, &entry->source_class, err));
    }
    return DR_OK;
}

static dr_status join_box(coco_reader *r, dr_box *box, dr_error *err) {
    image_entry *image = &r->images.items[box->class_id];
    const category_entry *category = &r->categories.items[box->source_class];
    dr_arena *arena = &r->source->arena;
    if (!image->frame) {
        const char *cause = dr_arena_printf(arena, "no image has the id '%s'", r->image_ids.list.items[box->class_id]);
        uint64_t amount = 1 + (uint64_t)image->surplus;
        image->surplus = 0;
        dr_fault where = {.file = r->file, .place = box->place, .cause = cause};
        return dr_split_add_unmatched(r->split, "labels_without_image", amount, where, err);
    }
    dr_source_frame *frame = &r->split->frames.items[image->frame - 1];
    if (!frame->fault) frame->fault = image->fault;
    frame->surplus = image->surplus;
    if (!category->name) {
        dr_path cause = dr_path_format("no category has the id '%s'", r->category_ids.list.items[box->source_class]);
        dr_source_set_fault(r->source, frame, (dr_fault){.file = r->file, .place = box->place, .cause = cause.text});
    }
    box->source_class = category->source_class;
    return DR_OK;
}

/* In place, since a second copy of the boxes would be the peak of a build's memory. */
static dr_status group_boxes_by_image(coco_reader *r, dr_error *err) {
    dr_box *boxes = r->boxes.items, **block = DR_PUSH(&r->split->box_blocks);
    if (!block) return dr_fail_nomem(err);
    *block = boxes;
    r->boxes.items = NULL;
    uint32_t placed = 0;
    for (size_t i = 0; i < r->images.count; i++) {
        image_entry *image = &r->images.items[i];
        dr_source_frame *frame = image->frame && image->box_count ? &r->split->frames.items[image->frame - 1] : NULL;
        if (frame) {
            frame->boxes = boxes + placed;
            frame->box_count = image->box_count;
        }
        image->next_box = placed;
        placed += image->box_count;
    }
    for (size_t i = 0; i < placed; i++) boxes[i].class_id = (int32_t)r->images.items[boxes[i].class_id].next_box++;
    for (size_t i = 0; i < placed; i++) {
        while ((size_t)boxes[i].class_id != i) {
            dr_box displaced = boxes[boxes[i].class_id];
            boxes[boxes[i].class_id] = boxes[i];
            boxes[i] = displaced;
        }
        boxes[i].class_id = 0;
    }
    return DR_OK;
}

static dr_status read_sections(coco_reader *r, dr_error *err) {
    dr_path path = dr_source_path(r->source, r->file);
    dr_json_items items = {
        .take = take_item, .context = r, .limits = r->source->options.limits, .bulky_key = "segmentation"};
    DR_TRY(dr_json_stream(path.text, &items, err));
    DR_TRY(read_shapes_of_boxless(r, path.text, items, err));
    if (has_only_shapeless(r))
        r->split->problem = dr_arena_printf(
            &r->source->arena, "%s: no annotation has a `bbox`, or a `segmentation` that gives one", path.text);
    DR_TRY(declare_categories(r, err));
    for (size_t i = 0; i < r->boxes.count; i++) DR_TRY(join_box(r, &r->boxes.items[i], err));
    DR_TRY(group_boxes_by_image(r, err));
    if (r->split->frames.count == r->first_frame)
        r->split->problem = dr_arena_printf(&r->source->arena, "%s: it lists no `images`", path.text);
    return DR_OK;
}

static dr_status read_file(dr_source *source, dr_source_split *split, const char *file, dr_error *err) {
    coco_reader r = {.source = source, .split = split, .file = file, .first_frame = split->frames.count};
    dr_status st = read_sections(&r, err);
    dr_names_free(&r.image_ids);
    dr_names_free(&r.category_ids);
    dr_names_free(&r.parents);
    free(r.images.items);
    free(r.categories.items);
    free(r.category_order.items);
    free(r.boxes.items);
    free(r.boxless.items);
    return st;
}

static dr_status load_split(dr_source *source, dr_source_split *split, dr_error *err) {
    return dr_load_set_files(source, split, read_file, err);
}

const dr_source_format dr_coco_format = {
    .name = "coco",
    .signs = "a COCO JSON file",
    .ending = ".json",
    .has_set_files = true,
    .claims = dr_coco_claims,
    .claims_name = dr_coco_claims_name,
    .place_word = "annotation",
    .find_splits = dr_coco_find_splits,
    .load_split = load_split,
};

/* Reads a COCO file as a stream. Its sections may come in any order, so ids are only joined up at its end. */
#include "source/formats/coco.h"

#include <stdio.h>

#include "source/formats/coco_shapes.h"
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
    const char **keypoint_names; /* Only where key points are kept. */
    size_t keypoint_count;
} category_entry;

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
    DR_LIST(size_t) boxless;         /* For each annotation without a `bbox`, how many come before it. */
    size_t boxless_read, boxes_read; /* In the second reading. */
    dr_label_sheet sheet;            /* For one annotation at a time. */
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

static void take_keypoint_names(coco_reader *r, const dr_value *list, category_entry *entry) {
    dr_arena *arena = &r->source->arena;
    if (!list || list->count == 0 || list->count > DR_MOST_KEYPOINTS) return;
    DR_EACH(name, list) {
        if (!name->text[0] || strlen(name->text) > DR_MOST_NAME_BYTES) return;
    }
    entry->keypoint_names = (const char **)dr_arena_alloc(arena, list->count, sizeof *entry->keypoint_names);
    if (!entry->keypoint_names) return;
    DR_EACH(name, list) { entry->keypoint_names[entry->keypoint_count++] = dr_arena_strdup(arena, name->text); }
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
    if (dr_sheet_keeps(&r->sheet, DR_KEYPOINTS)) take_keypoint_names(r, dr_value_get(item, "keypoints"), entry);
    uint32_t *slot = DR_PUSH(&r->category_order);
    if (!slot) return dr_fail_nomem(err);
    *slot = number;
    return dr_streq(id, "0") ? DR_OK : dr_names_add(&r->parents, dr_value_text_of(item, "supercategory"), &parent, err);
}

static void set_annotation_fault(coco_reader *r, image_entry *image, size_t place, const char *cause) {
    if (image->fault) return;
    dr_fault fault = {.file = r->file, .place = (uint32_t)place, .cause = dr_arena_strdup(&r->source->arena, cause)};
    image->fault = dr_arena_copy(&r->source->arena, &fault, 1, sizeof fault);
}

static dr_status read_object(coco_reader *r, const dr_value *item, dr_box *box, dr_error *err) {
    image_entry *image = &r->images.items[box->class_id];
    const uint32_t *size = image->frame ? r->split->frames.items[image->frame - 1].declared_size : (uint32_t[2]){0};
    dr_sheet_clear(&r->sheet);
    dr_coco_read_object(&r->sheet, item, size, box);
    /* Classes may differ in their key points, which is no fault while nobody asks for them. */
    size_t points = r->categories.items[box->source_class].keypoint_count;
    if (!points || points == r->source->shapes.keypoint_count || dr_sheet_is_asked_for(&r->sheet, DR_KEYPOINTS))
        dr_coco_read_keypoints(&r->sheet, item, box->place);
    DR_TRY(dr_sheet_enter_shapes(r->source, &r->sheet, box, 1, err));
    if (r->sheet.faulty) set_annotation_fault(r, image, box->place, r->sheet.fault.message);
    return DR_OK;
}

static dr_status take_annotation(coco_reader *r, size_t place, const dr_value *item, dr_error *err) {
    uint32_t image, category;
    double area;
    size_t annotation = r->annotations_read++;
    DR_TRY(image_for(r, dr_value_text_of(item, "image_id"), &image, err));
    DR_TRY(category_for(r, dr_value_text_of(item, "category_id"), &category, err));
    image_entry *entry = &r->images.items[image];
    int64_t limit = r->source->options.limits.boxes;
    r->categories.items[category].used = true;
    if (entry->box_count == limit) {
        if (entry->surplus == 0) set_annotation_fault(r, entry, place, dr_path_format(DR_TOO_MANY_BOXES, limit).text);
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
    if (dr_coco_has_bbox(item)) return r->source->options.keep ? DR_OK : read_object(r, item, box, err);
    size_t *boxless = DR_PUSH(&r->boxless);
    if (!boxless) return dr_fail_nomem(err);
    *boxless = annotation;
    return DR_OK;
}

static dr_status take_item(void *context, const char *section, size_t place, const dr_value *item, dr_error *err) {
    coco_reader *r = context;
    if (place % 4096 == 0) DR_TRY(dr_poll_check(r->source->options.poll, err));
    if (dr_streq(section, "annotations")) return take_annotation(r, place, item, err);
    if (dr_streq(section, "images")) return take_image(r, place, item, err);
    return dr_streq(section, "categories") ? take_category(r, place, item, err) : DR_OK;
}

static bool at_boxless(const coco_reader *r) {
    return r->boxless_read < r->boxless.count && r->boxless.items[r->boxless_read] == r->annotations_read;
}

static bool wants_segmentation(void *context) {
    const coco_reader *r = context;
    return at_boxless(r) || dr_sheet_keeps(&r->sheet, DR_MASKS);
}

static dr_status take_shapes(void *context, const char *section, size_t place, const dr_value *item, dr_error *err) {
    coco_reader *r = context;
    bool reads_all = r->source->options.keep != NULL;
    dr_box *box = &r->boxes.items[r->boxes_read];
    uint32_t image;
    if (place % 4096 == 0) DR_TRY(dr_poll_check(r->source->options.poll, err));
    if (!dr_streq(section, "annotations")) return DR_OK;
    DR_TRY(image_for(r, dr_value_text_of(item, "image_id"), &image, err));
    /* An annotation beyond the limit has no box, and no later box is of its image. */
    if (image == (uint32_t)box->class_id) {
        if (reads_all || at_boxless(r)) DR_TRY(read_object(r, item, box, err));
        r->boxes_read++;
    }
    r->boxless_read += at_boxless(r);
    r->annotations_read++;
    bool is_done = r->boxes_read == r->boxes.count || (!reads_all && r->boxless_read == r->boxless.count);
    return is_done ? DR_END : DR_OK;
}

/* Segmentations are most of a file, and come before the `bbox` that may make them needless. So the first reading skips
 * them, and a second fetches those that are wanted. By then the images' sizes and the categories are known too. */
static dr_status read_shapes(coco_reader *r, const char *path, dr_json_items items, dr_error *err) {
    if (r->boxes.count == 0 || (r->boxless.count == 0 && !r->source->options.keep)) return DR_OK;
    /* A category of another size is refused with each annotation that has its points. */
    DR_EACH_OF(category, r->categories.items, r->categories.count) {
        if (category->used && category->keypoint_count)
            dr_source_declare_keypoints(r->source, category->keypoint_count, category->keypoint_names);
    }
    items.take = take_shapes;
    items.wants_bulk = wants_segmentation;
    /* A parsed value takes many times the bytes of its text. */
    if (r->source->options.keep) items.most_bulk_values = 4 * DR_MOST_RING_POINTS;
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
    DR_TRY(read_shapes(r, path.text, items, err));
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
    coco_reader r = {
        .source = source, .split = split, .file = file, .first_frame = split->frames.count, .sheet.source = source};
    dr_status st = read_sections(&r, err);
    dr_names_free(&r.image_ids);
    dr_names_free(&r.category_ids);
    dr_names_free(&r.parents);
    free(r.images.items);
    free(r.categories.items);
    free(r.category_order.items);
    free(r.boxes.items);
    free(r.boxless.items);
    dr_sheet_free(&r.sheet);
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

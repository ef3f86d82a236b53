/* LabelMe: a JSON file for each image, with a list of shapes. An object's box is the extent of its shapes. */
#include "source/pairs.h"

#include <math.h>

#include "frame/shapes/runs.h"
#include "image/png_mask.h"
#include "source/formats/point_groups.h"
#include "source/formats/shapes.h"
#include "text/base64.h"
#include "text/json_read.h"
#include "text/number.h"

#define JSON_SPACE " \t\r\n"

/* Where the value of the first member with this key starts, or NULL. The key comes with its quotes. */
static const char *find_value(const char *text, const char *key) {
    while ((text = strstr(text, key))) {
        text += strlen(key);
        text += strspn(text, JSON_SPACE);
        if (*text == ':') return text + 1 + strspn(text + 1, JSON_SPACE);
    }
    return NULL;
}

/* The image's data, or a long list of shapes, can push all other keys out of the start. */
static bool claims(const char *start) {
    if (start[strspn(start, JSON_SPACE)] != '{') return false;
    if (find_value(start, "\"imageData\"")) return true;
    if (!find_value(start, "\"shapes\"")) return false;
    return find_value(start, "\"imagePath\"") || (find_value(start, "\"label\"") && find_value(start, "\"points\""));
}

/* ---- Shapes */

typedef enum { POLYGON, RECTANGLE, ORIENTED, CIRCLE, MASK, POINT, NO_AREA, UNKNOWN } shape_kind;

static shape_kind kind_of(const char *type) {
    static const struct {
        const char *type;
        shape_kind kind;
    } kinds[] = {
        {"", POLYGON},          {"polygon", POLYGON},  {"rectangle", RECTANGLE}, {"oriented_rectangle", ORIENTED},
        {"rotation", ORIENTED}, /* X-AnyLabeling's word for an oriented rectangle. */
        {"circle", CIRCLE},     {"mask", MASK},        {"point", POINT},         {"points", NO_AREA},
        {"line", NO_AREA},      {"linestrip", NO_AREA}};
    for (size_t i = 0; i < DR_COUNT(kinds); i++)
        if (dr_equal_nocase(type, kinds[i].type)) return kinds[i].kind;
    return UNKNOWN;
}

static void add_point(dr_label_sheet *sheet, const dr_value *point, uint32_t place, dr_bounds *extent) {
    double x = 0, y = 0;
    if (point->kind == DR_VALUE_LIST && point->count == 2) {
        dr_sheet_number(sheet, place, "a point's x", point->first->text, &x);
        dr_sheet_number(sheet, place, "a point's y", point->last->text, &y);
    } else {
        dr_sheet_fault(sheet, place, "each of its `points` must be [x, y]");
    }
    dr_bounds_add(extent, x, y);
    dr_sheet_push(sheet, x);
    dr_sheet_push(sheet, y);
}

/* A shape that encloses nothing stays its first point, which is later dropped and counted as having no area. */
static dr_area read_extent(dr_label_sheet *sheet, const dr_value *shape, uint32_t place) {
    const char *type = dr_value_text_of(shape, "shape_type");
    const dr_value *points = dr_value_get(shape, "points");
    shape_kind kind = kind_of(type);
    if (kind == UNKNOWN) dr_sheet_fault(sheet, place, "the shape_type '%.80s' is not read", type);
    if (!points || points->kind != DR_VALUE_LIST) dr_sheet_fault(sheet, place, "it has no list of `points`");
    if (!points || !points->first) return (dr_area){0};
    if ((kind == CIRCLE || kind == MASK) && points->count != 2)
        dr_sheet_fault(sheet, place, "a %s has 2 points, but this has %zu", type, points->count);

    dr_bounds extent = {0};
    add_point(sheet, points->first, place, &extent);
    dr_area first = extent.edges;
    dr_sheet_start_numbers(sheet);
    DR_EACH(point, points) add_point(sheet, point, place, &extent);
    dr_area box = extent.edges;
    if (kind == POINT || kind == NO_AREA || (kind == POLYGON && points->count < 3)) return first;
    if (kind == CIRCLE) { /* The centre, and a point on the rim. */
        double radius = hypot(box.right - box.left, box.bottom - box.top);
        box.top = first.top - radius;
        box.left = first.left - radius;
        box.bottom = first.bottom + radius;
        box.right = first.right + radius;
    } else if (kind == MASK) { /* Its first and its last pixel. */
        box.top = floor(box.top);
        box.left = floor(box.left);
        box.bottom = floor(box.bottom) + 1;
        box.right = floor(box.right) + 1;
    }
    return box;
}

/* Its PNG covers just its own rectangle. */
static dr_status add_mask(dr_label_sheet *sheet, const dr_value *shape, const dr_box *box, dr_error *err) {
    dr_buf file = {0};
    dr_image_header header;
    dr_error cause;
    if (!dr_sheet_meets(sheet, DR_MASKS)) return DR_OK;
    dr_status st = dr_base64_decode(dr_value_text_of(shape, "mask"), &file, &cause);
    if (st == DR_OK)
        st = dr_png_mask_read_header(dr_buf_bytes(&file), sheet->source->options.limits.image_pixels, &header, &cause);
    /* LabelMe's own tools differ by a pixel in whether the second corner belongs to it. */
    if (st == DR_OK && (fabs((double)header.height - (box->bottom - box->top)) > 1 ||
                        fabs((double)header.width - (box->right - box->left)) > 1))
        st = dr_fail(&cause, DR_ERR_DATA, "it is %zux%zu, but its `points` span %gx%g", header.width, header.height,
                     box->right - box->left, box->bottom - box->top);
    if (st == DR_OK) st = dr_png_mask_decode(dr_buf_bytes(&file), &header, &sheet->scratch, &cause);
    dr_buf_free(&file);
    if (st == DR_ERR_DATA) dr_sheet_shape_fault(sheet, box->place, "its `mask`: %s", cause.message);
    if (st != DR_OK) return st == DR_ERR_DATA ? DR_OK : dr_fail(err, st, "%s", cause.message);
    dr_buf *runs = dr_sheet_start_runs(sheet);
    dr_runs_of_pixels(sheet->scratch.data, (size_t[]){header.height, header.width}, runs);
    dr_runs_place(runs, 0, (dr_point){box->left, box->top});
    dr_sheet_add_runs(sheet);
    return DR_OK;
}

/* The sheet's numbers are the shape's points. */
static dr_status add_outline(dr_label_sheet *sheet, const dr_value *shape, const dr_box *box, dr_error *err) {
    shape_kind kind = kind_of(dr_value_text_of(shape, "shape_type"));
    double upright[2 * DR_CORNER_COUNT];
    dr_numbers points = dr_sheet_numbers(sheet);
    if (kind == MASK) return add_mask(sheet, shape, box, err);
    if (kind == CIRCLE) dr_sheet_add_ellipse(sheet, box->place, dr_box_edges(box), 0);
    if (kind == ORIENTED) dr_sheet_add_corners(sheet, box->place, points);
    if (kind == RECTANGLE) {
        dr_corners_of(dr_box_edges(box), 0, upright);
        points = (dr_numbers){upright, DR_COUNT(upright)};
    }
    /* LabelMe fills rectangles when it makes masks. */
    if (kind == POLYGON || (kind != CIRCLE && dr_sheet_is_asked_for(sheet, DR_MASKS)))
        dr_sheet_add_ring(sheet, box->place, points);
    return DR_OK;
}

/* ---- The file */

typedef struct {
    dr_label_sheet *sheet;
    bool has_shapes;
    dr_names groups; /* By id and label, each with the index of its box as a size_t. */
    dr_point_groups points;
} labelme_reader;

/* Adds the box, unless its group has one already, which then grows. */
static dr_status add_to_group(labelme_reader *r, const char *group, const char *label, dr_box box, size_t first_shape,
                              dr_error *err) {
    dr_label_sheet *sheet = r->sheet;
    size_t known = r->groups.list.count;
    uint32_t number;
    dr_buf_clear(&sheet->scratch);
    dr_buf_append(&sheet->scratch, group, strlen(group) + 1);
    dr_buf_puts(&sheet->scratch, label);
    DR_TRY(dr_buf_status(&sheet->scratch, err));
    DR_TRY(dr_names_add_bytes(&r->groups, dr_buf_bytes(&sheet->scratch), sizeof(size_t), &number, err));
    size_t *index = dr_name_value(r->groups.list.items[number]);
    if (number == known) {
        *index = sheet->boxes.count;
        if (!(box.flags & DR_BOX_REGION)) DR_TRY(dr_point_groups_add_object(&r->points, sheet, group, label, err));
        return dr_sheet_add(sheet, label, box, err);
    }
    /* A group beyond the limit has no box. */
    if (*index >= sheet->boxes.count) return DR_OK;
    dr_box *whole = &sheet->boxes.items[*index];
    dr_box_set_edges(whole, dr_area_union(dr_box_edges(whole), dr_box_edges(&box)));
    dr_sheet_give_shapes(sheet, first_shape, sheet->shapes.list.count, *index);
    return DR_OK;
}

static dr_status add_shape(labelme_reader *r, const dr_value *shape, const char *label, const char *group, dr_box box,
                           dr_error *err) {
    dr_label_sheet *sheet = r->sheet;
    size_t first = sheet->shapes.list.count;
    bool is_keypoint = group[0] && kind_of(dr_value_text_of(shape, "shape_type")) == POINT;
    if (is_keypoint && dr_sheet_meets(sheet, DR_KEYPOINTS) && dr_sheet_is_asked_for(sheet, DR_KEYPOINTS)) {
        dr_sheet_add_named_keypoint(sheet, box.place, label, (dr_point){box.left, box.top}, DR_VISIBLE);
        dr_loose_points point = {.group = group, .label = label, .box = box, .first = first};
        return dr_point_groups_add_points(&r->points, sheet, point, err);
    }
    if (!(dr_box_area(&box) > 0)) return dr_sheet_add(sheet, label, box, err);
    if (!(box.flags & DR_BOX_REGION)) DR_TRY(add_outline(sheet, shape, &box, err));
    dr_sheet_add_own_attributes(sheet, box.place, dr_value_get(shape, "flags"));
    dr_sheet_add_own_attributes(sheet, box.place, dr_value_get(shape, "attributes"));
    return group[0] ? add_to_group(r, group, label, box, first, err) : dr_sheet_add(sheet, label, box, err);
}

static dr_status take_shape(void *context, const char *section, size_t place, const dr_value *shape, dr_error *err) {
    labelme_reader *r = context;
    if (!dr_streq(section, "shapes")) return DR_OK;
    const char *label = dr_value_text_of(shape, "label"), *group = dr_value_text_of(shape, "group_id");
    if (!label[strspn(label, JSON_SPACE)]) dr_sheet_fault(r->sheet, (uint32_t)place, "it has no `label`");
    dr_box box = {.place = (uint32_t)place};
    dr_box_set_edges(&box, read_extent(r->sheet, shape, box.place));
    if (dr_equal_nocase(label, "__ignore__")) box.flags |= DR_BOX_REGION;
    if (dr_is_set(dr_value_text_of(shape, "difficult"))) box.flags |= DR_BOX_DIFFICULT;
    DR_TRY(add_shape(r, shape, label, group, box, err));
    return dr_sheet_is_full(r->sheet) ? DR_END : DR_OK;
}

static void see_member(void *context, const dr_value *member) {
    labelme_reader *r = context;
    uint32_t *size = r->sheet->declared_size;
    bool is_sound = true;
    if (dr_streq(member->key, "shapes")) r->has_shapes = member->kind == DR_VALUE_LIST;
    if (dr_streq(member->key, "imageHeight")) is_sound = dr_parse_side(member->text, &size[DR_DECLARED_HEIGHT]);
    if (dr_streq(member->key, "imageWidth")) is_sound = dr_parse_side(member->text, &size[DR_DECLARED_WIDTH]);
    if (!is_sound) dr_sheet_fault(r->sheet, 0, "%s is '%.80s', which is no whole number", member->key, member->text);
    if (dr_streq(member->key, "imagePath")) {
        dr_buf_clear(&r->sheet->image_name);
        dr_buf_puts(&r->sheet->image_name, member->text);
    }
}

/* Empties the copy of the image, which is no label and need not be within the limit for a value. Spaces take its place,
 * so that messages give the right byte. */
static void blank_image_data(char *text) {
    char *value = (char *)find_value(text, "\"imageData\"");
    char *end = value && *value == '"' ? strchr(value + 1, '"') : NULL;
    if (!end || end[-1] == '\\') return;
    memset(value, ' ', (size_t)(end - value));
    end[-1] = '"';
}

static dr_status parse(dr_label_sheet *sheet, const void *context, dr_error *err) {
    (void)context;
    labelme_reader r = {.sheet = sheet};
    dr_json_items items = {
        .take = take_shape, .context = &r, .limits = sheet->source->options.limits, .see_member = see_member};
    dr_error cause;
    uint32_t line;
    dr_status st = dr_text_decode(&sheet->text, &line, &cause);
    if (st == DR_ERR_DATA) dr_error_prefix(&cause, "line %" PRIu32, line);
    if (st == DR_OK) {
        blank_image_data((char *)dr_buf_text(&sheet->text));
        st = dr_json_stream_text(dr_buf_bytes(&sheet->text), "", &items, &cause);
    }
    if (st == DR_OK) st = dr_point_groups_finish(&r.points, sheet, &cause);
    dr_point_groups_free(&r.points);
    dr_names_free(&r.groups);
    if (st != DR_OK && st != DR_END && st != DR_ERR_DATA) return dr_fail(err, st, "%s", cause.message);
    /* The fault names the file, so the JSON reader was given no name to put before its ":25: ". */
    if (st == DR_ERR_DATA && cause.message[0] == ':') dr_sheet_fault(sheet, 0, "line %s", cause.message + 1);
    if (st == DR_ERR_DATA) dr_sheet_fault(sheet, 0, "%s", cause.message);
    if (!r.has_shapes) dr_sheet_fault(sheet, 0, "it has no list of `shapes`");
    return dr_buf_status(&sheet->image_name, err);
}

static const dr_pair_rules rules = {
    .label_names = (const char *const[]){NULL},
    .picture_names = (const char *const[]){NULL},
    .beside_depth = -1,
    .names_pictures = true,
};

static dr_status find_splits(dr_source *source, dr_error *err) { return dr_find_pair_splits(source, &rules, err); }

static dr_status load_split(dr_source *source, dr_source_split *split, dr_error *err) {
    return dr_load_pairs(source, split, &rules, parse, err);
}

const dr_source_format dr_labelme_format = {
    .name = "labelme",
    .signs = "LabelMe's JSON files",
    .precedence = DR_TOOLS_OWN,
    .ending = ".json",
    .claims = claims,
    .place_word = "shape",
    .find_splits = find_splits,
    .load_split = load_split,
};

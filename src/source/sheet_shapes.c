/* Collects a sheet's shapes, each with the number of its box. */
#include "source/label_files.h"

#include <stdarg.h>
#include <stdio.h>

#include "frame/shapes/runs.h"
#include "source/formats/shapes.h"
#include "text/number.h"

static const dr_shape_schema *kept_of(const dr_label_sheet *sheet) { return sheet->source->options.keep; }

bool dr_sheet_keeps(const dr_label_sheet *sheet, dr_shape_field field) {
    return kept_of(sheet) && kept_of(sheet)->has[field];
}

bool dr_sheet_is_asked_for(const dr_label_sheet *sheet, dr_shape_field field) {
    return dr_sheet_keeps(sheet, field) && !kept_of(sheet)->is_survey;
}

bool dr_sheet_meets(dr_label_sheet *sheet, dr_shape_field field) {
    sheet->shapes.seen.has[field] = true;
    return dr_sheet_keeps(sheet, field);
}

/* Lists what has been written from `start` on, which is one shape or nothing. */
static void list_shape(dr_label_sheet *sheet, size_t start) {
    dr_sheet_shapes *shapes = &sheet->shapes;
    if (sheet->faulty) shapes->bytes.size = start;
    if (shapes->bytes.size == start) return;
    dr_sheet_shape *entry = DR_PUSH(&shapes->list);
    shapes->failed |= !entry;
    if (entry) *entry = (dr_sheet_shape){.box = sheet->boxes.count, .start = start};
}

void dr_sheet_shape_fault(dr_label_sheet *sheet, uint32_t place, const char *format, ...) {
    dr_error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    if (!kept_of(sheet)->is_survey) {
        dr_sheet_fault(sheet, place, "%s", cause.message);
        return;
    }
    size_t start = sheet->shapes.bytes.size;
    dr_shape_add_fault(&sheet->shapes.bytes, cause.message);
    list_shape(sheet, start);
}

void dr_sheet_start_numbers(dr_label_sheet *sheet) { dr_buf_clear(&sheet->shapes.numbers); }

void dr_sheet_push(dr_label_sheet *sheet, double number) {
    /* One point more than the limit is enough to be refused. */
    dr_buf *numbers = &sheet->shapes.numbers;
    if (kept_of(sheet) && numbers->size < 2 * (DR_MOST_RING_POINTS + 1) * sizeof number)
        dr_buf_append(numbers, &number, sizeof number);
    sheet->shapes.failed |= numbers->failed;
}

dr_numbers dr_sheet_numbers(const dr_label_sheet *sheet) {
    const dr_buf *numbers = &sheet->shapes.numbers;
    return (dr_numbers){.values = (const double *)numbers->data, .count = numbers->size / sizeof(double)};
}

/* ---- Shapes */

static void add_points(dr_label_sheet *sheet, uint32_t place, dr_shape_kind kind, dr_numbers xy) {
    size_t start = sheet->shapes.bytes.size;
    const char *cause = dr_shape_add_points(&sheet->shapes.bytes, kind, xy.values, xy.count);
    if (cause)
        dr_sheet_shape_fault(sheet, place, "%s", cause);
    else
        list_shape(sheet, start);
}

void dr_sheet_add_ring(dr_label_sheet *sheet, uint32_t place, dr_numbers xy) {
    if (dr_sheet_meets(sheet, DR_MASKS)) add_points(sheet, place, DR_SHAPE_RING, xy);
}

void dr_sheet_add_corners(dr_label_sheet *sheet, uint32_t place, dr_numbers xy) {
    if (dr_sheet_meets(sheet, DR_ORIENTED)) add_points(sheet, place, DR_SHAPE_CORNERS, xy);
}

void dr_sheet_turn_box(dr_label_sheet *sheet, dr_box *box, double degrees) {
    double corners[2 * DR_CORNER_COUNT];
    if (fmod(degrees, 360) == 0 || dr_area_is_empty(dr_box_edges(box))) return;
    dr_corners_of(dr_box_edges(box), degrees, corners);
    dr_sheet_add_corners(sheet, box->place, (dr_numbers){corners, DR_COUNT(corners)});
    dr_box_turn(box, degrees);
}

void dr_sheet_add_ellipse(dr_label_sheet *sheet, uint32_t place, dr_area area, double degrees) {
    enum { POINTS = 128 }; /* Within a third of a pixel, up to a radius of 1000. */
    double corners[2 * DR_CORNER_COUNT], xy[2 * POINTS];
    if (!dr_sheet_meets(sheet, DR_MASKS)) return;
    dr_corners_of(area, degrees, corners);
    for (size_t i = 0; i < DR_COUNT(xy); i++) {
        const double *own = corners + i % 2;
        double angle = M_PI * (double)(i - i % 2) / POINTS;
        xy[i] = (own[0] + own[4] + (own[2] - own[0]) * cos(angle) + (own[6] - own[0]) * sin(angle)) / 2;
    }
    add_points(sheet, place, DR_SHAPE_RING, (dr_numbers){xy, DR_COUNT(xy)});
}

static void copy_shape(dr_label_sheet *sheet, const dr_shape *shape) {
    size_t start = sheet->shapes.bytes.size;
    dr_buf_append(&sheet->shapes.bytes, shape, dr_shape_bytes(shape));
    list_shape(sheet, start);
}

dr_buf *dr_sheet_start_runs(dr_label_sheet *sheet) {
    dr_buf_clear(&sheet->shapes.scratch);
    return &sheet->shapes.scratch;
}

dr_area dr_sheet_add_runs(dr_label_sheet *sheet) {
    const dr_shape *runs = (const dr_shape *)sheet->shapes.scratch.data;
    dr_area bounds = {0};
    sheet->shapes.failed |= sheet->shapes.scratch.failed;
    if (sheet->shapes.failed) return bounds;
    if (dr_sheet_meets(sheet, DR_MASKS)) copy_shape(sheet, runs);
    dr_runs_bounds(dr_shape_items(runs), &bounds);
    return bounds;
}

static void finish_keypoints(dr_label_sheet *sheet, uint32_t place, size_t start, const char *cause) {
    if (cause) {
        sheet->shapes.bytes.size = start;
        dr_sheet_shape_fault(sheet, place, "%s", cause);
    } else {
        dr_shape_finish(&sheet->shapes.bytes, start);
        list_shape(sheet, start);
    }
}

void dr_sheet_add_keypoints(dr_label_sheet *sheet, uint32_t place, dr_numbers triples) {
    dr_shape_schema *seen = &sheet->shapes.seen;
    size_t count = triples.count / 3;
    if (!dr_sheet_meets(sheet, DR_KEYPOINTS) || triples.count == 0) return;
    if (triples.count % 3 || count > DR_MOST_KEYPOINTS) {
        dr_sheet_shape_fault(sheet, place, "its key points are %zu numbers, not three for each of at most %d",
                             triples.count, DR_MOST_KEYPOINTS);
        return;
    }
    if (seen->keypoint_count && seen->keypoint_count != count) {
        dr_sheet_shape_fault(sheet, place, DR_OTHER_KEYPOINT_COUNT, count, seen->keypoint_count);
        return;
    }
    seen->keypoint_count = count;
    size_t start = dr_shape_start(&sheet->shapes.bytes, DR_SHAPE_KEYPOINTS);
    const char *cause = NULL;
    for (size_t i = 0; !cause && i < count; i++) {
        const double *triple = triples.values + 3 * i;
        cause = dr_shape_add_keypoint(&sheet->shapes.bytes, i, (dr_point){triple[0], triple[1]}, triple[2]);
    }
    finish_keypoints(sheet, place, start, cause);
}

void dr_sheet_add_named_keypoint(dr_label_sheet *sheet, uint32_t place, const char *name, dr_point at, int visibility) {
    dr_sheet_shapes *shapes = &sheet->shapes;
    uint32_t number = 0;
    if (!dr_sheet_meets(sheet, DR_KEYPOINTS)) return;
    dr_path copy = dr_path_format("%s", name);
    name = dr_tidy_spaces(copy.text);
    if (!name[0] || strlen(name) > DR_MOST_NAME_BYTES) {
        dr_sheet_shape_fault(sheet, place, "a key point needs a name of at most %d bytes", DR_MOST_NAME_BYTES);
        return;
    }
    shapes->failed |= dr_names_add(&shapes->keypoint_names, name, &number, NULL) != DR_OK;
    size_t start = dr_shape_start(&shapes->bytes, DR_SHAPE_KEYPOINTS);
    finish_keypoints(sheet, place, start, dr_shape_add_keypoint(&shapes->bytes, number, at, visibility));
}

/* ---- Attributes */

/* Gives the attribute as the sheet has seen it, if it is kept. */
static dr_attribute *meet_attribute(dr_label_sheet *sheet, const char *name, size_t width, bool is_whole) {
    dr_attribute met = {.name = name, .width = (uint32_t)width, .is_whole = is_whole};
    return dr_shape_schema_meet(&sheet->shapes.seen, kept_of(sheet), met, &sheet->shapes.texts);
}

void dr_sheet_add_attribute(dr_label_sheet *sheet, uint32_t place, const char *name, dr_numbers values, bool is_whole) {
    const dr_attribute *seen = meet_attribute(sheet, name, values.count, is_whole);
    if (!seen) return;
    if (!dr_attribute_can_hold(values.values, values.count, is_whole)) {
        dr_sheet_shape_fault(sheet, place, "its '%s' is not from 1 to %d %s", name, DR_MOST_ATTRIBUTE_VALUES,
                             is_whole ? "whole numbers below 2^53" : "numbers that a float can hold");
    } else if (seen->width != values.count) {
        dr_sheet_shape_fault(sheet, place, DR_OTHER_ATTRIBUTE_WIDTH, name, values.count, (size_t)seen->width);
    } else {
        size_t start = sheet->shapes.bytes.size;
        size_t number = (size_t)(dr_shape_schema_find(kept_of(sheet), name) - kept_of(sheet)->attributes);
        dr_shape_add_attribute(&sheet->shapes.bytes, number, values.values, values.count);
        list_shape(sheet, start);
    }
}

static bool parse_value(const char *text, double *out) {
    *out = dr_equal_nocase(text, "true") || dr_equal_nocase(text, "yes");
    return *out != 0 || dr_equal_nocase(text, "false") || dr_equal_nocase(text, "no") || dr_parse_finite(text, out);
}

#define NOT_A_NUMBER "its '%s' is '%.80s', which is not a number"

void dr_sheet_parse_attribute(dr_label_sheet *sheet, uint32_t place, const char *name, const char *const *texts,
                              size_t count, bool is_whole) {
    double values[DR_MOST_ATTRIBUTE_VALUES];
    if (!meet_attribute(sheet, name, count, is_whole)) return;
    for (size_t i = 0; i < count; i++) {
        if (parse_value(texts[i], &values[i])) continue;
        dr_sheet_shape_fault(sheet, place, NOT_A_NUMBER, name, texts[i]);
        return;
    }
    dr_sheet_add_attribute(sheet, place, name, (dr_numbers){values, count}, is_whole);
}

/* Takes a scalar, or the items of a list from `first` on. */
static void add_own_values(dr_label_sheet *sheet, uint32_t place, const char *name, const dr_value *first) {
    double values[DR_MOST_ATTRIBUTE_VALUES + 1]; /* One too many is enough to be refused. */
    size_t count = 0;
    bool is_whole = true;
    for (const dr_value *item = first; item && count < DR_COUNT(values); item = item->next, count++) {
        if (!parse_value(item->text, &values[count])) {
            if (dr_shape_schema_find(kept_of(sheet), name))
                dr_sheet_shape_fault(sheet, place, NOT_A_NUMBER, name, item->text);
            return;
        }
        is_whole &= values[count] == floor(values[count]);
    }
    dr_sheet_add_attribute(sheet, place, name, (dr_numbers){values, count}, is_whole);
}

void dr_sheet_add_own_attribute(dr_label_sheet *sheet, uint32_t place, const char *name, const char *text) {
    /* CVAT writes this where nobody has chosen a value. */
    if (text[0] && !dr_streq(text, "__undefined__")) add_own_values(sheet, place, name, &(dr_value){.text = text});
}

void dr_sheet_add_own_attributes(dr_label_sheet *sheet, uint32_t place, const dr_value *map) {
    DR_EACH(member, map) {
        /* CVAT's rotation is the box's. */
        if (!member->key || dr_streq(member->key, "rotation")) continue;
        if (member->first)
            add_own_values(sheet, place, member->key,
                           member->kind == DR_VALUE_LIST ? member->first : &(dr_value){.text = "{...}"});
        else
            dr_sheet_add_own_attribute(sheet, place, member->key, member->text);
    }
}

/* ---- The list */

void dr_sheet_meet_schema(dr_label_sheet *sheet, const dr_shape_schema *schema) {
    dr_shape_schema *seen = &sheet->shapes.seen;
    memcpy(seen->has, schema->has, sizeof seen->has);
    if (dr_sheet_keeps(sheet, DR_KEYPOINTS)) {
        seen->keypoint_count = schema->keypoint_count;
        seen->keypoint_names = schema->keypoint_names;
    }
    DR_EACH_OF(attribute, schema->attributes, schema->attribute_count) {
        meet_attribute(sheet, attribute->name, attribute->width, attribute->is_whole);
    }
}

void dr_sheet_copy_shapes(dr_label_sheet *sheet, const dr_shape *first) {
    DR_EACH_SHAPE(shape, first) { copy_shape(sheet, shape); }
}

void dr_sheet_give_shapes(dr_label_sheet *sheet, size_t first, size_t end, size_t box) {
    for (size_t i = first; i < end; i++) sheet->shapes.list.items[i].box = box;
}

void dr_sheet_shapes_clear(dr_sheet_shapes *shapes) {
    dr_buf_clear(&shapes->bytes);
    shapes->list.count = shapes->polygons = 0;
    memset(&shapes->seen, 0, offsetof(dr_shape_schema, attributes));
    if (shapes->keypoint_names.list.count) dr_names_free(&shapes->keypoint_names);
    dr_arena_reset(&shapes->texts);
}

void dr_sheet_shapes_free(dr_sheet_shapes *shapes) {
    dr_buf_free(&shapes->bytes);
    free(shapes->list.items);
    dr_names_free(&shapes->keypoint_names);
    dr_arena_free(&shapes->texts);
    dr_buf_free(&shapes->numbers);
    dr_buf_free(&shapes->scratch);
}

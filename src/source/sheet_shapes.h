/* The shapes and attributes that a parser finds. It reports them all: those that are kept are checked and stored, and
 * of the others the names are noted. Each belongs to the box that the sheet is given next. */
#pragma once

#include "source/source.h"

typedef struct dr_label_sheet dr_label_sheet;

#define DR_OTHER_KEYPOINT_COUNT "it has %zu key points, but others of the dataset have %zu"
#define DR_OTHER_ATTRIBUTE_WIDTH "its '%s' has %zu values, but that of others in the dataset has %zu"

typedef struct dr_sheet_shape {
    size_t box, start;
} dr_sheet_shape;

/* A part of a sheet. */
typedef struct dr_sheet_shapes {
    dr_buf bytes;
    DR_LIST(dr_sheet_shape) list;
    dr_shape_schema seen;
    dr_names keypoint_names; /* If the file gives each point its name. */
    unsigned polygons;
    dr_arena texts;
    dr_buf numbers; /* double. See dr_sheet_push(). */
    dr_buf scratch;
    bool failed; /* Out of memory. */
} dr_sheet_shapes;

/* Notes that an object has it, and says whether it is kept. */
bool dr_sheet_meets(dr_label_sheet *sheet, dr_shape_field field);
bool dr_sheet_keeps(const dr_label_sheet *sheet, dr_shape_field field);
/* Whether it is kept, and may change what the objects are. */
bool dr_sheet_is_asked_for(const dr_label_sheet *sheet, dr_shape_field field);
/* The frame's fault, unless this is a survey. */
void dr_sheet_shape_fault(dr_label_sheet *sheet, uint32_t place, const char *format, ...) DR_PRINTF(3, 4);

/* A list for a parser to collect a shape's numbers in. */
void dr_sheet_start_numbers(dr_label_sheet *sheet);
void dr_sheet_push(dr_label_sheet *sheet, double number);
typedef struct dr_numbers {
    const double *values;
    size_t count;
} dr_numbers;
dr_numbers dr_sheet_numbers(const dr_label_sheet *sheet);

/* These take x and y in turn. */
void dr_sheet_add_ring(dr_label_sheet *sheet, uint32_t place, dr_numbers xy);
void dr_sheet_add_corners(dr_label_sheet *sheet, uint32_t place, dr_numbers xy);
/* Adds the corners of the box turned about its centre, and gives it their extent. One without area stays so. */
void dr_sheet_turn_box(dr_label_sheet *sheet, dr_box *box, double degrees);
/* Adds the outline of the ellipse in that area, turned about its centre. */
void dr_sheet_add_ellipse(dr_label_sheet *sheet, uint32_t place, dr_area area, double degrees);
/* Gives an empty buffer, for the parser to make runs in. */
dr_buf *dr_sheet_start_runs(dr_label_sheet *sheet);
/* Adds those once they are finished, and gives the bounds of their ones. */
dr_area dr_sheet_add_runs(dr_label_sheet *sheet);
/* x, y and visibility in turn. */
void dr_sheet_add_keypoints(dr_label_sheet *sheet, uint32_t place, dr_numbers triples);
void dr_sheet_add_named_keypoint(dr_label_sheet *sheet, uint32_t place, const char *name, dr_point at, int visibility);
void dr_sheet_add_attribute(dr_label_sheet *sheet, uint32_t place, const char *name, dr_numbers values, bool is_whole);
/* The same from texts, which are only parsed if it is kept. */
void dr_sheet_parse_attribute(dr_label_sheet *sheet, uint32_t place, const char *name, const char *const *texts,
                              size_t count, bool is_whole);
/* One that the labeller has made up. It counts if its value is a number, true or false, and is whole if that is. */
void dr_sheet_add_own_attribute(dr_label_sheet *sheet, uint32_t place, const char *name, const char *text);
/* The same for each member of a map, which may be NULL. A member may be a list of such values. */
void dr_sheet_add_own_attributes(dr_label_sheet *sheet, uint32_t place, const dr_value *map);
/* For shapes that are read already: notes their schema, and copies those of one object, which are numbered as the kept
 * ones are. */
void dr_sheet_meet_schema(dr_label_sheet *sheet, const dr_shape_schema *schema);
void dr_sheet_copy_shapes(dr_label_sheet *sheet, const dr_shape *first);
/* Gives a range of the list to another box. */
void dr_sheet_give_shapes(dr_label_sheet *sheet, size_t first, size_t end, size_t box);

void dr_sheet_shapes_clear(dr_sheet_shapes *shapes);
void dr_sheet_shapes_free(dr_sheet_shapes *shapes);

/* ---- sheet_shapes_enter.c */

/* Says how many key points the source's objects have. `names` may be NULL, and is copied. Gives the cause if that is
 * not as before; else NULL. */
const char *dr_source_declare_keypoints(dr_source *source, size_t count, const char *const *names);
/* Gives the source the sheet's shapes, for these boxes. A disagreement with earlier files becomes the sheet's fault. */
dr_status dr_sheet_enter_shapes(dr_source *source, dr_label_sheet *sheet, dr_box *boxes, size_t box_count,
                                dr_error *err);
/* Completes the source's `shapes` once all is loaded. */
void dr_source_settle_shapes(dr_source *source);

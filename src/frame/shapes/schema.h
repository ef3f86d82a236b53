/* Which shapes and attributes objects have, or are wanted to have. `keep` and `fields` name them. */
#pragma once

#include "base/words.h"
#include "frame/shapes/shape.h"
#include "text/json_write.h"
#include "text/value.h"

enum {
    DR_MOST_KEYPOINTS = 1000,
    DR_MOST_ATTRIBUTES = 32,       /* That can be wanted at once. As many others are named. */
    DR_MOST_ATTRIBUTE_VALUES = 16, /* For one object. */
    DR_MOST_ATTRIBUTE_NAME_BYTES = 100,
};

typedef enum dr_shape_field { DR_MASKS, DR_KEYPOINTS, DR_ORIENTED, DR_SHAPE_FIELD_COUNT } dr_shape_field;
extern const char *const dr_shape_field_names[DR_SHAPE_FIELD_COUNT];
enum { DR_MOST_SCHEMA_NAMES = DR_SHAPE_FIELD_COUNT + 2 * DR_MOST_ATTRIBUTES };

typedef struct dr_attribute {
    const char *name;
    uint32_t width; /* The values for one object. 0 while only the name is known. */
    bool is_whole;  /* It is stored and given as integers. */
} dr_attribute;

/* It does not own its texts and lists. Start from {0}. */
typedef struct dr_shape_schema {
    bool has[DR_SHAPE_FIELD_COUNT];
    /* Shapes are only looked at, so they must change no box, and a bad one must not spoil its frame. */
    bool is_survey;
    size_t keypoint_count;
    const char *const *keypoint_names; /* May be NULL. */
    const int64_t *flip_idx;           /* Each point's partner in a mirror. May be NULL. */
    size_t attribute_count;
    dr_attribute attributes[2 * DR_MOST_ATTRIBUTES];
} dr_shape_schema;

/* Gives how many there are. */
size_t dr_shape_schema_names(const dr_shape_schema *schema, const char *names[DR_MOST_SCHEMA_NAMES]);
static inline bool dr_shape_schema_is_empty(const dr_shape_schema *schema) {
    return !schema->has[DR_MASKS] && !schema->has[DR_KEYPOINTS] && !schema->has[DR_ORIENTED] &&
           schema->attribute_count == 0;
}
/* Whether an attribute can be called so. */
bool dr_is_attribute_name(const char *name);
bool dr_attribute_can_hold(const double *values, size_t count, bool is_whole);
/* NULL if it has no attribute of that name. `schema` may be NULL. */
dr_attribute *dr_shape_schema_find(const dr_shape_schema *schema, const char *name);
bool dr_shape_schema_has(const dr_shape_schema *schema, const char *name);
/* Adds a name, unless it is there. DR_ERR_DATA for one that cannot be, or one too many. */
dr_status dr_shape_schema_want(dr_shape_schema *schema, const char *name, dr_error *err);
/* The same for each of a list, which may be NULL, or for a single name. */
dr_status dr_shape_schema_want_all(dr_shape_schema *schema, const dr_value *list, dr_error *err);
/* Notes an attribute that some labels have, with a copy of its name. Gives it if it is `wanted`, which may be NULL. It
 * keeps its first width, and is whole only while all are. */
dr_attribute *dr_shape_schema_meet(dr_shape_schema *found, const dr_shape_schema *wanted, dr_attribute met,
                                   dr_arena *arena);
/* What is both wanted and found, as it was found. The attributes keep the wanted numbers, so one that was not found
 * stays, with a width of 0. */
dr_shape_schema dr_shape_schema_select(const dr_shape_schema *wanted, const dr_shape_schema *found);
/* Takes in the key points of another part of a set. Gives the name of what they disagree in, or NULL. */
const char *dr_keypoints_merge(dr_shape_schema *all, const dr_shape_schema *own);
/* How to end a message about a name that it lacks. */
dr_hint dr_shape_schema_hint(const dr_shape_schema *schema, const char *name);
/* The names of what an object has. */
size_t dr_shape_names_of(const dr_shape_schema *schema, const dr_shape *first, const char *names[DR_MOST_SCHEMA_NAMES]);

/* Whether these bytes, which come from another process, are the shapes of one object as the schema has them. */
bool dr_shapes_are_sound(dr_bytes bytes, const dr_shape_schema *schema);

/* The member `shapes` of detrec.json, which an empty schema leaves out. */
void dr_shape_schema_write(const dr_shape_schema *schema, dr_json *json);
dr_status dr_shape_schema_read(const dr_value *map, dr_arena *arena, dr_shape_schema *out, dr_error *err);

/* ---- flip_idx.c */

/* Reads a list that pairs `count` key points. */
dr_status dr_flip_idx_read(const dr_value *list, size_t count, dr_arena *arena, const int64_t **out, dr_error *err);
/* Pairs names such as left_eye and right_eye. NULL if none has a side, if one that has lacks its partner, or if one
 * may have a side that its name does not spell out. */
const int64_t *dr_flip_idx_of_names(const char *const *names, size_t count, dr_arena *arena);

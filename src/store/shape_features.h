/* The features that hold objects' shapes and attributes in the encoded layout.
 * docs/use-masks-and-keypoints.md describes them. */
#pragma once

#include "frame/frame.h"
#include "frame/shapes/mask.h"
#include "store/frame_record.h"
#include "store/schema.h"

typedef enum dr_shape_key {
    DR_KEY_RINGS,       /* How many each object has. */
    DR_KEY_RING_POINTS, /* How many each ring has. */
    DR_KEY_RING_XY,
    DR_KEY_RUNS,
    DR_KEY_MASK_PNGS,
    DR_KEY_KEYPOINT_X,
    DR_KEY_KEYPOINT_Y,
    DR_KEY_VISIBILITY,
    DR_KEY_LABELLED_POINTS,
    DR_KEY_KEYPOINT_NAMES,
    DR_KEY_CORNERS,
    DR_SHAPE_KEY_COUNT
} dr_shape_key;

enum { DR_MOST_SHAPE_FEATURES = DR_SHAPE_KEY_COUNT + DR_MOST_ATTRIBUTES };
#define DR_ATTRIBUTE_PREFIX "image/object/attribute/"

extern const dr_field dr_shape_keys[DR_SHAPE_KEY_COUNT];

static inline dr_shape_field dr_shape_field_of(dr_shape_key key) {
    return key <= DR_KEY_MASK_PNGS ? DR_MASKS : key == DR_KEY_CORNERS ? DR_ORIENTED : DR_KEYPOINTS;
}

/* ---- shape_features_write.c */

/* What the records of one folder hold. */
typedef struct dr_shape_layout {
    const dr_shape_schema *schema;
    dr_limits limits;
    dr_field
        fields[DR_MOST_SHAPE_FEATURES]; /* By key, and then by attribute. Without a name where it is not written. */
} dr_shape_layout;

dr_status dr_shape_layout_make(const dr_shape_schema *schema, bool with_pngs, const dr_limits *limits, dr_arena *arena,
                               dr_shape_layout *out, dr_error *err);

/* One thread reuses it for frame after frame. Start from {0}. */
typedef struct dr_shape_writer {
    dr_feature features[DR_MOST_SHAPE_FEATURES];
    size_t count;
    dr_buf columns[DR_MOST_SHAPE_FEATURES];
    dr_buf runs, pngs, lengths;
    dr_mask mask;
} dr_shape_writer;

/* Makes the features of a settled frame. DR_ERR_DATA if its masks are over the limit. */
dr_status dr_shape_features_write(dr_shape_writer *writer, const dr_shape_layout *layout, const dr_frame *frame,
                                  dr_error *err);
void dr_shape_writer_free(dr_shape_writer *writer);

/* ---- shape_features_read.c */

/* What a record with that many boxes has, whoever wrote it. Running out of memory is marked in `arena`. */
void dr_shape_features_find(const dr_example *example, size_t box_count, dr_arena *arena, dr_shape_schema *out);
/* Whether this feature holds something of the schema's. */
bool dr_shape_features_include(const dr_shape_schema *schema, dr_bytes name);

/* Our own records have each mask twice, and a PNG is the slower to read. */
typedef enum dr_png_rule { DR_PNGS_IF_NEEDED, DR_PNGS_ALWAYS, DR_PNG_HEADERS_ONLY } dr_png_rule;

/* One thread reuses it. Start from {0}. */
typedef struct dr_shape_reader {
    const dr_shape_schema *wanted; /* NULL: nothing. Its sizes are those that records must have. */
    dr_png_rule pngs;
    bool fills_corners; /* An object without corners gets those of its box. */
    dr_buf bytes;       /* The result. */
    dr_buf scratch;
} dr_shape_reader;

/* Gives the record's boxes their shapes, in the pixels of a picture of `size`. On DR_ERR_DATA none has any, and *box is
 * the index of the one at fault, or SIZE_MAX. */
dr_status dr_shape_features_read(dr_shape_reader *reader, const dr_example *example, const size_t size[2],
                                 const dr_limits *limits, dr_frame_record *record, size_t *box, dr_error *err);
void dr_shape_reader_free(dr_shape_reader *reader);

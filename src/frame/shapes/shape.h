/* What an object has beside its box. Its shapes lie one after another in a buffer, so that they can be copied, hashed
 * and spooled as bytes. Coordinates are in the pixels of the picture. */
#pragma once

#include "base/buffer.h"
#include "frame/box.h"

enum { DR_MOST_RING_POINTS = 1000000, DR_MOST_COORDINATE = 10000000, DR_CORNER_COUNT = 4 };

typedef enum dr_shape_kind {
    DR_SHAPE_END,       /* Follows an object's last shape. */
    DR_SHAPE_RING,      /* dr_vertex. The object's mask is the union of its rings and runs. */
    DR_SHAPE_RUNS,      /* A dr_runs, with `count` lengths. */
    DR_SHAPE_KEYPOINTS, /* dr_keypoint, for the labelled ones alone. */
    DR_SHAPE_CORNERS,   /* Four dr_vertex. */
    DR_SHAPE_ATTRIBUTE, /* double */
    DR_SHAPE_FAULT,     /* Text with its NUL: why the object's shapes could not be read. Only a survey has these. */
    DR_SHAPE_KIND_COUNT
} dr_shape_kind;

/* A set of kinds has a bit for each. */
enum { DR_MASK_KINDS = 1 << DR_SHAPE_RING | 1 << DR_SHAPE_RUNS, DR_CORNER_KINDS = 1 << DR_SHAPE_CORNERS };

/* Its items follow it, padded to a multiple of eight bytes. */
typedef struct dr_shape {
    uint16_t kind;
    uint16_t attribute; /* Its number in the schema. */
    uint32_t count;
} dr_shape;

typedef struct dr_vertex {
    float x, y;
} dr_vertex;

enum { DR_HIDDEN = 1, DR_VISIBLE = 2 }; /* As in COCO, where 0 is unlabelled. */

typedef struct dr_keypoint {
    dr_vertex at;
    uint32_t number, visibility;
} dr_keypoint;

/* A mask as COCO has it: the lengths of runs down its columns, zeros first. Moving it only changes the matrix. Runs
 * along rows are those of the transposed mask, with a matrix that swaps the axes. */
typedef struct dr_runs {
    dr_matrix matrix; /* From the mask's pixels to the picture's. */
    dr_area shown;    /* The part of the mask that has ones, and is not cut off. */
    uint32_t height, width;
    uint32_t picture_size[2]; /* That the mask was made for; zeros if it is only a part of the picture. */
    uint32_t lengths[];
} dr_runs;

/* It takes the mask's width and height, and then the picture's. */
#define DR_MASK_OF_OTHER_SIZE "its mask is %zux%zu, but the image is %zux%zu (width x height)"

/* Stands for an integer attribute that an object lacks. For a real one it is NaN. */
enum { DR_NO_WHOLE_VALUE = -1 };
/* From here on, a double cannot hold every integer. */
#define DR_MOST_WHOLE_VALUE 0x1p53

static inline void *dr_shape_items(const dr_shape *shape) { return (void *)(shape + 1); }
size_t dr_shape_bytes(const dr_shape *shape);
static inline bool dr_shape_is_among(const dr_shape *shape, unsigned kinds) { return kinds >> shape->kind & 1; }

/* `first` may be NULL. */
#define DR_EACH_SHAPE(shape, first)                                                                                    \
    for (const dr_shape *(shape) = (first); (shape) && (shape)->kind != DR_SHAPE_END;                                  \
         (shape) = (const dr_shape *)((const uint8_t *)(shape) + dr_shape_bytes(shape)))

/* The first shape of a box whose shapes lie in `all`. NULL if it has none, or if `all` is empty. */
static inline const dr_shape *dr_shapes_of(dr_bytes all, const dr_box *box) {
    return box->shapes && all.size ? (const dr_shape *)all.data + box->shapes - 1 : NULL;
}
/* An object's bytes, with the end. */
dr_bytes dr_shapes_bytes(const dr_shape *first);
/* Runs without ones do not count. */
unsigned dr_shapes_kinds(const dr_shape *first);
const dr_shape *dr_shapes_find(const dr_shape *first, dr_shape_kind kind);
const dr_shape *dr_shapes_find_attribute(const dr_shape *first, size_t attribute);
/* The kinds that tell where the object is: those of its mask, else its corners, else none. */
unsigned dr_shapes_outline_kinds(const dr_shape *first);
void dr_shapes_scale(const dr_shape *first, dr_point of_points, dr_point of_runs);
/* Gives all `count` key points by their numbers, with zeros for the unlabelled. `shape` may be NULL. */
void dr_keypoints_spread(const dr_shape *shape, size_t count, dr_keypoint *out);
/* Of a ring or of corners. */
dr_area dr_vertices_bounds(const dr_shape *shape);
/* The x and y of a rectangle's corners, from its top left on, once it is turned clockwise about its centre. */
void dr_corners_of(dr_area area, double degrees, double out[2 * DR_CORNER_COUNT]);

/* ---- Writing. Running out of memory is marked in the buffer. */

/* Gives the place to finish it by. The caller appends its items in between. */
size_t dr_shape_start(dr_buf *out, dr_shape_kind kind);
/* NULL without memory. */
dr_shape *dr_shape_finish(dr_buf *out, size_t start);
/* Ends the object whose shapes begin at `start`, and gives its box's `shapes`. */
uint32_t dr_shapes_close(dr_buf *out, size_t start);
void dr_shape_add_fault(dr_buf *out, const char *cause);
void dr_shape_add_attribute(dr_buf *out, size_t attribute, const double *values, size_t count);

/* These check what they add, and give the cause if they refuse it; else NULL. */
/* A ring or corners, from `count` numbers that are x and y in turn. A ring that encloses nothing is left out. */
const char *dr_shape_add_points(dr_buf *out, dr_shape_kind kind, const double *numbers, size_t count);
/* To a shape that is started. An unlabelled one is left out. */
const char *dr_shape_add_keypoint(dr_buf *out, size_t number, dr_point at, double visibility);

/* Where COCO's rasteriser puts a coordinate: it works in fifths of a pixel. */
enum { DR_SUBPIXELS = 5 };
static inline int64_t dr_subpixel_of(double coordinate) { return (int64_t)(DR_SUBPIXELS * coordinate + 0.5); }

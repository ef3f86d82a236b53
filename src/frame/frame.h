/* An image with its boxes, on its way through the steps. */
#pragma once

#include "frame/shapes/move.h"
#include "frame/shapes/schema.h"

enum { DR_BOX_ROW = 5, DR_TARGET_ROW = 6 };

/* A change to the fitted geometry, for augmentation. Pairs are (down, across). */
typedef struct dr_jitter {
    double scale;     /* Of the fitted picture. 0 leaves its size and its place alone. */
    dr_rect tile;     /* The part of the output that it then lands on. */
    double cut[2];    /* Of an overhang, the share that is cut from the near end. */
    double margin[2]; /* Of spare room, the share that is left at the near end. */
    bool mirrors;     /* The whole output, from left to right. */
} dr_jitter;

/* One thread reuses a frame, with its memory, for image after image. Start from dr_frame_make(). */
typedef struct dr_frame {
    size_t source_size[2];
    dr_box *boxes;
    size_t box_count;
    dr_drop drop;
    dr_bytes source_shapes; /* The caller's to set after the start. Without them, no box has any. */
    dr_buf shapes;          /* Those of the kept boxes once they are moved, in the output's pixels. */

    /* The geometry: the `window` of the source lands on the `place` within an output of `size`. */
    dr_rect window, place;
    size_t size[2];
    /* The caller's to set before settling. */
    dr_jitter jitter;
    size_t window_number; /* Which of the options' tiles it is, from 1; or 0 for the whole picture. */
    bool has_guests;      /* Its boxes have been told from those of other tiles. */

    dr_image image;              /* The caller sets the source's pixels, and the pixel steps leave the output's. */
    dr_buf rows;                 /* float [max_boxes][DR_BOX_ROW] */
    dr_buf maps[DR_MAX_STRIDES]; /* float [height][width][anchors][DR_TARGET_ROW] */

    dr_cpu_features cpu;
    dr_buf box_memory, canvas, scratch;
    dr_ring_memory rings;
} dr_frame;

#define DR_EACH_KEPT(box, frame)                                                                                       \
    for (dr_box * (box) = (frame)->boxes; (box) != (frame)->boxes + (frame)->box_count; (box)++)                       \
        if ((box)->drop == DR_KEPT)

dr_frame dr_frame_make(void);
/* Starts on another image, with a copy of its boxes. */
dr_status dr_frame_start(dr_frame *frame, const dr_box *boxes, size_t box_count, dr_error *err);
/* Adds a copy of another frame's boxes and shapes, which have been moved. */
dr_status dr_frame_add_objects(dr_frame *frame, const dr_frame *other, dr_error *err);
void dr_frame_free(dr_frame *frame);

/* The steps come in three stages, so that a caller pays only for what it needs. The first needs no pixels: it settles
 * the geometry and the fate of every box, and may drop the frame. Bad content is DR_ERR_DATA. */
dr_status dr_frame_settle(dr_frame *frame, const size_t source_size[2], const dr_frame_options *options, dr_error *err);
/* Only the part of that which comes before any geometry. */
dr_status dr_frame_check(dr_frame *frame, const size_t source_size[2], const dr_frame_options *options, dr_error *err);
dr_status dr_frame_make_pixels(dr_frame *frame, const dr_frame_options *options, dr_error *err);
dr_status dr_frame_make_arrays(dr_frame *frame, const dr_frame_options *options, dr_error *err);

/* A tile accounts for the boxes that are at home in it, and for those others that it shows enough of. Settling does
 * this. */
void dr_frame_forget_dropped_guests(dr_frame *frame);
/* Drops the frame, and with it the boxes that were still kept. */
void dr_frame_drop(dr_frame *frame, dr_drop reason);
size_t dr_frame_kept_count(const dr_frame *frame);
/* The addresses of the kept boxes in the order of `compare`, which is also given `context`. They are valid until the
 * next step. NULL without memory. */
dr_box **dr_frame_sort_kept(dr_frame *frame, int (*compare)(const void *, const void *, void *), void *context,
                            size_t *count);

/* The shapes that settle a box's edges once it is cut or turned, or NULL. The box is yet to be moved. */
const dr_shape *dr_frame_outline_of(const dr_frame *frame, const dr_box *box, const dr_frame_options *options);
/* Takes the shapes of the kept boxes through the layer, into an output of `size`. */
dr_status dr_frame_move_shapes(dr_frame *frame, const dr_layer *layer, const size_t size[2],
                               const dr_frame_options *options, dr_error *err);
/* Of a kept box that has been moved. */
static inline const dr_shape *dr_frame_shapes_of(const dr_frame *frame, const dr_box *box) {
    return dr_shapes_of(dr_buf_bytes(&frame->shapes), box);
}

/* How many of those have runs. */
size_t dr_frame_count_runs(const dr_frame *frame);

/* Whether the output is anything but the source as it is. */
bool dr_frame_moved(const dr_frame *frame);
/* The geometry of a frame that is settled. */
dr_layer dr_frame_layer(const dr_frame *frame);
/* See dr_layer_to_source(). `further` is the source's own way back, or NULL. */
void dr_frame_to_source(const dr_frame *frame, const float *further, float to_source[4]);
/* Centre y, centre x, height, width and class, as the records hold them. */
void dr_box_row(const dr_box *box, float row[DR_BOX_ROW]);

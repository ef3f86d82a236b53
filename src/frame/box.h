/* A label on its way through the steps, with the reasons why it can be dropped or changed. */
#pragma once

#include "base/common.h"
#include "image/matrix.h"

/* Why a box or a frame was dropped. */
typedef enum dr_drop {
    DR_KEPT,
    DR_DROP_REGION,
    DR_DROP_CLASS_LEFT_OUT,
    DR_DROP_CROWD,
    DR_DROP_DIFFICULT,
    DR_DROP_REVERSED,
    DR_DROP_NO_AREA,
    DR_DROP_OUTSIDE,
    DR_DROP_DUPLICATE,
    DR_DROP_CROPPED_OUT,
    DR_DROP_OVERFLOW,
    DR_DROP_BAD_FRAME,
    DR_DROP_EMPTY_FRAME,
    DR_DROP_TOO_SMALL,
    DR_DROP_COUNT
} dr_drop;

/* How a box that was kept has been changed. */
typedef enum dr_repair { DR_REPAIR_CLIPPED, DR_REPAIR_CROPPED, DR_REPAIR_KEYPOINTS_CUT, DR_REPAIR_COUNT } dr_repair;

enum {
    DR_BOX_REGION = 1, /* Marks an area to ignore, not an object. */
    DR_BOX_CROWD = 2,
    DR_BOX_DIFFICULT = 4,
    DR_BOX_COLLIDED = 8, /* Lost its slot in the target maps to another box. */
    /* What a format has done to the edges as if they were pixels. These last until dr_split_settle_units(). */
    DR_BOX_FROM_ONE = 16, /* 1 was taken from the minima. */
    DR_BOX_TURNED = 32,
    DR_BOX_GUEST = 64, /* Another tile shows more of it. */
};

/* One label. Edges are in source pixels until a layer makes them fractions of the output. A dropped box stays
 * in its frame with the reason, so the accounts are drawn up from the boxes themselves. */
typedef struct dr_box {
    double top, left, bottom, right;
    union {
        float area;     /* The source's own figure, in square pixels; 0 if it has none. */
        float coverage; /* What a load makes of that: the share of the box that it is, or 1. */
    };
    uint32_t shapes;       /* Where its shapes lie among its frame's (frame/shapes/shape.h); 0 if it has none. */
    uint32_t source_class; /* The source's number for the class. */
    int32_t class_id;      /* Set by the remap step. */
    uint32_t place;        /* Its line, or the like, in the label file. */
    uint8_t flags;
    uint8_t drop;    /* A dr_drop. */
    uint8_t repairs; /* A bit for each dr_repair. */
} dr_box;

static inline double dr_box_area(const dr_box *box) { return (box->bottom - box->top) * (box->right - box->left); }

static inline dr_area dr_box_edges(const dr_box *box) {
    return (dr_area){.top = box->top, .left = box->left, .bottom = box->bottom, .right = box->right};
}
static inline void dr_box_set_edges(dr_box *box, dr_area edges) {
    box->top = edges.top;
    box->left = edges.left;
    box->bottom = edges.bottom;
    box->right = edges.right;
}
static inline bool dr_box_was_cropped(const dr_box *box) { return box->repairs >> DR_REPAIR_CROPPED & 1; }

/* Such boxes are counted by name rather than noted one by one: the user asked for their absence. */
static inline bool dr_box_left_out(const dr_box *box) {
    return box->drop == DR_DROP_REGION || box->drop == DR_DROP_CLASS_LEFT_OUT;
}

/* Gives a box these edges, as fractions of a picture of `size`: (height, width). */
static inline void dr_box_set_fractions(dr_box *box, dr_area edges, const size_t size[2]) {
    box->top = edges.top / (double)size[0];
    box->left = edges.left / (double)size[1];
    box->bottom = edges.bottom / (double)size[0];
    box->right = edges.right / (double)size[1];
}

/* The reverse. */
static inline void dr_box_set_pixels(dr_box *box, dr_area fractions, const size_t size[2]) {
    box->top = fractions.top * (double)size[0];
    box->left = fractions.left * (double)size[1];
    box->bottom = fractions.bottom * (double)size[0];
    box->right = fractions.right * (double)size[1];
}

/* The edges of a box that is in such fractions, in pixels. */
static inline dr_area dr_box_pixel_edges(const dr_box *box, const size_t size[2]) {
    dr_box pixels;
    dr_box_set_pixels(&pixels, dr_box_edges(box), size);
    return dr_box_edges(&pixels);
}

/* Cuts a box in pixels to `bounds`, noting `repair` unless the cut is too small to matter. False if nothing is left. */
bool dr_box_clip(dr_box *box, dr_area bounds, dr_repair repair);

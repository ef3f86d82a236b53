/* An output made of layers. It is composed from the pictures' sizes and labels alone, and drawn afterwards. */
#pragma once

#include "frame/frame.h"
#include "frame/shapes/mask.h"
#include "image/colour.h"
#include "image/hsv.h"

enum {
    DR_MOSAIC_TILES = 4,
    DR_MOST_TILES = 2 * DR_MOSAIC_TILES, /* With those that are mixed in. */
    DR_MOST_LAYERS = 2 * DR_MOST_TILES,  /* With one that is pasted from each. */
    DR_MOST_RECOLOURINGS = 5
};

typedef struct dr_picture {
    size_t size[2];
    const dr_box *boxes; /* In its pixels, and not yet checked. */
    size_t box_count;
    dr_bytes shapes;
    dr_pixels pixels; /* In the output's order of channels. Empty where only labels are wanted. */
} dr_picture;

/* A change of colours, stated for RGB. */
typedef struct dr_recolouring {
    enum { DR_RECOLOUR_MIX, DR_RECOLOUR_HSV, DR_RECOLOUR_CONTRAST } kind;
    dr_colour_mix mix;
    dr_hsv_change hsv;
    float contrast; /* A factor on the distance from the mean grey of the first layer's whole picture. */
} dr_recolouring;

/* What a box must be in the output to be kept. All zeros keep any that has an area. */
typedef struct dr_box_filter {
    double least_side;  /* In pixels. */
    double least_share; /* Of the area that it would have uncut and unturned; */
    double area_scale;  /* which is its area within the layer's clip, times this. */
    double least_share_with_outline;
    double most_stretch; /* Of the longer side over the shorter. */
} dr_box_filter;

/* One thread reuses it. Start from dr_scene_make(), and set `options` and `fill` before composing. */
typedef struct dr_scene {
    const dr_frame_options *options;
    dr_colour fill;
    dr_frame frame; /* The result: its size, the boxes of all layers, and once drawn its pixels. */
    dr_frame tile;  /* The boxes of the picture that is about to be added. */

    size_t layer_count;
    dr_layer layers[DR_MOST_LAYERS];
    const dr_picture *pictures[DR_MOST_LAYERS];
    /* A layer that has a range of the frame's boxes here is drawn only within their outlines. */
    struct dr_pasted {
        size_t first, end;
    } pasted[DR_MOST_LAYERS];
    bool has_pasted;
    dr_mask mask;
    dr_buf cutout;
    /* Unless 0, the layers from this one on make a second output, which gets that share of each pixel. */
    size_t first_blended;
    double blend;
    size_t recolouring_count;
    dr_recolouring recolourings[DR_MOST_RECOLOURINGS];
    bool recolours_fill; /* It must be set where layers are warped or blended. */
} dr_scene;

/* The weights of red, green and blue in a grey. */
#define DR_GREY_WEIGHTS {0.2989f, 0.587f, 0.114f}

dr_scene dr_scene_make(void);
void dr_scene_free(dr_scene *scene);
/* Leaves it without layers, boxes or a size. */
dr_status dr_scene_clear(dr_scene *scene, dr_error *err);
/* Puts the picture's checked boxes into `tile`, where the caller may drop some. */
dr_status dr_scene_take(dr_scene *scene, const dr_picture *picture, dr_error *err);
/* Adds the picture that was taken last. The frame's size must be set. */
dr_status dr_scene_add(dr_scene *scene, const dr_layer *layer, dr_box_filter filter, dr_error *err);
/* The same, but of its pixels only those inside the outlines of the objects in `tile`, which has at least one. */
dr_status dr_scene_paste(dr_scene *scene, const dr_layer *layer, dr_box_filter filter, dr_error *err);
static inline void dr_scene_recolour(dr_scene *scene, dr_recolouring recolouring) {
    scene->recolourings[scene->recolouring_count++] = recolouring;
}
/* Applies one, but for contrast, to pixels in the scene's order of channels. */
void dr_scene_recolour_now(const dr_scene *scene, dr_image image, dr_recolouring change);
/* A recolouring that makes each channel of the old one that `order` names. */
dr_recolouring dr_channel_order(const size_t order[3]);
/* One that multiplies every channel, and then adds to it. */
dr_recolouring dr_brightness(float factor, float offset);
dr_status dr_scene_draw(dr_scene *scene, dr_interpolation interpolation, dr_error *err);

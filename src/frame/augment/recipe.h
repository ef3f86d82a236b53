/* The augmentation that other trainers use, under their names for its parameters. A recipe composes a scene. */
#pragma once

#include "frame/scene.h"
#include "frame/sizing.h"
#include "text/keys.h"

/* ImageNet's mean colour. */
#define DR_IMAGENET_FILL                                                                                               \
    {                                                                                                                  \
        { 123, 117, 104 }                                                                                              \
    }
/* In pixels. A box that a crop leaves thinner than this could have equal edges as floats. */
#define DR_LEAST_SIDE 0.01

typedef struct dr_yolo_options {
    double mosaic, mixup, flipud, fliplr, bgr; /* Probabilities. */
    double copy_paste;                         /* The share of the objects that could be pasted. */
    double degrees, translate, scale[2], shear, perspective;
    double hsv[3];
} dr_yolo_options;

enum { DR_MOST_CROP_RULES = 16 };

typedef struct dr_ssd_options {
    double photometric_p, zoom_out_p, iou_crop_p, hflip_prob;
    double brightness[2], contrast[2], saturation[2], hue[2];
    double side_range[2];
    double min_scale, max_scale, min_aspect_ratio, max_aspect_ratio;
    double sampler_options[DR_MOST_CROP_RULES]; /* The least IoU of a crop. 1 leaves the picture whole. */
    size_t sampler_option_count;
    int64_t trials;
    double min_size;
} dr_ssd_options;

typedef struct dr_lsj_options {
    double scale_range[2], hflip_prob;
} dr_lsj_options;

typedef struct dr_recipe {
    const struct dr_recipe_kind *kind; /* NULL: there is none. */
    int64_t window;                    /* The frames that partners are drawn from. 0 if it never needs any. */
    bool warps;                        /* Its layers may turn or shear. */
    bool mirrors, pastes;              /* Whether it may. */
    union {
        dr_yolo_options yolo;
        dr_ssd_options ssd;
        dr_lsj_options lsj;
    };
} dr_recipe;

/* The pictures of one output. The first is the frame's own, and a damaged partner is NULL. */
typedef struct dr_tiles {
    size_t count, blended_count; /* Those of the output itself, and then those of the one that is mixed in. */
    const dr_picture *pictures[DR_MOST_TILES];
} dr_tiles;

typedef struct dr_recipe_kind {
    const char *name;
    bool fits_itself; /* It keeps a picture's proportions, and always gives the sizing's `size`. */
    /* Its owner's choices, for a caller who makes none. With a side of 0 the caller must choose. */
    int64_t side;
    dr_interpolation interpolation;
    dr_colour fill;
    /* Sets the defaults, and reads the keys that are its own. */
    void (*read)(dr_keys *keys, dr_recipe *out);
    /* Draws the numbers of tiles. Without this there is one. */
    void (*count_tiles)(const dr_recipe *recipe, dr_random *random, dr_tiles *out);
    /* The largest factor by which it can scale a picture, so that the pixels beyond that can be spared. */
    double (*most_scale)(const dr_recipe *recipe, const dr_sizing *sizing, const size_t source[2]);
    /* The scene must be clear. */
    dr_status (*compose)(const dr_recipe *recipe, const dr_sizing *sizing, const dr_tiles *tiles, dr_random *random,
                         dr_scene *scene, dr_error *err);
} dr_recipe_kind;

extern const dr_recipe_kind dr_yolo_recipe, dr_ssd_recipe, dr_rtdetr_recipe, dr_lsj_recipe;

/* Reads a name, or a map that has one as `recipe`. */
dr_status dr_recipe_read(const dr_value *value, dr_recipe *out, dr_error *err);
/* Mirrors an output of that size, each way with its own chance. */
dr_matrix dr_sample_flips(const size_t size[2], double down, double across, dr_random *random);

/* Copy-paste, as Ultralytics has it by default: the mirror images of some objects are pasted where there is room. */
#pragma once

#include "frame/scene.h"

/* A picture on the plane of a mosaic, before the warp. */
typedef struct dr_placed_tile {
    const dr_picture *picture;
    dr_layer layer;
    dr_box_filter filter;
} dr_placed_tile;

/* Mirrors about the middle of a plane of that width, and adds `share` of the objects that find room to the scene. */
dr_status dr_copy_paste(const dr_placed_tile *tiles, size_t count, double width, double share, dr_matrix warp,
                        dr_scene *scene, dr_error *err);

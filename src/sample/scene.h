/* Generated street scenes, for trying detrec out and for tests that train. */
#pragma once

#include "base/random.h"
#include "image/image.h"

enum { DR_SCENE_HEIGHT = 375, DR_SCENE_WIDTH = 1242, DR_SCENE_MAX_OBJECTS = 9 };

typedef struct dr_scene_object {
    const char *class_name;
    dr_rect box; /* Exactly the pixels that were painted for it. */
} dr_scene_object;

void dr_scene_paint_street(dr_image image, dr_random *random);
/* Paints objects that do not overlap, so that every box is tight. Gives their number. */
size_t dr_scene_paint_objects(dr_image image, dr_random *random, dr_scene_object objects[DR_SCENE_MAX_OBJECTS]);

/* COCO: coco_layout.c finds the files, and coco.c reads one. */
#pragma once

#include "source/label_files.h"

/* A split's location is its JSON file. */
dr_status dr_coco_find_splits(dr_source *source, dr_error *err);
/* Turns each frame's `image` from the JSON's file_name into a path from the root. */
dr_status dr_coco_locate_images(dr_source *source, dr_source_split *split, dr_error *err);

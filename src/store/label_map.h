/* label_map.pbtxt: the Object Detection API's table of class ids and names. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/limits.h"

#define DR_LABEL_MAP_NAME "label_map.pbtxt"

typedef struct dr_label {
    int64_t id;
    const char *name;
    const char *code; /* The map's `name`, where that is not what we call the class. Else NULL. */
} dr_label;

void dr_label_map_write(const dr_label *labels, size_t count, dr_buf *out);
/* Gives the items in id order, in `arena`. A `display_name` wins over `name`, as in the Object Detection API. */
dr_status dr_label_map_load(const char *path, const dr_limits *limits, dr_arena *arena, dr_label **labels,
                            size_t *count, dr_error *err);
/* The same for a text file with a class on each line: TF-Slim's `id:name`, or TFDS's bare names, which count from 0. */
dr_status dr_class_file_load(const char *path, bool has_ids, const dr_limits *limits, dr_arena *arena,
                             dr_label **labels, size_t *count, dr_error *err);

/* YOLO: yolo_layout.c reads what describes the set, and yolo.c a split's images and labels. */
#pragma once

#include "source/label_files.h"

typedef struct dr_yolo_set {
    const char *descriptor; /* The YAML or .data file, or NULL. */
    const char *base;       /* Its `path`, or NULL. */
    const char **names;     /* By class number, with NULL in gaps. NULL: the numbers are the names. */
    size_t name_count;
    int64_t keypoint_fields; /* 0 unless the rows have key points. */
} dr_yolo_set;

typedef struct dr_yolo_location {
    const dr_yolo_set *set;
    const char **places; /* Folders or list files, as written. */
    size_t place_count;
} dr_yolo_location;

dr_status dr_yolo_find_splits(dr_source *source, dr_error *err);

/* Finds a path as written in a file in `folder`. Gives it from the root, or else NULL, with each try added to `tried`.
 */
const char *dr_yolo_resolve(dr_source *source, const dr_yolo_set *set, const char *folder, const char *written,
                            dr_buf *tried);
/* The path with its last `images` folder swapped for `labels`; "" if it has none. */
dr_path dr_yolo_label_path(const char *path);

/* What KITTI's object and tracking sets share. */
#pragma once

#include "source/label_files.h"

typedef struct dr_kitti_folders {
    const char *images, *labels; /* `labels` is NULL in an unlabelled split. */
} dr_kitti_folders;

/* Adds a split, located by its dr_kitti_folders, for each folder that holds one of these names. */
dr_status dr_kitti_find_splits(dr_source *source, const char *images, const char *labels, dr_error *err);

dr_status dr_kitti_list_labels(dr_source *source, const dr_kitti_folders *folders, dr_stems *labels, dr_error *err);

/* Adds a row from its class name on. `fields_before` have been cut off it already. */
dr_status dr_kitti_add_row(dr_label_sheet *sheet, char *row, uint32_t line, size_t fields_before, dr_error *err);

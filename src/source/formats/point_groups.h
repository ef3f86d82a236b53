/* Key points that are shapes of their own in a file, and that a group's id ties to an object. */
#pragma once

#include "source/label_files.h"

typedef struct dr_loose_points {
    const char *group, *label;
    dr_box box;
    size_t first, end; /* In the sheet's list of shapes. */
} dr_loose_points;

/* For one frame. Start from {0}. */
typedef struct dr_point_groups {
    dr_names objects;
    dr_buf key;
    DR_LIST(dr_loose_points) loose;
    dr_arena texts;
} dr_point_groups;

/* Says that the sheet's next box is of that group. An empty id is no group. */
dr_status dr_point_groups_add_object(dr_point_groups *groups, const dr_label_sheet *sheet, const char *group,
                                     const char *label, dr_error *err);
/* Sets aside the sheet's shapes from `first` on. */
dr_status dr_point_groups_add_points(dr_point_groups *groups, const dr_label_sheet *sheet, dr_loose_points points,
                                     dr_error *err);
/* Gives each to the first object of its group, and of its label if there is such a one. Without an object they become
 * an object with their own label and box. */
dr_status dr_point_groups_finish(dr_point_groups *groups, dr_label_sheet *sheet, dr_error *err);
/* Leaves it as {0}. */
void dr_point_groups_free(dr_point_groups *groups);

/* What KITTI's object and tracking sets share. */
#pragma once

#include "source/label_files.h"

/* Whether a dr_first_row_pattern() is a label's, from its class name on. */
bool dr_kitti_is_row(const char *pattern);

/* Adds a row from its class name on. `fields_before` have been cut off it already. */
dr_status dr_kitti_add_row(dr_label_sheet *sheet, char *row, uint32_t line, size_t fields_before, dr_error *err);

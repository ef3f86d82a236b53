/* The geometry and the attributes of one COCO annotation. */
#pragma once

#include "source/label_files.h"

/* Whether it has a `bbox` that is not empty. */
bool dr_coco_has_bbox(const dr_value *annotation);
/* Sets the box's edges, and gives the sheet all but the key points. Without a `bbox` the edges come from the
 * `segmentation`, and without either the box has no area. `size` is the image's as the file states it. */
void dr_coco_read_object(dr_label_sheet *sheet, const dr_value *annotation, const uint32_t size[2], dr_box *box);
void dr_coco_read_keypoints(dr_label_sheet *sheet, const dr_value *annotation, uint32_t place);

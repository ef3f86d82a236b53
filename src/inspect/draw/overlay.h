/* What a contact sheet draws over one picture. */
#pragma once

#include "inspect/draw/paint.h"
#include "inspect/frame_view.h"

typedef struct dr_tag_text {
    char text[48];
} dr_tag_text;

/* A class's name if the font can write it and it is short; else "#" and its number. */
dr_tag_text dr_class_label(const dr_collection *collection, uint32_t number);

/* Where edges in 0..1 lie on a picture of `size`. The patch is at least a pixel, and within the picture. */
dr_patch dr_patch_of(double top, double left, double bottom, double right, const size_t size[2]);
dr_patch dr_box_patch(const dr_frame_view *view, const dr_box *box, const size_t size[2]);

void dr_overlay_boxes(dr_image picture, const dr_collection *collection, const dr_frame_view *view, int scale);

bool dr_has_target_maps(const dr_frameset_part *part);
/* Draws each filled slot of the record's own maps: its cell, and its anchor where that is known. Boxes that have no
 * slot get DR_ISSUE_COLLISION. Gives the number of slots. */
uint64_t dr_overlay_targets(dr_image picture, dr_frame_view *view);

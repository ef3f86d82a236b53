/* What a contact sheet draws over one picture. */
#pragma once

#include "inspect/draw/paint.h"
#include "inspect/frame_view.h"

typedef struct dr_tag_text {
    char text[48];
} dr_tag_text;

typedef struct dr_class_list {
    const char *const *names;
    size_t count;
} dr_class_list;

static inline dr_class_list dr_class_list_of(const dr_collection *collection) {
    return (dr_class_list){.names = collection->classes.list.items, .count = collection->classes.list.count};
}

/* A box as it is drawn. */
typedef struct dr_mark {
    dr_patch patch;
    uint32_t class_number;
    bool is_hidden, is_crowd, has_no_slot, is_prediction;
    float score; /* Of a prediction. */
} dr_mark;

/* A class's name if it has one that is short and that the font can write; else "#" and its number. */
dr_tag_text dr_class_label(dr_class_list classes, uint32_t number);

/* Where edges in 0..1 lie on a picture of `size`. The patch is at least a pixel, and within the picture. */
dr_patch dr_patch_of(double top, double left, double bottom, double right, const size_t size[2]);
dr_patch dr_box_patch(const dr_frame_view *view, const dr_box *box, const size_t size[2]);

dr_mark dr_mark_of(const dr_frame_view *view, size_t box, dr_image picture);
void dr_overlay_marks(dr_image picture, dr_class_list classes, const dr_mark *marks, size_t count, int scale);

bool dr_has_target_maps(const dr_frameset_part *part);
/* Draws each filled slot of the record's own maps: its cell, and its anchor where that is known. Boxes that have no
 * slot get DR_ISSUE_COLLISION. Gives the number of slots. */
uint64_t dr_overlay_targets(dr_image picture, dr_frame_view *view);

/* A contact sheet: frames are picked, then drawn, then described. */
#pragma once

#include <detrec/explore.h>

#include "inspect/frame_scan.h"

typedef struct dr_sheet_cell {
    dr_frame_ref ref;
    size_t size[2];
    /* Set by drawing. */
    dr_rect place; /* Of the picture on the sheet. */
    const char *id;
    const char *problem; /* NULL if there is none. */
    uint64_t boxes, targets;
} dr_sheet_cell;

typedef struct dr_contact_sheet {
    dr_show_options options;
    dr_collection collection;
    dr_sheet_cell *cells; /* In reading order. */
    size_t count;
    size_t class_count;
    uint64_t *class_boxes; /* On the picked frames, by class. Set by drawing. */
    dr_image image;
    dr_buf pixels;
} dr_contact_sheet;

dr_status dr_contact_sheet_pick(dr_contact_sheet *sheet, dr_error *err);
dr_status dr_contact_sheet_draw(dr_contact_sheet *sheet, dr_error *err);

/* A contact sheet: frames are picked, then drawn, then described. */
#pragma once

#include <detrec/explore.h>

#include "inspect/draw/grid.h"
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
    dr_grid grid; /* Set by drawing. */
} dr_contact_sheet;

dr_status dr_contact_sheet_pick(dr_contact_sheet *sheet, dr_error *err);
dr_status dr_contact_sheet_draw(dr_contact_sheet *sheet, dr_error *err);

/* The layout of a contact sheet: pictures with a caption under each, and a legend at the foot. */
#pragma once

#include "inspect/draw/overlay.h"

enum { DR_USUAL_CELLS = 12, DR_MOST_CELLS = 1000, DR_LONGEST_CAPTION = 200 };

/* Start from the first four members. The last two of those may be 0. */
typedef struct dr_grid {
    size_t count;
    dr_class_list classes;
    size_t columns, width;

    size_t cell[2], pitch[2], height; /* That height is without the legend. */
    int scale;
    struct {
        bool is_shown;
        uint64_t boxes; /* Without predictions. */
    } *legend;          /* By class. */
    dr_image image;
    dr_buf pixels, picture, text;
} dr_grid;

/* `aspect` is a typical picture's height for a width of 1. */
dr_status dr_grid_start(dr_grid *grid, double aspect, size_t widest, dr_error *err);
/* Room to draw a picture of that size on, at the size that it will have. It lasts until the next. */
dr_status dr_grid_canvas(dr_grid *grid, const size_t size[2], dr_image *out, dr_error *err);
/* Draws the marks over such a picture, puts it into its cell, and tells where that is. */
dr_rect dr_grid_put(dr_grid *grid, size_t index, dr_image picture, const dr_mark *marks, size_t mark_count,
                    const char *caption);
/* The id if the font can write it, else the `unit` and its number. */
dr_path dr_caption_of(dr_bytes id, const char *unit, uint64_t number);
/* Draws the legend, which ends with the `note` unless that is NULL. */
dr_status dr_grid_finish(dr_grid *grid, const char *note, dr_error *err);
/* The legend in full, for reports: the font may lack a name, and the sheet the room. */
void dr_grid_write_legend(const dr_grid *grid, dr_json *json);
void dr_grid_describe_legend(const dr_grid *grid, dr_buf *out);
void dr_grid_free(dr_grid *grid);

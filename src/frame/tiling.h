/* Cutting a picture into overlapping windows, each of which is a frame. Sizes are (height, width). */
#pragma once

#include "image/image.h"
#include "image/matrix.h"
#include "text/json_write.h"
#include "text/value.h"

enum { DR_MOST_WINDOWS = UINT16_MAX };

typedef struct dr_tiling {
    int64_t size[2]; /* Zeros: pictures stay whole. */
    double overlap;  /* As a share of the size. */
} dr_tiling;

dr_status dr_tiling_read(const dr_value *map, dr_tiling *out, dr_error *err);
/* The member `tile`, unless pictures stay whole. */
void dr_tiling_write(const dr_tiling *tiling, dr_json *json);

/* DR_ERR_DATA if they are over the limit. */
dr_status dr_tiling_count(const dr_tiling *tiling, dr_rect picture, size_t *out, dr_error *err);
/* They are numbered from 0, row by row. */
dr_rect dr_tiling_window(const dr_tiling *tiling, dr_rect picture, size_t number);
/* Whether this is the first of the windows that show most of the box. Every box has one such, its home. */
bool dr_tiling_is_home(const dr_tiling *tiling, dr_rect picture, size_t number, dr_area box);
/* Appends what follows its picture's id in a window's. */
void dr_window_write_suffix(dr_rect window, dr_buf *out);
/* A window's id without that. */
dr_bytes dr_window_picture_id(dr_bytes id);

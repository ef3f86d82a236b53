/* Walks between pixels with the ones on its right, and notes each corner at which it turns. */
#include "frame/shapes/mask.h"

/* Clockwise, from going right. */
static const int steps[4][2] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
/* For each of those, the pixel that lies ahead of a corner and to the right. */
static const int ahead[4][2] = {{0, 0}, {-1, 0}, {-1, -1}, {0, -1}};

static bool is_one(const dr_mask *mask, int64_t x, int64_t y) {
    return (uint64_t)x < mask->place.width && (uint64_t)y < mask->place.height && dr_mask_row(mask, (size_t)y)[x];
}

/* Starts along the top edge of a pixel. Such edges are marked in `walked`. */
static void trace_ring(const dr_mask *mask, int64_t start_x, int64_t start_y, uint8_t *walked, dr_buf *out) {
    size_t start = dr_shape_start(out, DR_SHAPE_RING);
    int64_t x = start_x, y = start_y;
    int way = 0;
    do {
        if (way == 0) walked[(size_t)y * mask->place.width + (size_t)x] = 1;
        x += steps[way][0];
        y += steps[way][1];
        int left = (way + 3) % 4, next = way;
        if (!is_one(mask, x + ahead[way][0], y + ahead[way][1]))
            next = (way + 1) % 4;
        else if (is_one(mask, x + ahead[left][0], y + ahead[left][1]))
            next = left;
        dr_vertex corner = {(float)((size_t)x + mask->place.left), (float)((size_t)y + mask->place.top)};
        if (next != way) dr_buf_append(out, &corner, sizeof corner);
        way = next;
    } while (x != start_x || y != start_y || way != 0);
    dr_shape_finish(out, start);
}

void dr_mask_trace(dr_mask *mask, dr_buf *out) {
    uint8_t *walked = dr_buf_reset(&mask->scratch, mask->pixels.size);
    out->failed |= !walked;
    if (!walked) return;
    memset(walked, 0, mask->pixels.size);
    for (int64_t y = 0; y < (int64_t)mask->place.height; y++)
        for (int64_t x = 0; x < (int64_t)mask->place.width; x++)
            if (is_one(mask, x, y) && !is_one(mask, x, y - 1) && !walked[(size_t)y * mask->place.width + (size_t)x])
                trace_ring(mask, x, y, walked, out);
}

/* In COCO's text each character, less '0', has five bits of a signed number, lowest first, and a sixth that says that
 * more follow. From the fourth on, a number is the difference from the run before the last. */
#include "frame/shapes/runs.h"

#include <math.h>

enum { BITS = 5, SIGN = 1 << (BITS - 1), MORE = 1 << BITS, MOST_BITS = 55, FIRST_DIFFERENCE = 3 };

size_t dr_runs_start(dr_buf *out) {
    size_t start = dr_shape_start(out, DR_SHAPE_RUNS);
    dr_buf_append(out, &(dr_runs){.matrix = dr_matrix_scale(1, 1)}, sizeof(dr_runs));
    return start;
}

bool dr_runs_add(dr_buf *out, int64_t length) {
    dr_buf_append(out, &(uint32_t){(uint32_t)length}, sizeof(uint32_t));
    return length >= 0 && length <= UINT32_MAX;
}

bool dr_runs_add_packed(dr_buf *out, dr_bytes text) {
    int64_t earlier[2] = {0};
    for (size_t count = 0, at = 0; at < text.size; count++) {
        int64_t run = 0;
        int group = MORE, shift = 0;
        for (; group & MORE; shift += BITS) {
            group = at < text.size ? text.data[at++] - '0' : -1;
            if (group < 0 || group >= 2 * MORE || shift == MOST_BITS) return false;
            run |= (int64_t)(group % MORE) << shift;
        }
        if (group & SIGN) run -= (int64_t)1 << shift;
        if (count >= FIRST_DIFFERENCE) run += earlier[count % 2];
        if (!dr_runs_add(out, run)) return false;
        earlier[count % 2] = run;
    }
    return true;
}

void dr_runs_pack(const uint32_t *lengths, size_t count, dr_buf *out) {
    for (size_t i = 0; i < count; i++) {
        int64_t rest = (int64_t)lengths[i] - (i >= FIRST_DIFFERENCE ? lengths[i - 2] : 0);
        for (bool goes_on = true; goes_on;) {
            int64_t group = rest & (MORE - 1);
            rest = (rest - group) / MORE;
            goes_on = rest != (group & SIGN ? -1 : 0);
            dr_buf_append(out, &(char){(char)('0' + group + (goes_on ? MORE : 0))}, 1);
        }
    }
}

/* Gives the bounds of the ones. False if the lengths do not fill the mask. */
static bool measure(const dr_runs *runs, size_t count, dr_area *out) {
    uint64_t height = runs->height, position = 0;
    dr_area ones = DR_NOWHERE;
    for (size_t i = 0; i < count; position += runs->lengths[i++]) {
        if (runs->lengths[i] > height * runs->width - position) return false;
        if (i % 2 == 0 || runs->lengths[i] == 0) continue;
        uint64_t last = position + runs->lengths[i] - 1, left = position / height, right = last / height;
        /* A run that goes on in the next column touches the top and the bottom. */
        uint64_t top = left == right ? position % height : 0, bottom = left == right ? last % height : height - 1;
        dr_area_widen(&ones, (dr_point){(double)left, (double)top});
        dr_area_widen(&ones, (dr_point){(double)right + 1, (double)bottom + 1});
    }
    *out = dr_area_is_empty(ones) ? (dr_area){0} : ones;
    return position == height * runs->width;
}

bool dr_runs_finish(dr_buf *out, size_t start, const size_t size[2], dr_run_order order) {
    const dr_shape *shape = dr_shape_finish(out, start);
    if (!shape) return true;
    dr_runs *runs = dr_shape_items(shape);
    for (size_t axis = 0; axis < 2; axis++) runs->picture_size[axis] = (uint32_t)size[axis];
    runs->height = runs->picture_size[order == DR_ALONG_ROWS];
    runs->width = runs->picture_size[order != DR_ALONG_ROWS];
    if (order == DR_ALONG_ROWS) runs->matrix = (dr_matrix){{{0, 1, 0}, {1, 0, 0}, {0, 0, 1}}};
    return measure(runs, shape->count, &runs->shown);
}

bool dr_runs_are_sound(const dr_shape *shape) {
    const dr_runs *runs = dr_shape_items(shape);
    dr_area ones;
    return measure(runs, shape->count, &ones) && dr_area_holds(ones, runs->shown);
}

void dr_runs_place(dr_buf *out, size_t start, dr_point corner) {
    if (out->failed) return;
    dr_runs *runs = dr_shape_items((dr_shape *)(out->data + start));
    runs->matrix = dr_matrix_then(runs->matrix, dr_matrix_shift(corner.x, corner.y));
    memset(runs->picture_size, 0, sizeof runs->picture_size);
}

void dr_runs_of_pixels(const uint8_t *pixels, const size_t size[2], dr_buf *out) {
    size_t start = dr_runs_start(out), count = size[0] * size[1];
    for (size_t at = 0; at < count;) {
        size_t first_one = at;
        while (first_one + 8 <= count && dr_load_le64(pixels + first_one) == 0) first_one += 8;
        while (first_one < count && !pixels[first_one]) first_one++;
        dr_runs_add(out, (int64_t)(first_one - at));
        const uint8_t *zero = memchr(pixels + first_one, 0, count - first_one);
        at = zero ? (size_t)(zero - pixels) : count;
        if (at > first_one) dr_runs_add(out, (int64_t)(at - first_one));
    }
    dr_runs_finish(out, start, size, DR_ALONG_ROWS);
}

bool dr_runs_next(dr_run_walk *walk, dr_rect *out) {
    const dr_runs *runs = dr_shape_items(walk->shape);
    while (walk->position == walk->end) {
        if (walk->next + 1 >= walk->shape->count) return false;
        walk->position += runs->lengths[walk->next++];
        walk->end = walk->position + runs->lengths[walk->next++];
    }
    *out = (dr_rect){.top = walk->position % runs->height, .left = walk->position / runs->height, .width = 1};
    out->height = DR_MIN(runs->height - out->top, walk->end - walk->position);
    walk->position += out->height;
    return true;
}

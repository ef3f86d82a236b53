/* Windows start at even steps, and the last of a row or column is moved back to the picture's edge. */
#include "frame/tiling.h"

#include "frame/options.h"
#include "text/keys.h"

dr_status dr_tiling_read(const dr_value *map, dr_tiling *out, dr_error *err) {
    dr_keys keys = {.map = map, .err = err};
    out->overlap = 0.2;
    dr_key_ints(&keys, "size", 2, 1, DR_MAX_SIDE, out->size);
    dr_key_real(&keys, "overlap", 0, 0.9, &out->overlap);
    DR_TRY(dr_keys_finish(&keys));
    return out->size[0] ? DR_OK : dr_value_fail(map, err, DR_ERR_DATA, "it needs a `size`, such as [640, 640]");
}

void dr_tiling_write(const dr_tiling *tiling, dr_json *json) {
    if (!tiling->size[0]) return;
    dr_json_map(json, "tile");
    dr_json_ints(json, "size", tiling->size, 2);
    dr_json_double(json, "overlap", tiling->overlap);
    dr_json_close(json);
}

/* The windows along one side. */
typedef struct {
    size_t first_start, last_start, step, length, count;
} window_row;

static window_row row_of(const dr_tiling *tiling, dr_rect picture, size_t axis) {
    size_t whole = axis ? picture.width : picture.height;
    window_row row = {.first_start = axis ? picture.left : picture.top,
                      .step = (size_t)fmax(round((double)tiling->size[axis] * (1 - tiling->overlap)), 1),
                      .length = DR_MIN((size_t)tiling->size[axis], whole)};
    row.last_start = row.first_start + whole - row.length;
    row.count = (whole - row.length + row.step - 1) / row.step + 1;
    return row;
}

static size_t start_of(const window_row *row, size_t number) {
    return DR_MIN(row->first_start + number * row->step, row->last_start);
}

dr_status dr_tiling_count(const dr_tiling *tiling, dr_rect picture, size_t *out, dr_error *err) {
    *out = row_of(tiling, picture, 0).count * row_of(tiling, picture, 1).count;
    if (*out <= DR_MOST_WINDOWS) return DR_OK;
    return dr_fail(err, DR_ERR_DATA, "`tile` would cut it into %zu windows, over the limit of %d", *out,
                   DR_MOST_WINDOWS);
}

dr_rect dr_tiling_window(const dr_tiling *tiling, dr_rect picture, size_t number) {
    window_row down = row_of(tiling, picture, 0), across = row_of(tiling, picture, 1);
    return (dr_rect){.top = start_of(&down, number / across.count),
                     .left = start_of(&across, number % across.count),
                     .height = down.length,
                     .width = across.length};
}

/* Negative for a box that lies beside the window. */
static double overlap_of(const window_row *row, size_t number, double low, double high) {
    double start = (double)start_of(row, number);
    return fmin(start + (double)row->length, high) - fmax(start, low);
}

/* From window to window the overlap rises, may stay level, and falls. So the two neighbours tell. */
static bool shows_most(const window_row *row, size_t number, double low, double high) {
    double own = overlap_of(row, number, low, high);
    return (number == 0 || own > overlap_of(row, number - 1, low, high)) &&
           (number + 1 == row->count || own >= overlap_of(row, number + 1, low, high));
}

bool dr_tiling_is_home(const dr_tiling *tiling, dr_rect picture, size_t number, dr_area box) {
    window_row down = row_of(tiling, picture, 0), across = row_of(tiling, picture, 1);
    return shows_most(&down, number / across.count, box.top, box.bottom) &&
           shows_most(&across, number % across.count, box.left, box.right);
}

void dr_window_write_suffix(dr_rect window, dr_buf *out) { dr_buf_printf(out, "__%zu_%zu", window.left, window.top); }

dr_bytes dr_window_picture_id(dr_bytes id) {
    for (size_t size = id.size; size >= 2; size--)
        if (memcmp(id.data + size - 2, "__", 2) == 0) return (dr_bytes){.data = id.data, .size = size - 2};
    return id;
}

/* Each rule rounds as the framework that it serves does. */
#include "frame/sizing.h"

#include <math.h>

#include "base/words.h"
#include "text/keys.h"

enum { MOST_MULTIPLE = 4096, USUAL_STRIDE = 32 };

dr_status dr_sizing_read_sides(const dr_value *size, dr_sizing *out, dr_error *err) {
    *out = (dr_sizing){.rule = DR_SIZE_BY_SIDES, .multiple = 1};
    if (dr_streq(size->text, "source")) return DR_OK;
    if (size->kind != DR_VALUE_MAP)
        return dr_value_fail(size, err, DR_ERR_DATA, "expected (height, width), \"source\", or a map with `shortest`");
    dr_keys keys = {.map = size, .err = err};
    const dr_value *shortest = dr_key(&keys, "shortest");
    dr_key_int(&keys, "longest", 1, DR_MAX_SIDE, &out->longest);
    dr_key_int(&keys, "multiple", 1, MOST_MULTIPLE, &out->multiple);
    DR_TRY(dr_keys_finish(&keys));
    out->shortest[0] = out->longest;
    out->shortest_count = shortest || out->longest;
    if (!shortest) return DR_OK;
    if (shortest->kind != DR_VALUE_LIST) return dr_value_int(shortest, 1, DR_MAX_SIDE, out->shortest, err);
    out->shortest_count = shortest->count;
    if (shortest->count < 1 || shortest->count > DR_MOST_SHORTEST)
        return dr_value_fail(shortest, err, DR_ERR_DATA, "expected from 1 to %d lengths", DR_MOST_SHORTEST);
    return dr_value_ints(shortest, shortest->count, 1, DR_MAX_SIDE, out->shortest, err);
}

dr_status dr_sizing_read_rect(const dr_value *rect, dr_sizing *out, dr_error *err) {
    double pad = 0.5;
    *out = (dr_sizing){.rule = DR_SIZE_RECT, .multiple = USUAL_STRIDE, .centres = true};
    dr_keys keys = {.map = dr_equal_nocase(rect->text, "true") ? NULL : rect, .err = err};
    dr_key_int(&keys, "stride", 1, MOST_MULTIPLE, &out->multiple);
    dr_key_real(&keys, "pad", 0, 4, &pad);
    out->margin = (int64_t)ceil(pad * (double)out->multiple);
    return dr_keys_finish(&keys);
}

/* Hugging Face's rule: the shorter side is rounded, and the longer is cut down. */
static void size_by_sides(const size_t source[2], int64_t shortest, int64_t longest, size_t out[2]) {
    size_t short_axis = source[1] < source[0];
    double shorter = (double)source[short_axis], longer = (double)source[1 - short_axis], wanted = (double)shortest;
    if (longest && longer / shorter * wanted > (double)longest) wanted = (double)longest * shorter / longer;
    if (nearbyint(wanted) == shorter) return;
    out[short_axis] = (size_t)fmax(nearbyint(wanted), 1);
    out[1 - short_axis] = (size_t)fmax(wanted * longer / shorter, 1);
}

void dr_picture_size(const dr_sizing *sizing, const size_t source[2], dr_random *random, size_t out[2]) {
    bool is_by_sides = sizing->rule == DR_SIZE_BY_SIDES;
    memcpy(out, is_by_sides ? source : sizing->size, sizeof sizing->size);
    if (is_by_sides && sizing->shortest_count)
        size_by_sides(source, sizing->shortest[dr_random_below(random, sizing->shortest_count)], sizing->longest, out);
    if (is_by_sides || sizing->rule == DR_SIZE_FIXED) return;
    for (size_t axis = 0; axis < 2; axis++) {
        double length = (double)source[axis] * dr_fitting_scale(source, sizing->size);
        length = sizing->rule == DR_SIZE_RECT ? ceil(length) : round(length);
        out[axis] = DR_MIN((size_t)fmax(length, 1), sizing->size[axis]);
    }
}

void dr_batch_size(const dr_sizing *sizing, const size_t largest[2], size_t out[2]) {
    size_t multiple = (size_t)sizing->multiple;
    memcpy(out, sizing->size, sizeof sizing->size);
    for (size_t axis = 0; dr_sizing_varies(sizing) && axis < 2; axis++)
        out[axis] = (DR_MAX(largest[axis], 1) + (size_t)sizing->margin + multiple - 1) / multiple * multiple;
}

void dr_picture_offset(const dr_sizing *sizing, const size_t picture[2], const size_t batch[2], size_t out[2]) {
    for (size_t axis = 0; axis < 2; axis++) out[axis] = sizing->centres ? (batch[axis] - picture[axis]) / 2 : 0;
}

/* Takes boxes that were found in a batch back to the source's pixels. */
#include <detrec/load.h>

#include <math.h>

#include "frame/box_form.h"
#include "frame/layer.h"

dr_status dr_boxes_to_source(const float *boxes, size_t count, const char *form, const int32_t size[2],
                             const float transform[9], const int32_t source_size[2], float *out, dr_error *err) {
    dr_box_form given;
    dr_layer back = {0};
    DR_TRY(dr_box_form_of(form, &given, err));
    if (isnan(transform[0]))
        return dr_fail(err, DR_ERR_ARGUMENT, "a picture that was made of several has no way back to its source");
    for (size_t i = 0; i < 9; i++) back.matrix.rows[i / 3][i % 3] = transform[i];
    for (size_t i = 0; i < count; i++) {
        dr_area edges = dr_box_of_numbers(boxes + 4 * i, given, (size_t[]){(size_t)size[0], (size_t)size[1]});
        if (!dr_layer_move_area(&back, (size_t[]){1, 1}, edges, &edges))
            return dr_fail(err, DR_ERR_ARGUMENT, "box %zu has no place in the source", i);
        const double corners[4] = {edges.left, edges.top, edges.right, edges.bottom};
        for (size_t k = 0; k < 4; k++) out[4 * i + k] = (float)fmin(fmax(corners[k], 0), source_size[1 - k % 2]);
    }
    return DR_OK;
}

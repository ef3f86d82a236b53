/* Large-scale jitter, as torchvision's reference has it: scale, crop, pad right and below, and flip. */
#include <math.h>

#include "frame/augment/recipe.h"

static void read_lsj(dr_keys *keys, dr_recipe *out) {
    out->lsj = (dr_lsj_options){.scale_range = {0.1, 2}, .hflip_prob = 0.5};
    dr_key_range(keys, "scale_range", 0.01, 100, out->lsj.scale_range);
    dr_key_real(keys, "hflip_prob", 0, 1, &out->lsj.hflip_prob);
    out->mirrors = out->lsj.hflip_prob > 0;
}

static double most_scale(const dr_recipe *recipe, const dr_sizing *sizing, const size_t source[2]) {
    return dr_fitting_scale(source, sizing->size) * recipe->lsj.scale_range[1];
}

static dr_status compose(const dr_recipe *recipe, const dr_sizing *sizing, const dr_tiles *tiles, dr_random *random,
                         dr_scene *scene, dr_error *err) {
    const dr_lsj_options *o = &recipe->lsj;
    const size_t *source = tiles->pictures[0]->size;
    double scale =
        dr_fitting_scale(source, sizing->size) * dr_random_between(random, o->scale_range[0], o->scale_range[1]);
    double cut = dr_random_between(random, 0, 1); /* One draw serves both axes. */
    double factors[2], shifts[2];
    for (size_t axis = 0; axis < 2; axis++) {
        double length = fmax(trunc((double)source[axis] * scale), 1);
        factors[axis] = length / (double)source[axis];
        shifts[axis] = -trunc(fmax(length - (double)sizing->size[axis], 0) * cut);
    }
    dr_matrix placed = dr_matrix_of((dr_point){factors[1], factors[0]}, (dr_point){shifts[1], shifts[0]});
    dr_layer layer = {.matrix = dr_matrix_then(placed, dr_sample_flips(sizing->size, 0, o->hflip_prob, random)),
                      .clip = dr_area_of(dr_rect_of_size(source))};
    memcpy(scene->frame.size, sizing->size, sizeof sizing->size);
    DR_TRY(dr_scene_take(scene, tiles->pictures[0], err));
    return dr_scene_add(scene, &layer, (dr_box_filter){.least_side = DR_LEAST_SIDE}, err);
}

const dr_recipe_kind dr_lsj_recipe = {.name = "lsj",
                                      .fits_itself = true,
                                      .side = 1024,
                                      .interpolation = DR_INTERPOLATION_ANTIALIAS,
                                      .fill = DR_IMAGENET_FILL,
                                      .read = read_lsj,
                                      .most_scale = most_scale,
                                      .compose = compose};

/* Finds a recipe by its name. */
#include "frame/augment/recipe.h"

static const dr_recipe_kind *const kinds[] = {&dr_yolo_recipe, &dr_ssd_recipe, &dr_rtdetr_recipe, &dr_lsj_recipe};

dr_status dr_recipe_read(const dr_value *value, dr_recipe *out, dr_error *err) {
    const char *names[DR_COUNT(kinds) + 1] = {0};
    for (size_t i = 0; i < DR_COUNT(kinds); i++) names[i] = kinds[i]->name;
    dr_keys keys = {.map = value->kind == DR_VALUE_MAP ? value : NULL, .err = err};
    int chosen;
    DR_TRY(dr_value_choice(keys.map ? dr_key(&keys, "recipe") : value, names, &chosen, err));
    *out = (dr_recipe){.kind = kinds[chosen]};
    out->kind->read(&keys, out);
    return dr_keys_finish(&keys);
}

dr_matrix dr_sample_flips(const size_t size[2], double down, double across, dr_random *random) {
    bool flips_down = dr_random_chance(random, down), flips_across = dr_random_chance(random, across);
    return dr_matrix_of((dr_point){flips_across ? -1 : 1, flips_down ? -1 : 1},
                        (dr_point){flips_across ? (double)size[1] : 0, flips_down ? (double)size[0] : 0});
}

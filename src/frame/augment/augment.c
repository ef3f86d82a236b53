/* Reads the `augment` options, and draws one frame's flip, colour change, jitter and mosaic. */
#include "frame/augment/augment.h"

#include "base/words.h"
#include "text/keys.h"

static const dr_augment_options defaults = {.flip = 0.5, .scale = {0.75, 1.25}, .hsv = {0.015, 0.7, 0.4}};

dr_status dr_augment_options_read(const dr_value *value, dr_augment_options *out, dr_error *err) {
    bool is_true = value && dr_equal_nocase(value->text, "true");
    *out = is_true ? defaults : (dr_augment_options){0};
    if (!value || is_true || dr_equal_nocase(value->text, "false")) return DR_OK;
    if (value->kind == DR_VALUE_SCALAR || dr_value_get(value, "recipe"))
        return dr_recipe_read(value, &out->recipe, err);
    dr_keys keys = {.map = value, .err = err};
    dr_key(&keys, "recipe");
    dr_key_real(&keys, "flip", 0, 1, &out->flip);
    dr_key_real(&keys, "mosaic", 0, 1, &out->mosaic);
    dr_key_range(&keys, "scale", 0.01, 100, out->scale);
    dr_key_reals(&keys, "hsv", 3, 0, 1, out->hsv);
    return dr_keys_finish(&keys);
}

static dr_jitter draw_jitter(const dr_augment_options *options, dr_rect place, dr_random *random) {
    dr_jitter jitter = {.tile = place};
    jitter.scale = dr_random_between(random, options->scale[0], options->scale[1]);
    for (size_t axis = 0; axis < 2; axis++) jitter.cut[axis] = jitter.margin[axis] = dr_random_between(random, 0, 1);
    return jitter;
}

/* Four tiles that meet in the middle half of the output. A picture smaller than its tile touches that point. */
static void draw_mosaic(const dr_augment_options *options, dr_rect whole, dr_random *random, dr_jitter *tiles) {
    size_t top = DR_MAX((size_t)((double)whole.height * dr_random_between(random, 0.25, 0.75)), 1);
    size_t left = DR_MAX((size_t)((double)whole.width * dr_random_between(random, 0.25, 0.75)), 1);
    for (size_t i = 0; i < DR_MOSAIC_TILES; i++) {
        bool below = i / 2, right = i % 2;
        dr_rect place = {.top = below ? top : 0,
                         .left = right ? left : 0,
                         .height = below ? whole.height - top : top,
                         .width = right ? whole.width - left : left};
        tiles[i] = draw_jitter(options, place, random);
        if (tiles[i].scale == 0) tiles[i].scale = 1;
        tiles[i].margin[0] = !below;
        tiles[i].margin[1] = !right;
    }
    dr_random_shuffle(random, tiles, DR_MOSAIC_TILES, sizeof *tiles);
}

dr_augmentation dr_augment_draw(const dr_augment_options *options, const int64_t size[2], dr_random *random) {
    dr_rect whole = {.height = (size_t)size[0], .width = (size_t)size[1]};
    dr_augmentation drawn = {.recolours = options->hsv[0] + options->hsv[1] + options->hsv[2] > 0, .tile_count = 1};
    bool flips = dr_random_chance(random, options->flip);
    drawn.colour.hue = (float)dr_random_between(random, -options->hsv[0], options->hsv[0]);
    drawn.colour.saturation = (float)dr_random_between(random, 1 - options->hsv[1], 1 + options->hsv[1]);
    drawn.colour.value = (float)dr_random_between(random, 1 - options->hsv[2], 1 + options->hsv[2]);
    drawn.tiles[0] = draw_jitter(options, whole, random);
    if (dr_random_chance(random, options->mosaic) && whole.height > 1 && whole.width > 1) {
        drawn.tile_count = DR_MOSAIC_TILES;
        draw_mosaic(options, whole, random, drawn.tiles);
    }
    for (size_t i = 0; i < drawn.tile_count; i++) drawn.tiles[i].mirrors = flips;
    return drawn;
}

/* SSD's recipe, as torchvision has it: photometric changes, zooming out, a crop chosen by IoU, and a flip. Zooming and
 * cropping only choose a view of the picture's plane, which is then resampled once. RT-DETR's differs in its defaults.
 */
#include <math.h>

#include "frame/augment/recipe.h"

/* Rules that no crop can meet would otherwise be tried for ever. */
enum { MOST_ROUNDS = 50 };

static const dr_ssd_options defaults = {.photometric_p = 0.5,
                                        .zoom_out_p = 0.5,
                                        .iou_crop_p = 1,
                                        .hflip_prob = 0.5,
                                        .brightness = {0.875, 1.125},
                                        .contrast = {0.5, 1.5},
                                        .saturation = {0.5, 1.5},
                                        .hue = {-0.05, 0.05},
                                        .side_range = {1, 4},
                                        .min_scale = 0.3,
                                        .max_scale = 1,
                                        .min_aspect_ratio = 0.5,
                                        .max_aspect_ratio = 2,
                                        .sampler_options = {0, 0.1, 0.3, 0.5, 0.7, 0.9, 1},
                                        .sampler_option_count = 7,
                                        .trials = 40,
                                        .min_size = 1};

static void read_keys(dr_keys *keys, dr_recipe *out) {
    dr_ssd_options *o = &out->ssd;
    dr_key_real(keys, "photometric_p", 0, 1, &o->photometric_p);
    dr_key_range(keys, "brightness", 0, 100, o->brightness);
    dr_key_range(keys, "contrast", 0, 100, o->contrast);
    dr_key_range(keys, "saturation", 0, 100, o->saturation);
    dr_key_range(keys, "hue", -0.5, 0.5, o->hue);
    dr_key_real(keys, "zoom_out_p", 0, 1, &o->zoom_out_p);
    dr_key_range(keys, "side_range", 1, 100, o->side_range);
    dr_key_real(keys, "iou_crop_p", 0, 1, &o->iou_crop_p);
    dr_key_real(keys, "min_scale", 0.01, 1, &o->min_scale);
    dr_key_real(keys, "max_scale", o->min_scale, 1, &o->max_scale);
    dr_key_real(keys, "min_aspect_ratio", 0, 1000, &o->min_aspect_ratio);
    dr_key_real(keys, "max_aspect_ratio", 0, 1000, &o->max_aspect_ratio);
    if (keys->status == DR_OK && o->min_aspect_ratio > o->max_aspect_ratio)
        keys->status = dr_value_fail(keys->map, keys->err, DR_ERR_DATA, "min_aspect_ratio is above max_aspect_ratio");
    const dr_value *rules = dr_value_get(keys->map, "sampler_options");
    if (rules) o->sampler_option_count = DR_MIN(DR_MAX(rules->count, 1), DR_MOST_CROP_RULES);
    dr_key_reals(keys, "sampler_options", o->sampler_option_count, 0, 1, o->sampler_options);
    dr_key_int(keys, "trials", 1, 1000, &o->trials);
    dr_key_real(keys, "hflip_prob", 0, 1, &o->hflip_prob);
    dr_key_real(keys, "min_size", DR_LEAST_SIDE, DR_MAX_SIDE, &o->min_size);
    out->mirrors = o->hflip_prob > 0;
}

static void read_ssd(dr_keys *keys, dr_recipe *out) {
    out->ssd = defaults;
    read_keys(keys, out);
}

static void read_rtdetr(dr_keys *keys, dr_recipe *out) {
    out->ssd = defaults;
    out->ssd.iou_crop_p = 0.8;
    read_keys(keys, out);
}

static double most_scale(const dr_recipe *recipe, const dr_sizing *sizing, const size_t source[2]) {
    if (dr_sizing_varies(sizing)) return 1;
    double whole = fmax((double)sizing->size[0] / (double)source[0], (double)sizing->size[1] / (double)source[1]);
    return recipe->ssd.iou_crop_p > 0 ? whole / recipe->ssd.min_scale : whole;
}

/* ---- Colours */

static float sample_factor(dr_random *random, const double range[2]) {
    return (float)dr_random_between(random, range[0], range[1]);
}

static dr_recolouring saturation_of(float factor) {
    const float weights[3] = DR_GREY_WEIGHTS;
    dr_recolouring change = dr_brightness(factor, 0);
    for (size_t row = 0; row < 3; row++)
        for (size_t column = 0; column < 3; column++) change.mix.rows[row][column] += (1 - factor) * weights[column];
    return change;
}

static void sample_colours(const dr_ssd_options *o, dr_random *random, dr_scene *scene) {
    double chance = o->photometric_p;
    dr_recolouring contrast = {.kind = DR_RECOLOUR_CONTRAST, .contrast = sample_factor(random, o->contrast)};
    dr_recolouring hue = {.kind = DR_RECOLOUR_HSV,
                          .hsv = {.hue = sample_factor(random, o->hue), .saturation = 1, .value = 1}};
    bool has_contrast = dr_random_chance(random, chance), is_contrast_first = dr_random_chance(random, 0.5);
    size_t order[3] = {0, 1, 2};
    dr_random_shuffle(random, order, 3, sizeof *order);

    if (dr_random_chance(random, chance))
        dr_scene_recolour(scene, dr_brightness(sample_factor(random, o->brightness), 0));
    if (has_contrast && is_contrast_first) dr_scene_recolour(scene, contrast);
    if (dr_random_chance(random, chance)) dr_scene_recolour(scene, saturation_of(sample_factor(random, o->saturation)));
    if (dr_random_chance(random, chance)) dr_scene_recolour(scene, hue);
    if (has_contrast && !is_contrast_first) dr_scene_recolour(scene, contrast);
    if (dr_random_chance(random, chance)) dr_scene_recolour(scene, dr_channel_order(order));
}

/* ---- The view, in the picture's pixels */

static dr_area view_at(double top, double left, double height, double width) {
    return (dr_area){.top = top, .left = left, .bottom = top + height, .right = left + width};
}

static dr_area sample_zoom(const dr_ssd_options *o, dr_area picture, dr_random *random) {
    double factor = dr_random_between(random, o->side_range[0], o->side_range[1]);
    double height = trunc(picture.bottom * factor), width = trunc(picture.right * factor);
    double top = trunc(dr_random_between(random, 0, height - picture.bottom));
    double left = trunc(dr_random_between(random, 0, width - picture.right));
    return view_at(-top, -left, height, width);
}

static bool has_centre_in(const dr_box *box, dr_area view) {
    double y = (box->top + box->bottom) / 2, x = (box->left + box->right) / 2;
    return view.top < y && y < view.bottom && view.left < x && x < view.right;
}

static bool suits(dr_area crop, const dr_frame *tile, double least_iou) {
    DR_EACH_KEPT(box, tile) {
        dr_box part = *box;
        if (!has_centre_in(box, crop) || !dr_box_clip(&part, crop, DR_REPAIR_CROPPED)) continue;
        double both = dr_box_area(&part),
               either = dr_box_area(box) + (crop.bottom - crop.top) * (crop.right - crop.left) - both;
        if (both >= least_iou * either) return true;
    }
    return false;
}

static dr_area sample_crop(const dr_ssd_options *o, dr_area view, const dr_frame *tile, dr_random *random) {
    double view_height = view.bottom - view.top, view_width = view.right - view.left;
    for (size_t round = 0; round < MOST_ROUNDS; round++) {
        double least_iou = o->sampler_options[dr_random_below(random, o->sampler_option_count)];
        if (least_iou >= 1) break;
        for (int64_t trial = 0; trial < o->trials; trial++) {
            double height = trunc(view_height * dr_random_between(random, o->min_scale, o->max_scale));
            double width = trunc(view_width * dr_random_between(random, o->min_scale, o->max_scale));
            if (width < o->min_aspect_ratio * height || width > o->max_aspect_ratio * height) continue;
            double top = trunc(dr_random_between(random, 0, view_height - height));
            double left = trunc(dr_random_between(random, 0, view_width - width));
            dr_area crop = view_at(view.top + top, view.left + left, height, width);
            if (suits(crop, tile, least_iou)) return crop;
        }
    }
    return view;
}

static dr_status compose(const dr_recipe *recipe, const dr_sizing *sizing, const dr_tiles *tiles, dr_random *random,
                         dr_scene *scene, dr_error *err) {
    const dr_ssd_options *o = &recipe->ssd;
    size_t *size = scene->frame.size;
    dr_layer layer = {.clip = dr_area_of(dr_rect_of_size(tiles->pictures[0]->size))};
    DR_TRY(dr_scene_take(scene, tiles->pictures[0], err));
    sample_colours(o, random, scene);
    dr_area view = dr_random_chance(random, o->zoom_out_p) ? sample_zoom(o, layer.clip, random) : layer.clip;
    if (dr_random_chance(random, o->iou_crop_p)) view = sample_crop(o, view, &scene->tile, random);
    DR_EACH_KEPT(box, &scene->tile) {
        if (!has_centre_in(box, view)) box->drop = DR_DROP_CROPPED_OUT;
    }

    size_t view_size[2] = {(size_t)(view.bottom - view.top), (size_t)(view.right - view.left)};
    dr_picture_size(sizing, view_size, random, size);
    dr_matrix scale = dr_matrix_scale((double)size[1] / (double)view_size[1], (double)size[0] / (double)view_size[0]);
    layer.matrix = dr_matrix_then(dr_matrix_then(dr_matrix_shift(-view.left, -view.top), scale),
                                  dr_sample_flips(size, 0, o->hflip_prob, random));
    return dr_scene_add(scene, &layer, (dr_box_filter){.least_side = o->min_size}, err);
}

const dr_recipe_kind dr_ssd_recipe = {.name = "ssd",
                                      .interpolation = DR_INTERPOLATION_ANTIALIAS,
                                      .fill = DR_IMAGENET_FILL,
                                      .read = read_ssd,
                                      .most_scale = most_scale,
                                      .compose = compose};
const dr_recipe_kind dr_rtdetr_recipe = {.name = "rtdetr",
                                         .interpolation = DR_INTERPOLATION_ANTIALIAS,
                                         .read = read_rtdetr,
                                         .most_scale = most_scale,
                                         .compose = compose};

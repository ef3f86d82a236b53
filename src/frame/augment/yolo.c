/* The recipe of Ultralytics' YOLO: mosaic, copy-paste, one warp, mixup, HSV and flips. Scaling a picture to the
 * output's size, placing it in the mosaic, the warp and the flips make one matrix, so the mosaic's own canvas never
 * exists. */
#include <math.h>

#include "frame/augment/copy_paste.h"
#include "frame/augment/recipe.h"
#include "frame/steps/steps.h"

enum { USUAL_WINDOW = 128, MOST_WINDOW = 1 << 20, BETA_SHAPE = 32 };

static const double RADIANS_PER_DEGREE = 3.14159265358979323846 / 180;

static void read_yolo(dr_keys *keys, dr_recipe *out) {
    dr_yolo_options *o = &out->yolo;
    *o = (dr_yolo_options){.mosaic = 1, .fliplr = 0.5, .translate = 0.1, .hsv = {0.015, 0.7, 0.4}};
    const dr_value *scale = dr_value_get(keys->map, "scale");
    if (scale && scale->kind == DR_VALUE_LIST) {
        dr_key_range(keys, "scale", 0, 100, o->scale);
    } else {
        double gain = 0.5;
        dr_key_real(keys, "scale", 0, 1, &gain);
        o->scale[0] = 1 - gain;
        o->scale[1] = 1 + gain;
    }
    dr_key_real(keys, "mosaic", 0, 1, &o->mosaic);
    dr_key_real(keys, "mixup", 0, 1, &o->mixup);
    dr_key_real(keys, "copy_paste", 0, 1, &o->copy_paste);
    dr_key_real(keys, "degrees", 0, 180, &o->degrees);
    dr_key_real(keys, "translate", 0, 1, &o->translate);
    dr_key_real(keys, "shear", 0, 89, &o->shear);
    dr_key_real(keys, "perspective", 0, 0.01, &o->perspective);
    dr_key_real(keys, "hsv_h", 0, 1, &o->hsv[0]);
    dr_key_real(keys, "hsv_s", 0, 1, &o->hsv[1]);
    dr_key_real(keys, "hsv_v", 0, 1, &o->hsv[2]);
    dr_key_real(keys, "flipud", 0, 1, &o->flipud);
    dr_key_real(keys, "fliplr", 0, 1, &o->fliplr);
    dr_key_real(keys, "bgr", 0, 1, &o->bgr);
    out->window = USUAL_WINDOW;
    dr_key_int(keys, "window", 1, MOST_WINDOW, &out->window);
    if (o->mosaic + o->mixup == 0) out->window = 0;
    out->warps = o->degrees + o->shear + o->perspective > 0;
    out->pastes = o->copy_paste > 0;
    out->mirrors = o->fliplr + o->flipud + o->copy_paste > 0 || o->shear > 45;
}

static size_t sample_tile_count(const dr_yolo_options *o, dr_random *random) {
    return dr_random_chance(random, o->mosaic) ? DR_MOSAIC_TILES : 1;
}

static void count_tiles(const dr_recipe *recipe, dr_random *random, dr_tiles *out) {
    out->count = sample_tile_count(&recipe->yolo, random);
    if (dr_random_chance(random, recipe->yolo.mixup)) out->blended_count = sample_tile_count(&recipe->yolo, random);
}

/* The warp may enlarge it further, but the recipe's owner starts from no more pixels than this either. */
static double most_scale(const dr_recipe *recipe, const dr_sizing *sizing, const size_t source[2]) {
    (void)recipe;
    return dr_fitting_scale(source, sizing->size);
}

static double either_way(dr_random *random, double most) { return dr_random_between(random, -most, most); }

static dr_point point_of(const size_t size[2]) { return (dr_point){(double)size[1], (double)size[0]}; }

/* From a plane of size `input` to the output. */
static dr_matrix sample_warp(const dr_yolo_options *o, dr_point input, dr_point output, double scale,
                             dr_random *random) {
    dr_matrix perspective = dr_matrix_scale(1, 1), shear = perspective, shift = perspective;
    for (size_t i = 0; i < 2; i++) {
        perspective.rows[2][i] = either_way(random, o->perspective);
        shear.rows[i][1 - i] = tan(either_way(random, o->shear) * RADIANS_PER_DEGREE);
        shift.rows[i][2] = (0.5 + either_way(random, o->translate)) * (i ? output.y : output.x);
    }
    double angle = either_way(random, o->degrees) * RADIANS_PER_DEGREE, cosine = scale * cos(angle),
           sine = scale * sin(angle);
    dr_matrix rotation = {{{cosine, sine, 0}, {-sine, cosine, 0}, {0, 0, 1}}};
    dr_matrix warp = dr_matrix_then(dr_matrix_shift(-input.x / 2, -input.y / 2), perspective);
    return dr_matrix_then(dr_matrix_then(dr_matrix_then(warp, rotation), shear), shift);
}

/* The size that a picture has before the warp. */
static dr_point loaded_size(const dr_picture *picture, const size_t output[2]) {
    size_t size[2];
    dr_picture_size(&(dr_sizing){.rule = DR_SIZE_RECT, .size = {output[0], output[1]}}, picture->size, NULL, size);
    return point_of(size);
}

/* One picture, or four that meet at a point of a plane twice the output's size. */
static dr_status add_tiles(const dr_yolo_options *o, const dr_picture *const *pictures, size_t count, dr_matrix flips,
                           dr_random *random, dr_scene *scene, dr_error *err) {
    const size_t *size = scene->frame.size;
    if (count == 1 && !pictures[0]) return DR_OK;
    dr_point output = point_of(size), plane = {2 * output.x, 2 * output.y}, meeting;
    if (count == 1) plane = loaded_size(pictures[0], size);
    meeting.x = trunc(dr_random_between(random, 0.5, 1.5) * output.x);
    meeting.y = trunc(dr_random_between(random, 0.5, 1.5) * output.y);
    if (count == 1) meeting = plane;
    double scale = fmax(dr_random_between(random, o->scale[0], o->scale[1]), 1e-3);
    dr_matrix warp = dr_matrix_then(sample_warp(o, plane, output, scale, random), flips);

    dr_placed_tile tiles[DR_MOSAIC_TILES];
    size_t placed = 0;
    for (size_t i = 0; i < count; i++) {
        if (!pictures[i]) continue;
        dr_point source = point_of(pictures[i]->size), loaded = loaded_size(pictures[i], size);
        dr_point factor = {loaded.x / source.x, loaded.y / source.y};
        dr_point corner = {i % 2 ? meeting.x : meeting.x - loaded.x, i / 2 ? meeting.y : meeting.y - loaded.y};
        dr_placed_tile *tile = &tiles[placed++];
        *tile = (dr_placed_tile){.picture = pictures[i],
                                 .layer = {.matrix = dr_matrix_of(factor, corner),
                                           .clip = {.top = fmax(-corner.y / factor.y, 0),
                                                    .left = fmax(-corner.x / factor.x, 0),
                                                    .bottom = fmin((plane.y - corner.y) / factor.y, source.y),
                                                    .right = fmin((plane.x - corner.x) / factor.x, source.x)}},
                                 .filter = {.least_side = nextafter(2, 3),
                                            .least_share = 0.1,
                                            .least_share_with_outline = 0.01,
                                            .area_scale = factor.x * factor.y * scale * scale,
                                            .most_stretch = 100}};
        dr_layer layer = {.matrix = dr_matrix_then(tile->layer.matrix, warp), .clip = tile->layer.clip};
        DR_TRY(dr_scene_take(scene, tile->picture, err));
        DR_TRY(dr_scene_add(scene, &layer, tile->filter, err));
    }
    return o->copy_paste > 0 ? dr_copy_paste(tiles, placed, plane.x, o->copy_paste, warp, scene, err) : DR_OK;
}

/* Beta(32, 32), from two sums of exponential draws. */
static double sample_blend(dr_random *random) {
    double sums[2] = {0};
    for (size_t i = 0; i < 2 * BETA_SHAPE; i++) sums[i % 2] -= log(1 - dr_random_between(random, 0, 1));
    return sums[0] / (sums[0] + sums[1]);
}

static dr_status compose(const dr_recipe *recipe, const dr_sizing *sizing, const dr_tiles *tiles, dr_random *random,
                         dr_scene *scene, dr_error *err) {
    const dr_yolo_options *o = &recipe->yolo;
    memcpy(scene->frame.size, sizing->size, sizeof sizing->size);
    dr_matrix flips = dr_sample_flips(sizing->size, o->flipud, o->fliplr, random);
    DR_TRY(add_tiles(o, tiles->pictures, tiles->count, flips, random, scene, err));
    if (tiles->blended_count) {
        scene->first_blended = scene->layer_count;
        scene->blend = sample_blend(random);
        DR_TRY(add_tiles(o, tiles->pictures + tiles->count, tiles->blended_count, flips, random, scene, err));
    }
    dr_recolouring colours = {.kind = DR_RECOLOUR_HSV};
    colours.hsv.hue = (float)either_way(random, o->hsv[0]);
    colours.hsv.saturation = (float)(1 + either_way(random, o->hsv[1]));
    colours.hsv.value = (float)(1 + either_way(random, o->hsv[2]));
    scene->recolours_fill = true;
    if (o->hsv[0] + o->hsv[1] + o->hsv[2] > 0) dr_scene_recolour(scene, colours);
    if (dr_random_chance(random, o->bgr)) dr_scene_recolour(scene, dr_channel_order((size_t[]){2, 1, 0}));
    return DR_OK;
}

const dr_recipe_kind dr_yolo_recipe = {.name = "yolo",
                                       .fits_itself = true,
                                       .side = 640,
                                       .interpolation = DR_INTERPOLATION_LINEAR,
                                       .fill = {{DR_MARGIN_GREY, DR_MARGIN_GREY, DR_MARGIN_GREY}},
                                       .read = read_yolo,
                                       .count_tiles = count_tiles,
                                       .most_scale = most_scale,
                                       .compose = compose};

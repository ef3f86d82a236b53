/* Collects layers with their boxes, and draws them. */
#include "frame/scene.h"

dr_scene dr_scene_make(void) { return (dr_scene){.frame = dr_frame_make(), .tile = dr_frame_make()}; }

void dr_scene_free(dr_scene *scene) {
    dr_frame_free(&scene->frame);
    dr_frame_free(&scene->tile);
}

dr_status dr_scene_clear(dr_scene *scene, dr_error *err) {
    scene->layer_count = scene->first_blended = scene->recolouring_count = 0;
    scene->recolours_fill = false;
    return dr_frame_start(&scene->frame, NULL, 0, err);
}

dr_status dr_scene_take(dr_scene *scene, const dr_picture *picture, dr_error *err) {
    scene->pictures[scene->layer_count] = picture;
    DR_TRY(dr_frame_start(&scene->tile, picture->boxes, picture->box_count, err));
    return dr_frame_check(&scene->tile, picture->size, scene->options, err);
}

static dr_drop move_and_judge(const dr_layer *layer, const size_t size[2], dr_box_filter filter, dr_box *box) {
    if (!dr_box_clip(box, layer->clip, DR_REPAIR_CROPPED)) return DR_DROP_CROPPED_OUT;
    double uncut = dr_box_area(box) * filter.area_scale;
    if (!dr_layer_move_box(layer, size, box)) return DR_DROP_CROPPED_OUT;
    double height = (box->bottom - box->top) * (double)size[0], width = (box->right - box->left) * (double)size[1];
    double shorter = DR_MIN(height, width), longer = DR_MAX(height, width);
    if (height * width <= filter.least_share * uncut) return DR_DROP_CROPPED_OUT;
    bool is_thin = shorter < filter.least_side || (filter.most_stretch > 0 && longer >= filter.most_stretch * shorter);
    return is_thin ? DR_DROP_TOO_SMALL : DR_KEPT;
}

dr_status dr_scene_add(dr_scene *scene, const dr_layer *layer, dr_box_filter filter, dr_error *err) {
    scene->layers[scene->layer_count++] = *layer;
    DR_EACH_KEPT(box, &scene->tile) { box->drop = (uint8_t)move_and_judge(layer, scene->frame.size, filter, box); }
    return dr_frame_add_boxes(&scene->frame, scene->tile.boxes, scene->tile.box_count, err);
}

/* ---- Colours */

dr_recolouring dr_channel_order(const size_t order[3]) {
    dr_recolouring change = {.kind = DR_RECOLOUR_MIX};
    for (size_t c = 0; c < 3; c++) change.mix.rows[c][order[c]] = 1;
    return change;
}

dr_recolouring dr_brightness(float factor, float offset) {
    return (dr_recolouring){.mix.rows = {{factor, 0, 0, offset}, {0, factor, 0, offset}, {0, 0, factor, offset}}};
}

void dr_scene_recolour_now(const dr_scene *scene, dr_image image, dr_recolouring change) {
    bool is_bgr = scene->options->bgr;
    dr_cpu_features cpu = scene->frame.cpu;
    if (change.kind == DR_RECOLOUR_HSV) {
        /* With red and blue swapped, the hues run the other way round. */
        if (is_bgr) change.hsv.hue = -change.hsv.hue;
        dr_image_change_hsv(image, change.hsv, cpu);
        return;
    }
    dr_colour_mix mix = change.mix;
    for (size_t row = 0; is_bgr && row < 3; row++)
        for (size_t column = 0; column < 4; column++)
            mix.rows[row][column] = change.mix.rows[2 - row][column < 3 ? 2 - column : 3];
    dr_image_mix_colours(image, &mix, cpu);
}

/* The mean grey of the first picture after the first `count` recolourings, from an even sample of its pixels. */
static float mean_grey(const dr_scene *scene, size_t count) {
    enum { SIDE = 48, SAMPLES = SIDE * SIDE };
    const float weights[3] = DR_GREY_WEIGHTS;
    bool is_bgr = scene->options->bgr;
    dr_image whole = scene->pictures[0]->pixels.image;
    uint8_t pixels[SAMPLES * 3 + DR_BUF_SLACK] = {0};
    for (size_t i = 0; i < SAMPLES; i++) {
        size_t y = (2 * (i / SIDE) + 1) * whole.height / (2 * SIDE),
               x = (2 * (i % SIDE) + 1) * whole.width / (2 * SIDE);
        memcpy(pixels + 3 * i, dr_image_row(whole, y) + 3 * x, 3);
    }
    for (size_t i = 0; i < count; i++)
        dr_scene_recolour_now(scene, (dr_image){.pixels = pixels, .height = 1, .width = SAMPLES},
                              scene->recolourings[i]);
    uint32_t sums[3] = {0};
    for (size_t i = 0; i < SAMPLES * 3; i++) sums[is_bgr ? 2 - i % 3 : i % 3] += pixels[i];
    return ((float)sums[0] * weights[0] + (float)sums[1] * weights[1] + (float)sums[2] * weights[2]) / SAMPLES;
}

/* ---- Pixels */

static void recolour_all(const dr_scene *scene, dr_image image) {
    for (size_t i = 0; i < scene->recolouring_count; i++) dr_scene_recolour_now(scene, image, scene->recolourings[i]);
}

static dr_status start_canvas(const dr_scene *scene, dr_colour fill, dr_frame *on, dr_error *err) {
    DR_TRY(dr_image_make(&on->canvas, scene->frame.size[0], scene->frame.size[1], &on->image, err));
    dr_image_fill(on->image, fill);
    return DR_OK;
}

/* Layers that are upright rectangles are recoloured one by one, while they are in the CPU's cache, and the fill once.
 */
static dr_status draw_rectangles(dr_scene *scene, const dr_painter *painter, dr_error *err) {
    dr_frame *frame = &scene->frame;
    dr_colour fill = scene->fill;
    if (scene->recolours_fill) recolour_all(scene, (dr_image){.pixels = fill.channels, .height = 1, .width = 1});
    DR_TRY(start_canvas(scene, fill, frame, err));
    for (size_t i = 0; i < scene->layer_count; i++) {
        DR_TRY(dr_layer_draw(&scene->layers[i], scene->pictures[i]->pixels, frame->image, painter, err));
        recolour_all(scene, dr_image_part(frame->image, dr_layer_cover(&scene->layers[i], frame->size)));
    }
    return DR_OK;
}

static dr_status draw_whole(dr_scene *scene, const dr_painter *painter, dr_error *err) {
    dr_frame *frame = &scene->frame, *on = frame;
    for (size_t i = 0; i < scene->layer_count; i++) {
        if (i > 0 && i == scene->first_blended) on = &scene->tile;
        if (i == 0 || i == scene->first_blended) DR_TRY(start_canvas(scene, scene->fill, on, err));
        DR_TRY(dr_layer_draw(&scene->layers[i], scene->pictures[i]->pixels, on->image, painter, err));
    }
    if (on != frame) dr_image_blend(frame->image, on->image, scene->blend, frame->cpu);
    recolour_all(scene, frame->image);
    return DR_OK;
}

dr_status dr_scene_draw(dr_scene *scene, dr_interpolation interpolation, dr_error *err) {
    dr_painter painter = {.interpolation = interpolation, .cpu = scene->frame.cpu, .scratch = &scene->frame.scratch};
    for (size_t i = 0; i < scene->recolouring_count; i++) {
        dr_recolouring *change = &scene->recolourings[i];
        if (change->kind == DR_RECOLOUR_CONTRAST)
            *change = dr_brightness(change->contrast, (1 - change->contrast) * mean_grey(scene, i));
    }
    /* The layers of one output share their warp. */
    bool are_rectangles = !scene->first_blended && dr_matrix_keeps_axes(&scene->layers[0].matrix);
    return are_rectangles ? draw_rectangles(scene, &painter, err) : draw_whole(scene, &painter, err);
}

/* Collects layers with their boxes, and draws them. */
#include "frame/scene.h"

dr_scene dr_scene_make(void) { return (dr_scene){.frame = dr_frame_make(), .tile = dr_frame_make()}; }

void dr_scene_free(dr_scene *scene) {
    dr_frame_free(&scene->frame);
    dr_frame_free(&scene->tile);
    dr_mask_free(&scene->mask);
    dr_buf_free(&scene->cutout);
}

dr_status dr_scene_clear(dr_scene *scene, dr_error *err) {
    scene->layer_count = scene->first_blended = scene->recolouring_count = 0;
    scene->recolours_fill = scene->has_pasted = false;
    return dr_frame_start(&scene->frame, NULL, 0, err);
}

dr_status dr_scene_take(dr_scene *scene, const dr_picture *picture, dr_error *err) {
    scene->pictures[scene->layer_count] = picture;
    DR_TRY(dr_frame_start(&scene->tile, picture->boxes, picture->box_count, err));
    scene->tile.source_shapes = picture->shapes;
    return dr_frame_check(&scene->tile, picture->size, scene->options, err);
}

static dr_drop move_and_judge(const dr_shape_mover *mover, dr_box_filter filter, const dr_shape *outline, dr_box *box) {
    const dr_layer *layer = mover->layer;
    const size_t *size = mover->size;
    if (!dr_box_clip(box, layer->clip, DR_REPAIR_CROPPED)) return DR_DROP_CROPPED_OUT;
    double uncut = dr_box_area(box) * filter.area_scale;
    dr_area in_source = dr_box_edges(box);
    if (!dr_layer_move_box(layer, size, box)) return DR_DROP_CROPPED_OUT;
    if (outline && (dr_box_was_cropped(box) || !dr_matrix_keeps_axes(&layer->matrix))) {
        dr_area visible;
        if (!dr_shapes_visible_bounds(mover, outline, in_source, &visible)) return DR_DROP_CROPPED_OUT;
        dr_box_set_edges(box, visible);
    }
    double height = (box->bottom - box->top) * (double)size[0], width = (box->right - box->left) * (double)size[1];
    double shorter = DR_MIN(height, width), longer = DR_MAX(height, width);
    if (height * width <= (outline ? filter.least_share_with_outline : filter.least_share) * uncut)
        return DR_DROP_CROPPED_OUT;
    bool is_thin = shorter < filter.least_side || (filter.most_stretch > 0 && longer >= filter.most_stretch * shorter);
    return is_thin ? DR_DROP_TOO_SMALL : DR_KEPT;
}

dr_status dr_scene_add(dr_scene *scene, const dr_layer *layer, dr_box_filter filter, dr_error *err) {
    dr_frame *tile = &scene->tile;
    dr_shape_mover mover = dr_shape_mover_of(layer, scene->frame.size, tile->source_size, &tile->rings);
    scene->pasted[scene->layer_count] = (struct dr_pasted){0};
    scene->layers[scene->layer_count++] = *layer;
    DR_EACH_KEPT(box, tile) {
        box->drop = (uint8_t)move_and_judge(&mover, filter, dr_frame_outline_of(tile, box, scene->options), box);
        DR_TRY(dr_ring_memory_status(&tile->rings, err));
    }
    DR_TRY(dr_frame_move_shapes(tile, layer, scene->frame.size, scene->options, err));
    return dr_frame_add_objects(&scene->frame, tile, err);
}

dr_status dr_scene_paste(dr_scene *scene, const dr_layer *layer, dr_box_filter filter, dr_error *err) {
    size_t first = scene->frame.box_count;
    DR_TRY(dr_scene_add(scene, layer, filter, err));
    scene->pasted[scene->layer_count - 1] = (struct dr_pasted){.first = first, .end = scene->frame.box_count};
    scene->has_pasted = true;
    return DR_OK;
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

static dr_status paste_object(dr_scene *scene, size_t number, const dr_shape *shapes, dr_image to,
                              const dr_painter *painter, dr_error *err) {
    const dr_mask *mask = &scene->mask;
    DR_TRY(
        dr_mask_paint(&scene->mask, shapes, dr_shapes_outline_kinds(shapes), dr_mask_grid_of(scene->frame.size), err));
    if (mask->place.height == 0) return DR_OK;
    dr_image under = dr_image_part(to, mask->place), cutout;
    dr_layer layer = scene->layers[number];
    layer.matrix = dr_matrix_then(layer.matrix, dr_matrix_shift(-(double)mask->place.left, -(double)mask->place.top));
    DR_TRY(dr_image_make(&scene->cutout, under.height, under.width, &cutout, err));
    dr_image_copy(under, cutout); /* The layer may not cover it all. */
    DR_TRY(dr_layer_draw(&layer, scene->pictures[number]->pixels, cutout, painter, err));
    for (size_t y = 0; y < under.height; y++)
        for (size_t x = 0; x < under.width; x++)
            if (dr_mask_row(mask, y)[x]) memcpy(dr_image_row(under, y) + 3 * x, dr_image_row(cutout, y) + 3 * x, 3);
    return DR_OK;
}

static dr_status draw_layer(dr_scene *scene, size_t number, dr_image to, const dr_painter *painter, dr_error *err) {
    struct dr_pasted pasted = scene->pasted[number];
    if (pasted.end == 0)
        return dr_layer_draw(&scene->layers[number], scene->pictures[number]->pixels, to, painter, err);
    for (const dr_box *box = scene->frame.boxes + pasted.first; box < scene->frame.boxes + pasted.end; box++)
        if (box->drop == DR_KEPT)
            DR_TRY(paste_object(scene, number, dr_frame_shapes_of(&scene->frame, box), to, painter, err));
    return DR_OK;
}

static dr_status draw_whole(dr_scene *scene, const dr_painter *painter, dr_error *err) {
    dr_frame *frame = &scene->frame, *on = frame;
    for (size_t i = 0; i < scene->layer_count; i++) {
        if (i > 0 && i == scene->first_blended) on = &scene->tile;
        if (i == 0 || i == scene->first_blended) DR_TRY(start_canvas(scene, scene->fill, on, err));
        DR_TRY(draw_layer(scene, i, on->image, painter, err));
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
    bool are_rectangles = !scene->first_blended && !scene->has_pasted && dr_matrix_keeps_axes(&scene->layers[0].matrix);
    return are_rectangles ? draw_rectangles(scene, &painter, err) : draw_whole(scene, &painter, err);
}

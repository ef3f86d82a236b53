/* Gets a row's pictures, settles its labels, and then draws it. */
#include "load/frame_maker.h"

#include "frame/steps/steps.h"
#include "pipeline/records.h"

/* The other kinds of warning are the kinds of problem. */
enum { WARNING_USUAL_CAP = DR_PROBLEM_COUNT, WARNING_NO_MASK };
_Static_assert(DR_WARNING_KINDS - WARNING_NO_MASK > 0, "each kind needs a bit");

dr_frame_maker dr_frame_maker_make(dr_load *load, const dr_augment_options *augment) {
    const dr_frame_plan *plan = &load->frames;
    const dr_recipe_kind *recipe = augment->recipe.kind;
    dr_frame_maker maker = {.load = load,
                            .augment = augment,
                            .interpolation = plan->frame.interpolation,
                            .reader = dr_picture_reader_make(load),
                            .scene = dr_scene_make()};
    maker.scene.options = &plan->frame;
    maker.scene.fill = plan->image.fill;
    if (recipe && !dr_frame_plan_has(plan, "interpolation")) maker.interpolation = recipe->interpolation;
    for (size_t c = 0; recipe && !plan->image.is_fill_chosen && c < 3; c++)
        maker.scene.fill.channels[c] = recipe->fill.channels[plan->frame.bgr ? 2 - c : c];
    return maker;
}

void dr_frame_maker_free(dr_frame_maker *maker) {
    dr_picture_reader_free(&maker->reader);
    dr_scene_free(&maker->scene);
    dr_counts_free(&maker->counts);
}

void dr_frame_row_free(dr_frame_row *row) {
    free(row->boxes.items);
    dr_buf_free(&row->shapes);
    dr_buf_free(&row->id);
    dr_buf_free(&row->source_id);
}

static bool draws(const dr_frame_maker *m) {
    return m->load->frames.image.values != DR_IMAGE_NONE && m->scene.frame.drop == DR_KEPT;
}

static dr_status blame(const dr_frame_maker *m, const dr_record *record, dr_bytes id, dr_status st, dr_error *err) {
    if (st != DR_OK) dr_frame_blame(dr_frameset_locate(m->load->set, record, &(uint64_t){0}), record, id, err);
    return st;
}

/* The row's own picture, or a partner that a recipe has drawn. */
static dr_status get_picture(dr_frame_maker *m, const dr_row_input *input, size_t number, const dr_load_picture **out,
                             dr_error *err) {
    const dr_recipe *recipe = &m->augment->recipe;
    if (input->pictures[number]) return dr_shared_picture_get(input->pictures[number], &m->reader, recipe, out, err);
    DR_TRY(dr_picture_read(&m->reader, input->record, recipe, out, err));
    return dr_picture_cut(&m->reader.cutter, input->window_number, out, err);
}

static dr_status take_own_picture(dr_frame_maker *m, const dr_load_picture *picture, dr_frame_row *row, dr_error *err) {
    row->index = picture->index;
    memcpy(row->record_size, picture->base.size, sizeof row->record_size);
    memcpy(row->source_size, picture->source_size, sizeof row->source_size);
    row->has_to_source = picture->has_to_source;
    memcpy(row->to_source, picture->to_source, sizeof row->to_source);
    dr_buf_clear(&row->id);
    dr_buf_clear(&row->source_id);
    dr_buf_append(&row->id, picture->id.data, picture->id.size);
    dr_buf_append(&row->source_id, picture->source_id.data, picture->source_id.size);
    dr_counts_merge(&m->counts, &picture->counts);
    DR_TRY(dr_buf_status(&row->id, err));
    return dr_buf_status(&row->source_id, err);
}

/* Its boxes are read again for this row, with those that its dataset had lost before. */
static void count_partner(dr_frame_maker *m, const dr_load_picture *partner) {
    static const dr_group box_groups[] = {DR_DROPPED, DR_REPAIRED, DR_LEFT_OUT};
    m->counts.totals[DR_BOXES_READ] += partner->counts.totals[DR_BOXES_READ];
    for (size_t i = 0; i < DR_COUNT(box_groups); i++)
        dr_counts_merge_group(&m->counts, &partner->counts, box_groups[i]);
}

/* A damaged partner is counted when its own turn comes. */
static bool leaves_out_partner(const dr_frame_maker *m, dr_status st) {
    return m->load->skip_damaged && dr_is_damage(st);
}

/* A size that follows from the picture's has not been checked yet. */
static dr_status check_size(const dr_frame_maker *m, dr_error *err) {
    const size_t *size = m->scene.frame.size;
    int64_t most = m->load->set->options.limits.image_pixels;
    if ((double)size[0] * (double)size[1] <= (double)most) return DR_OK;
    return dr_fail(err, DR_ERR_DATA,
                   "it would come out at %zux%zu pixels, over the limit of %" PRId64 " (limits.image_pixels)", size[1],
                   size[0], most);
}

/* ---- The frame steps, with the plain augmentation */

static dr_frame_options options_for(const dr_frame_plan *plan, const dr_picture *picture, dr_random random) {
    dr_frame_options options = plan->frame;
    size_t cropped[2], size[2];
    for (size_t axis = 0; axis < 2; axis++)
        cropped[axis] = (size_t)DR_MAX((int64_t)picture->size[axis] - options.crop[axis] - options.crop[axis + 2], 1);
    /* A stream of its own, so that a list of sizes changes no other draw. */
    random = dr_random_make(random.state, 1);
    dr_picture_size(&plan->sizing, cropped, &random, size);
    for (size_t axis = 0; axis < 2; axis++) options.size[axis] = (int64_t)size[axis];
    return options;
}

static dr_status settle(dr_frame *frame, const dr_picture *picture, const dr_frame_options *options, dr_jitter jitter,
                        dr_error *err) {
    frame->jitter = jitter;
    DR_TRY(dr_frame_start(frame, picture->boxes, picture->box_count, err));
    frame->source_shapes = picture->shapes;
    return dr_frame_settle(frame, picture->size, options, err);
}

static dr_status draw_tile(dr_frame_maker *m, const dr_layer *layer, const dr_picture *picture,
                           const dr_augmentation *drawn, dr_error *err) {
    dr_frame *frame = &m->scene.frame;
    dr_painter painter = {.interpolation = m->interpolation, .cpu = frame->cpu, .scratch = &frame->scratch};
    DR_TRY(dr_layer_draw(layer, picture->pixels, frame->image, &painter, err));
    if (drawn->recolours)
        dr_scene_recolour_now(&m->scene, dr_image_part(frame->image, dr_layer_cover(layer, frame->size)),
                              (dr_recolouring){.kind = DR_RECOLOUR_HSV, .hsv = drawn->colour});
    return DR_OK;
}

static dr_status make_single(dr_frame_maker *m, const dr_picture *picture, const dr_frame_options *options,
                             const dr_augmentation *drawn, dr_frame_row *row, dr_error *err) {
    dr_frame *frame = &m->scene.frame;
    DR_TRY(settle(frame, picture, options, drawn->tiles[0], err));
    DR_TRY(check_size(m, err));
    row->has_one_layer = true;
    row->layer = dr_frame_layer(frame);
    row->shown = dr_layer_cover(&row->layer, frame->size);
    if (!draws(m)) return DR_OK;
    DR_TRY(dr_image_make(&frame->canvas, frame->size[0], frame->size[1], &frame->image, err));
    return draw_tile(m, &row->layer, picture, drawn, err);
}

static dr_status add_tile(dr_frame_maker *m, const dr_picture *picture, const dr_augmentation *drawn, size_t number,
                          dr_error *err) {
    dr_frame *tile = &m->scene.tile;
    dr_frame_options unlimited = m->load->frames.frame;
    unlimited.max_boxes = 0;
    unlimited.skip_empty = false;
    DR_TRY(settle(tile, picture, &unlimited, drawn->tiles[number], err));
    dr_layer layer = dr_frame_layer(tile);
    if (draws(m)) DR_TRY(draw_tile(m, &layer, picture, drawn, err));
    return dr_frame_add_objects(&m->scene.frame, tile, err);
}

/* The row's record takes one of the tiles, and any three records of the set the others. One is decoded at a time. */
static dr_status make_mosaic(dr_frame_maker *m, dr_row_input *input, const dr_load_picture *picture,
                             const dr_augmentation *drawn, dr_frame_row *row, dr_error *err) {
    const dr_catalog *catalog = m->load->set->catalog;
    dr_frame *frame = &m->scene.frame;
    memcpy(frame->size, m->load->frames.sizing.size, sizeof frame->size);
    row->shown = dr_rect_of_size(frame->size);
    if (draws(m)) {
        DR_TRY(dr_image_make(&frame->canvas, frame->size[0], frame->size[1], &frame->image, err));
        dr_image_fill(frame->image, m->scene.fill);
    }
    for (size_t i = 0; i < drawn->tile_count; i++) {
        dr_sample partner = i ? dr_sampling_pick(&m->load->sampling, catalog->length, &input->random) : (dr_sample){0};
        dr_record chosen = i ? dr_catalog_record(catalog, partner.record) : *input->record;
        dr_status st = i ? dr_picture_read(&m->reader, &chosen, &m->augment->recipe, &picture, err) : DR_OK;
        if (st == DR_OK) st = dr_picture_cut(&m->reader.cutter, partner.window_number, &picture, err);
        if (st == DR_OK) st = blame(m, &chosen, picture->id, add_tile(m, &picture->base, drawn, i, err), err);
        if (i && leaves_out_partner(m, st)) continue;
        DR_TRY(st);
        if (i) count_partner(m, picture);
    }
    dr_status st = dr_step_limit(frame, &m->load->frames.frame, err);
    if (st == DR_OK) return st;
    dr_error_prefix(err, "in a mosaic");
    return dr_record_fail(input->record, st, err);
}

static dr_status run_steps(dr_frame_maker *m, dr_row_input *input, dr_frame_row *row, dr_error *err) {
    const dr_load_picture *picture;
    DR_TRY(get_picture(m, input, 0, &picture, err));
    DR_TRY(take_own_picture(m, picture, row, err));
    dr_frame_options options = options_for(&m->load->frames, &picture->base, input->random);
    dr_augmentation drawn = dr_augment_draw(m->augment, options.size, &input->random);
    if (drawn.tile_count > 1) return make_mosaic(m, input, picture, &drawn, row, err);
    return blame(m, input->record, picture->id, make_single(m, &picture->base, &options, &drawn, row, err), err);
}

/* ---- A recipe */

static dr_status gather_tiles(dr_frame_maker *m, dr_row_input *input, dr_frame_row *row, dr_error *err) {
    for (size_t i = 0; i < input->tiles.count + input->tiles.blended_count; i++) {
        const dr_load_picture *picture;
        dr_status st = get_picture(m, input, i, &picture, err);
        if (i && leaves_out_partner(m, st)) continue;
        DR_TRY(st);
        if (i) count_partner(m, picture);
        input->tiles.pictures[i] = &picture->base;
        if (i == 0) DR_TRY(take_own_picture(m, picture, row, err));
    }
    return DR_OK;
}

static dr_status run_recipe(dr_frame_maker *m, dr_row_input *input, dr_frame_row *row, dr_error *err) {
    const dr_recipe *recipe = &m->augment->recipe;
    dr_scene *scene = &m->scene;
    DR_TRY(recipe->kind->compose(recipe, &m->load->frames.recipe_sizing, &input->tiles, &input->random, scene, err));
    DR_TRY(check_size(m, err));
    DR_TRY(dr_step_limit(&scene->frame, scene->options, err));
    row->has_one_layer = input->tiles.count + input->tiles.blended_count == 1;
    row->layer = scene->layers[0];
    row->shown = dr_rect_of_size(scene->frame.size);
    return draws(m) ? dr_scene_draw(scene, m->interpolation, err) : DR_OK;
}

/* ---- The row */

static dr_status warn_of_usual_cap(dr_frame_maker *m, dr_frame_row *row, dr_error *err) {
    dr_load *load = m->load;
    const dr_frame *frame = &m->scene.frame;
    if (!load->frames.is_usual_cap || !dr_warning_is_new(&load->warnings, WARNING_USUAL_CAP)) return DR_OK;
    size_t lost = 0;
    for (size_t i = 0; i < frame->box_count; i++) lost += frame->boxes[i].drop == DR_DROP_OVERFLOW;
    if (lost == 0) return DR_OK;
    dr_error warning;
    dr_error_set(&warning, DR_ERR_DATA,
                 "%s: frame %s loses %zu of its boxes to the default max_boxes of %" PRId64
                 "; set `max_boxes` to keep them (the iterator's counts have all such boxes, as `overflow`)",
                 load->set->path, dr_buf_text(&row->id), lost, load->frames.frame.max_boxes);
    return dr_warning_raise(&load->warnings, WARNING_USUAL_CAP, warning.message, err);
}

static dr_status check_masks(dr_frame_maker *m, const dr_row_input *input, dr_frame_row *row, dr_error *err) {
    dr_load *load = m->load;
    const dr_frame *frame = &m->scene.frame;
    if (!load->frames.fields.schema.has[DR_MASKS]) return DR_OK;
    dr_status st = dr_load_fields_check_masks(&load->frames.fields, dr_frame_kept_count(frame), frame->size,
                                              &load->set->options.limits, err);
    DR_TRY(blame(m, input->record, dr_buf_bytes(&row->id), st, err));
    DR_EACH_KEPT(box, frame) {
        if (!dr_warning_is_new(&load->warnings, WARNING_NO_MASK)) break;
        if (dr_shapes_kinds(dr_frame_shapes_of(frame, box)) & DR_MASK_KINDS) continue;
        dr_error warning;
        dr_error_set(&warning, DR_ERR_DATA,
                     "%s: an object in the row of frame %s has no mask, and gets an empty one (the iterator's counts "
                     "have those with a mask, under `shapes`)",
                     load->set->path, dr_buf_text(&row->id));
        return dr_warning_raise(&load->warnings, WARNING_NO_MASK, warning.message, err);
    }
    return DR_OK;
}

static dr_status make_frame(dr_frame_maker *m, dr_row_input *input, dr_frame_row *row, dr_error *err) {
    if (!m->augment->recipe.kind) return run_steps(m, input, row, err);
    DR_TRY(gather_tiles(m, input, row, err));
    return blame(m, input->record, dr_buf_bytes(&row->id), run_recipe(m, input, row, err), err);
}

dr_status dr_frame_maker_run(dr_frame_maker *maker, dr_row_input *input, dr_frame_row *out, dr_error *err) {
    const dr_frame *frame = &maker->scene.frame;
    out->is_valid = out->has_one_layer = false;
    out->boxes.count = 0;
    dr_counts_clear(&maker->counts);
    DR_TRY(dr_scene_clear(&maker->scene, err));
    dr_status st = make_frame(maker, input, out, err);
    dr_picture_reader_release(&maker->reader);
    DR_TRY(st);
    DR_TRY(warn_of_usual_cap(maker, out, err));
    DR_TRY(check_masks(maker, input, out, err));

    /* Jitter leaves a picture anywhere in its frame, so then all of that counts as the picture. */
    dr_rect picture = maker->augment->scale[1] > 0 ? dr_rect_of_size(frame->size) : out->shown;
    memcpy(out->size, frame->size, sizeof out->size);
    out->image_size[0] = picture.height;
    out->image_size[1] = picture.width;
    DR_EACH_KEPT(box, frame) {
        dr_box *copy = DR_PUSH(&out->boxes);
        if (!copy) return dr_fail_nomem(err);
        *copy = *box;
    }
    dr_buf_clear(&out->shapes);
    if (frame->shapes.size) dr_buf_append(&out->shapes, frame->shapes.data, frame->shapes.size);
    DR_TRY(dr_buf_status(&out->shapes, err));
    out->is_composed = maker->augment->recipe.kind != NULL;
    out->is_valid = frame->drop == DR_KEPT;
    return DR_OK;
}

#include "load/frame_maker.h"

#include <math.h>

#include "frame/steps/steps.h"
#include "pipeline/records.h"

dr_frame_maker dr_frame_maker_make(const dr_frame_plan *plan, uint64_t seed, bool skip_damaged) {
    return (dr_frame_maker){
        plan, seed, skip_damaged, dr_frame_make(), .stored.decoder = dr_decoder_make(), .tile = dr_frame_make()};
}

static dr_status draw_stored(dr_frame_maker *m, const dr_frame_options *options, dr_frame *frame, dr_error *err) {
    const dr_stored_frame *stored = &m->stored;
    DR_TRY(dr_frame_start(frame, stored->boxes.items, stored->boxes.count, err));
    DR_TRY(dr_frame_settle(frame, (size_t[]){stored->image.height, stored->image.width}, options, err));
    frame->image = stored->image;
    return dr_frame_make_pixels(frame, options, err);
}

static dr_status make_tile(dr_frame_maker *m, const dr_record *record, const dr_frame_options *options,
                           const dr_augmentation *drawn, size_t tile, dr_frame *frame, dr_error *err) {
    DR_TRY(dr_stored_frame_read(&m->stored, m->plan, record, err));
    if (tile == 0) dr_buf_append(&m->id, m->stored.id.data, m->stored.id.size);
    frame->jitter = drawn->tiles[tile].jitter;
    dr_status st = draw_stored(m, options, frame, err);
    if (st != DR_OK) return dr_record_fail(record, st, err);
    if (drawn->recolours && frame->drop == DR_KEPT) {
        /* With red and blue swapped, the hues run the other way round. */
        dr_hsv_change colour = drawn->colour;
        if (options->bgr != m->plan->stored_bgr) colour.hue = -colour.hue;
        dr_image_change_hsv(dr_image_part(frame->image, frame->place), colour, frame->cpu);
    }
    return DR_OK;
}

static dr_status make_single(dr_frame_maker *m, const dr_record *record, const dr_augmentation *drawn, dr_error *err) {
    DR_TRY(make_tile(m, record, &m->plan->frame, drawn, 0, &m->frame, err));
    dr_frame_to_source(&m->frame, m->to_source);
    const double *further = m->stored.to_source;
    for (size_t axis = 0; axis < 2; axis++) {
        m->to_source[axis] = (float)(m->to_source[axis] * further[axis]);
        m->to_source[axis + 2] = (float)(m->to_source[axis + 2] * further[axis] + further[axis + 2]);
    }
    return DR_OK;
}

/* The record takes one of the tiles, and any three records of the catalog the others. */
static dr_status make_mosaic(dr_frame_maker *m, const dr_record *record, dr_augmentation *drawn, dr_random *random,
                             dr_error *err) {
    const dr_catalog *catalog = m->plan->catalog;
    dr_frame_options unlimited = m->plan->frame;
    unlimited.max_boxes = 0, unlimited.skip_empty = false;
    dr_random_shuffle(random, drawn->tiles, drawn->tile_count, sizeof *drawn->tiles);
    DR_TRY(dr_mosaic_start(&m->frame, unlimited.size, err));
    for (size_t i = 0; i < drawn->tile_count; i++) {
        dr_record chosen = i ? dr_catalog_record(catalog, dr_random_below(random, catalog->length)) : *record;
        dr_status st = make_tile(m, &chosen, &unlimited, drawn, i, &m->tile, err);
        if (i && m->skip_damaged && dr_is_damage(st)) continue; /* It is counted when its own turn comes. */
        DR_TRY(st);
        DR_TRY(dr_mosaic_add(&m->frame, &m->tile, drawn->tiles[i].place, err));
    }
    for (size_t i = 0; i < DR_COUNT(m->to_source); i++) m->to_source[i] = NAN;
    dr_status st = dr_step_limit(&m->frame, &m->plan->frame, err);
    if (st != DR_OK) dr_error_prefix(err, "in a mosaic");
    return st == DR_OK ? st : dr_record_fail(record, st, err);
}

dr_status dr_frame_maker_run(dr_frame_maker *maker, const dr_record *record, uint64_t epoch, dr_error *err) {
    const dr_frame_plan *plan = maker->plan;
    dr_random random =
        dr_random_make(dr_random_make(maker->seed, epoch).state, dr_catalog_index_of(plan->catalog, record));
    dr_augmentation drawn = dr_augment_draw(&plan->augment, plan->frame.size, &random);
    dr_buf_clear(&maker->id);
    DR_TRY(drawn.tile_count > 1 ? make_mosaic(maker, record, &drawn, &random, err)
                                : make_single(maker, record, &drawn, err));
    if (drawn.flips && maker->frame.drop == DR_KEPT) {
        dr_frame_flip(&maker->frame);
        maker->to_source[3] += maker->to_source[1];
        maker->to_source[1] = -maker->to_source[1];
    }
    DR_TRY(dr_buf_status(&maker->id, err));
    return dr_frame_make_arrays(&maker->frame, &plan->frame, err);
}

void dr_frame_maker_free(dr_frame_maker *maker) {
    dr_frame_free(&maker->frame);
    dr_frame_free(&maker->tile);
    dr_stored_frame_free(&maker->stored);
    dr_buf_free(&maker->id);
}

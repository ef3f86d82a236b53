/* Reads a frame, or the four of a mosaic, draws it, counts it, and raises the load's warnings about it. */
#include "load/frame_maker.h"

#include <inttypes.h>
#include <math.h>

#include "frame/steps/steps.h"
#include "pipeline/records.h"

/* The other kinds of warning are the kinds of problem. */
enum { WARNING_USUAL_CAP = DR_PROBLEM_COUNT };
_Static_assert(DR_WARNING_KINDS - WARNING_USUAL_CAP > 0, "each kind needs a bit");

dr_frame_maker dr_frame_maker_make(dr_load *load) {
    return (dr_frame_maker){
        .load = load, .frame = dr_frame_make(), .stored = dr_stored_frame_make(), .tile = dr_frame_make()};
}

static dr_status warn(dr_frame_maker *m, unsigned kind, const char *text, dr_error *err) {
    dr_error warning;
    if (!dr_warning_is_new(&m->load->warnings, kind)) return DR_OK;
    dr_error_set(&warning, DR_ERR_DATA, "%s (later cases are not told)", text);
    dr_stored_frame_blame(&m->stored, &warning);
    return dr_warning_raise(&m->load->warnings, kind, warning.message, err);
}

/* Adds what a build of the dataset would have dropped or repaired on the way to the record. */
static void count_making(dr_frame_maker *m) {
    const dr_counts *made = m->stored.made.counts;
    if (!made) return;
    dr_counts_merge(&m->counts, made);
    m->counts.totals[DR_BOXES_READ] -= made->totals[DR_BOXES_WRITTEN];
    for (dr_total total = 0; total < DR_TOTAL_COUNT; total++)
        if (total != DR_BOXES_READ) m->counts.totals[total] = 0;
}

/* Boxes with bad edges need no warning, since the steps count them. */
static dr_status tell_problems(dr_frame_maker *m, dr_error *err) {
    for (size_t i = 0; i < m->stored.problems.count; i++) {
        const dr_problem *problem = &m->stored.problems.items[i];
        if (problem->kind == DR_PROBLEM_TURNED) dr_counts_add(&m->counts, DR_FRAMES_REPAIRED, "turned_upright", 1);
        if (problem->kind < DR_PROBLEM_REVERSED) DR_TRY(warn(m, problem->kind, problem->text, err));
    }
    return DR_OK;
}

static dr_status read_frame(dr_frame_maker *m, const dr_record *record, dr_image *image, dr_error *err) {
    dr_stored_frame *stored = &m->stored;
    uint64_t index;
    DR_TRY(dr_stored_frame_read(stored, dr_frameset_locate(m->load->set, record, &index), record, err));
    DR_TRY(dr_stored_frame_refuse(stored, err));
    DR_TRY(dr_stored_frame_decode(stored, image, err));
    DR_TRY(dr_stored_frame_refuse(stored, err));
    m->boxes.count = 0;
    for (size_t i = 0; i < stored->record.boxes.count; i++) {
        dr_box *box = DR_PUSH(&m->boxes);
        if (!box) return dr_fail_nomem(err);
        *box = dr_stored_frame_box(stored, i, stored->size);
    }
    return DR_OK;
}

/* The first tile is the row's own record. */
static dr_status make_tile(dr_frame_maker *m, const dr_record *record, dr_frame_options options,
                           const dr_augmentation *drawn, size_t tile, dr_frame *frame, dr_error *err) {
    dr_image image;
    DR_TRY(read_frame(m, record, &image, err));
    if (tile == 0) {
        dr_buf_append(&m->id, m->stored.id.data, m->stored.id.size);
        count_making(m);
        DR_TRY(tell_problems(m, err));
    }
    /* To the steps, `bgr` means that red and blue are to be swapped. */
    bool gives_bgr = options.bgr;
    options.bgr = gives_bgr != m->stored.part->is_bgr;
    frame->jitter = drawn->tiles[tile].jitter;
    dr_status st = dr_frame_start(frame, m->boxes.items, m->boxes.count, err);
    if (st == DR_OK) st = dr_frame_settle(frame, m->stored.size, &options, err);
    frame->image = image;
    if (st == DR_OK) st = dr_frame_make_pixels(frame, &options, err);
    if (st != DR_OK) {
        dr_stored_frame_blame(&m->stored, err);
        return st;
    }
    if (drawn->recolours && frame->drop == DR_KEPT) {
        /* With red and blue swapped, the hues run the other way round. */
        dr_hsv_change colour = drawn->colour;
        if (gives_bgr) colour.hue = -colour.hue;
        dr_image_change_hsv(dr_image_part(frame->image, frame->place), colour, frame->cpu);
    }
    return DR_OK;
}

static dr_status make_single(dr_frame_maker *m, const dr_record *record, const dr_augmentation *drawn, dr_error *err) {
    DR_TRY(make_tile(m, record, m->load->frames.frame, drawn, 0, &m->frame, err));
    const dr_frame_record *stored = &m->stored.record;
    dr_frame_to_source(&m->frame, stored->has_to_source ? stored->to_source : NULL, m->to_source);
    return DR_OK;
}

/* The record takes one of the tiles, and any three records of the set the others. */
static dr_status make_mosaic(dr_frame_maker *m, const dr_record *record, dr_augmentation *drawn, dr_random *random,
                             dr_error *err) {
    const dr_catalog *catalog = m->load->set->catalog;
    dr_frame_options unlimited = m->load->frames.frame;
    unlimited.max_boxes = 0;
    unlimited.skip_empty = false;
    dr_random_shuffle(random, drawn->tiles, drawn->tile_count, sizeof *drawn->tiles);
    DR_TRY(dr_mosaic_start(&m->frame, unlimited.size, err));
    for (size_t i = 0; i < drawn->tile_count; i++) {
        dr_record chosen = i ? dr_catalog_record(catalog, dr_random_below(random, catalog->length)) : *record;
        dr_status st = make_tile(m, &chosen, unlimited, drawn, i, &m->tile, err);
        if (i && m->load->skip_damaged && dr_is_damage(st)) continue; /* It is counted when its own turn comes. */
        DR_TRY(st);
        DR_TRY(dr_mosaic_add(&m->frame, &m->tile, drawn->tiles[i].place, err));
    }
    for (size_t i = 0; i < DR_COUNT(m->to_source); i++) m->to_source[i] = NAN;
    dr_status st = dr_step_limit(&m->frame, &m->load->frames.frame, err);
    if (st == DR_OK) return st;
    dr_error_prefix(err, "in a mosaic");
    return dr_record_fail(record, st, err);
}

static dr_status warn_of_usual_cap(dr_frame_maker *m, dr_error *err) {
    dr_load *load = m->load;
    if (!load->frames.is_usual_cap || !dr_warning_is_new(&load->warnings, WARNING_USUAL_CAP)) return DR_OK;
    size_t lost = 0;
    for (size_t i = 0; i < m->frame.box_count; i++) lost += m->frame.boxes[i].drop == DR_DROP_OVERFLOW;
    if (lost == 0) return DR_OK;
    dr_error warning;
    dr_error_set(&warning, DR_ERR_DATA,
                 "%s: frame %s loses %zu of its boxes to the default max_boxes of %" PRId64
                 "; set `max_boxes` to keep them (the iterator's counts have all such boxes, as `overflow`)",
                 load->set->path, dr_buf_text(&m->id), lost, load->frames.frame.max_boxes);
    return dr_warning_raise(&load->warnings, WARNING_USUAL_CAP, warning.message, err);
}

dr_status dr_frame_maker_run(dr_frame_maker *maker, const dr_record *record, uint64_t epoch, dr_error *err) {
    const dr_frame_plan *plan = &maker->load->frames;
    uint64_t index;
    dr_frameset_locate(maker->load->set, record, &index);
    dr_random random = dr_random_make(dr_random_make(maker->load->seed, epoch).state, index);
    dr_augmentation drawn = dr_augment_draw(&plan->augment, plan->frame.size, &random);
    dr_buf_clear(&maker->id);
    dr_counts_clear(&maker->counts);
    dr_status st = drawn.tile_count > 1 ? make_mosaic(maker, record, &drawn, &random, err)
                                        : make_single(maker, record, &drawn, err);
    dr_decoder_release(&maker->stored.decoder);
    DR_TRY(st);
    if (drawn.flips && maker->frame.drop == DR_KEPT) {
        dr_frame_flip(&maker->frame);
        maker->to_source[3] += maker->to_source[1];
        maker->to_source[1] = -maker->to_source[1];
    }
    DR_TRY(warn_of_usual_cap(maker, err));
    DR_TRY(dr_buf_status(&maker->id, err));
    DR_TRY(dr_frame_make_arrays(&maker->frame, &plan->frame, err));
    dr_counts_add_frame(&maker->counts, &maker->frame, (dr_class_names){0});
    return DR_OK;
}

dr_status dr_frame_maker_fetch(dr_frame_maker *maker, const dr_record *record, dr_error *err) {
    uint64_t index;
    DR_TRY(dr_stored_frame_fetch(&maker->stored, dr_frameset_locate(maker->load->set, record, &index), record, err));
    dr_counts_clear(&maker->counts);
    if (maker->stored.made.counts) dr_counts_merge(&maker->counts, maker->stored.made.counts);
    return DR_OK;
}

void dr_frame_maker_free(dr_frame_maker *maker) {
    dr_frame_free(&maker->frame);
    dr_frame_free(&maker->tile);
    dr_stored_frame_free(&maker->stored);
    dr_counts_free(&maker->counts);
    free(maker->boxes.items);
    dr_buf_free(&maker->id);
}

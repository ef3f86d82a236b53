/* As pixels, fractions would be specks in the image's corner. One box may be such a speck, so the whole split votes. */
#include "source/units.h"

#include <math.h>

#include "source/format.h"

bool dr_box_is_in_pixels(const dr_box *box) {
    const double most = 1.5; /* Leaves room for an overhang. */
    return fabs(box->top) > most || fabs(box->left) > most || fabs(box->bottom) > most || fabs(box->right) > most;
}

static bool is_whole(const dr_box *box) {
    return box->top == floor(box->top) && box->left == floor(box->left) && box->bottom == floor(box->bottom) &&
           box->right == floor(box->right);
}

static dr_box as_stated(dr_box box) {
    if (box.flags & DR_BOX_FROM_ONE) {
        box.top += 1;
        box.left += 1;
    }
    return box;
}

/* A box such as 0, 0, 1, 1 could be either, and has no vote. */
typedef struct {
    size_t pixels, fractions;
    dr_fault first_fraction;
} unit_votes;

static void count_votes(const dr_source_frame *frame, unit_votes *votes) {
    for (size_t i = 0; i < frame->box_count; i++) {
        dr_box box = as_stated(frame->boxes[i]);
        if (dr_box_is_in_pixels(&box)) {
            votes->pixels++;
        } else if (!is_whole(&box)) {
            if (votes->fractions == 0) votes->first_fraction = (dr_fault){.file = frame->labels, .place = box.place};
            votes->fractions++;
        }
    }
}

static void take_as_fractions(dr_source *source, dr_source_frame *frame) {
    const char *cause = "the box is turned, and in fractions of the image; give it in pixels";
    frame->in_fractions = true;
    for (size_t i = 0; i < frame->box_count; i++) {
        dr_box *box = &frame->boxes[i];
        *box = as_stated(*box);
        box->area = 0; /* Its unit is anyone's guess. */
        if (box->flags & DR_BOX_TURNED)
            dr_source_set_fault(source, frame, (dr_fault){.file = frame->labels, .place = box->place, .cause = cause});
    }
}

dr_status dr_split_settle_units(dr_source *source, dr_source_split *split, dr_error *err) {
    /* Without label files, the frames are records or a caller's own, whose units are known. */
    if (!source->format->load_split) return DR_OK;
    unit_votes votes = {0};
    for (size_t i = 0; i < split->frames.count; i++) {
        const dr_source_frame *frame = &split->frames.items[i];
        if (!frame->in_fractions && !frame->fault) count_votes(frame, &votes);
    }
    bool in_fractions = votes.fractions > votes.pixels;
    for (size_t i = 0; i < split->frames.count; i++) {
        dr_source_frame *frame = &split->frames.items[i];
        if (frame->in_fractions) continue;
        if (in_fractions) take_as_fractions(source, frame);
        for (size_t k = 0; k < frame->box_count; k++)
            frame->boxes[k].flags &= (uint8_t) ~(DR_BOX_FROM_ONE | DR_BOX_TURNED);
    }
    if (votes.fractions == 0) return DR_OK;
    dr_path cause = dr_path_format("this box lies within 0..1 (%zu of %zu in the split '%s'), %s", votes.fractions,
                                   votes.fractions + votes.pixels, split->name,
                                   in_fractions ? "so all are read as fractions of their image, not as pixels"
                                                : "but all are read as pixels, which makes it a speck");
    dr_error warning;
    votes.first_fraction.cause = cause.text;
    (void)dr_source_fail(source, &votes.first_fraction, &warning);
    return dr_source_warn(source, warning.message, err);
}

/* YOLO target maps: a box goes to the anchor that fits its shape best, in the cell that holds its centre. It works from
 * the rounded values that the records hold, so that a reader of `bboxes` finds the very same slots. */
#include "frame/steps/steps.h"

typedef struct {
    dr_box *box;
    float *slot;
    double fit;
} claim;

size_t dr_best_anchor(const dr_target_options *targets, double height, double width, double *best_fit) {
    size_t best = 0;
    *best_fit = -1;
    for (size_t i = 0; i < targets->anchor_count; i++) {
        const double *anchor = targets->anchors[i];
        double overlap = DR_MIN(height, anchor[0]) * DR_MIN(width, anchor[1]);
        double fit = overlap / (height * width + anchor[0] * anchor[1] - overlap);
        if (fit > *best_fit) {
            *best_fit = fit;
            best = i;
        }
    }
    return best;
}

/* A centre at exactly 1 belongs to the last cell. */
static size_t cell_of(float centre, size_t cells) {
    return DR_MIN((size_t)((double)centre * (double)cells), cells - 1);
}

static claim claim_slot(dr_frame *frame, const dr_target_options *targets, dr_box *box) {
    enum { CENTRE_Y, CENTRE_X, HEIGHT, WIDTH };
    float row[DR_BOX_ROW];
    claim result = {.box = box};
    dr_box_row(box, row);
    double height = row[HEIGHT] * (double)frame->size[0], width = row[WIDTH] * (double)frame->size[1];
    size_t anchor = dr_best_anchor(targets, height, width, &result.fit);
    size_t slots = targets->anchor_count / targets->stride_count;
    size_t map = anchor * targets->stride_count / targets->anchor_count;
    size_t stride = (size_t)targets->strides[map], rows = frame->size[0] / stride, columns = frame->size[1] / stride;
    size_t cell = cell_of(row[CENTRE_Y], rows) * columns + cell_of(row[CENTRE_X], columns);
    result.slot = (float *)frame->maps[map].data + (cell * slots + anchor - map * slots) * DR_TARGET_ROW;
    return result;
}

static int best_fit_then_file_order(const void *first, const void *second) {
    const claim *a = first, *b = second;
    if (a->fit != b->fit) return a->fit > b->fit ? -1 : 1;
    return DR_COMPARE(a->box, b->box);
}

static dr_status clear_maps(dr_frame *frame, const dr_target_options *targets, dr_error *err) {
    for (size_t i = 0; i < targets->stride_count; i++) {
        size_t stride = (size_t)targets->strides[i], cells = frame->size[0] / stride * (frame->size[1] / stride);
        size_t size = cells * (targets->anchor_count / targets->stride_count) * DR_TARGET_ROW * sizeof(float);
        if (!dr_buf_reset(&frame->maps[i], size)) return dr_fail_nomem(err);
        memset(frame->maps[i].data, 0, size);
    }
    return DR_OK;
}

dr_status dr_step_targets(dr_frame *frame, const dr_frame_options *options, dr_error *err) {
    enum { OBJECTNESS = 4, CLASS = 5 };
    if (options->targets.stride_count == 0 || options->targets.anchor_count == 0) return DR_OK;
    DR_TRY(clear_maps(frame, &options->targets, err));
    claim *claims = dr_buf_reset(&frame->scratch, frame->box_count * sizeof *claims);
    if (!claims) return dr_fail_nomem(err);
    size_t count = 0;
    DR_EACH_KEPT(box, frame) {
        /* A slot cannot mark a crowd. */
        if (!(box->flags & DR_BOX_CROWD)) claims[count++] = claim_slot(frame, &options->targets, box);
    }
    qsort(claims, count, sizeof *claims, best_fit_then_file_order);
    for (size_t i = 0; i < count; i++) {
        float *slot = claims[i].slot;
        if (slot[OBJECTNESS] != 0) {
            claims[i].box->flags |= DR_BOX_COLLIDED;
            continue;
        }
        dr_box_row(claims[i].box, slot);
        slot[CLASS] = slot[OBJECTNESS];
        slot[OBJECTNESS] = 1;
    }
    return DR_OK;
}

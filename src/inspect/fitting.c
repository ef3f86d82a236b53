/* Chooses the size, fit and anchors by which boxes are judged, and scores anchors against boxes. */
#include "inspect/fitting.h"

#include "base/words.h"
#include "frame/option_keys.h"
#include "frame/steps/steps.h"
#include "frame/target_options.h"

static const char *const fits[] = {
    [DR_FIT_LETTERBOX] = "letterbox", [DR_FIT_CROP] = "crop", [DR_FIT_STRETCH] = "stretch"};

const char *dr_fitting_fit_name(const dr_fitting *fitting) { return fits[fitting->options.fit]; }

dr_status dr_fitting_check(const dr_fitting *fitting, const dr_target_options *targets, dr_error *err) {
    const int64_t *size = fitting->options.size;
    double bytes = 0;
    for (size_t i = 0; i < targets->stride_count; i++) {
        int64_t stride = targets->strides[i], cells = size[0] / stride * (size[1] / stride);
        size_t slots = targets->anchor_count / targets->stride_count;
        if (size[0] % stride || size[1] % stride)
            return dr_fail(err, DR_ERR_ARGUMENT,
                           "the stride %" PRId64 " does not divide the size, %" PRId64 "x%" PRId64
                           "; choose another size, or other strides",
                           stride, size[0], size[1]);
        bytes += (double)cells * (double)(slots * DR_TARGET_ROW * sizeof(float));
    }
    if (bytes <= (double)DR_DEFAULT_LIMITS.record_bytes) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, "at %" PRId64 "x%" PRId64 " the target maps would not fit into a record",
                   size[0], size[1]);
}

/* Stored anchors grow and shrink with the picture. */
static dr_status scale_anchors(dr_frame_options *options, const int64_t stored[2], dr_error *err) {
    dr_frame frame = dr_frame_make();
    dr_status st = dr_frame_settle(&frame, (size_t[]){(size_t)stored[0], (size_t)stored[1]}, options, err);
    for (size_t i = 0; st == DR_OK && i < options->targets.anchor_count; i++) {
        options->targets.anchors[i][0] *= (double)frame.place.height / (double)frame.window.height;
        options->targets.anchors[i][1] *= (double)frame.place.width / (double)frame.window.width;
    }
    dr_frame_free(&frame);
    return st;
}

static dr_status choose_anchors(const dr_manifest *manifest, const int64_t stored[2], dr_fitting *out, dr_error *err) {
    dr_target_options *targets = &out->options.targets;
    *targets = manifest->targets;
    out->has_stored_anchors = targets->stride_count > 0;
    if (!out->has_stored_anchors)
        DR_TRY(dr_target_options_read(NULL, targets, err));
    else if (stored[0])
        DR_TRY(scale_anchors(&out->options, stored, err));
    if (dr_fitting_check(out, targets, NULL) != DR_OK) {
        *targets = (dr_target_options){0};
        out->has_stored_anchors = false;
    }
    return DR_OK;
}

dr_status dr_fitting_choose(const dr_frameset_part *part, const uint64_t size[2], const char *fit, dr_fitting *out,
                            dr_error *err) {
    enum { USUAL_SIDE = 640, USUAL_MAX_BOXES = 100 };
    const dr_manifest *manifest = &part->store->manifest;
    if (!size[0] != !size[1] || DR_MAX(size[0], size[1]) > DR_MAX_SIDE)
        return dr_fail(err, DR_ERR_ARGUMENT, "the size must be a height and a width of 1 to %d", DR_MAX_SIDE);
    ptrdiff_t rule = fit ? dr_match_word(fit, fits, DR_COUNT(fits)) : (ptrdiff_t)manifest->fit;
    if (rule < 0)
        return dr_fail(err, DR_ERR_ARGUMENT, "unknown fit '%s'; %s", fit, dr_hint_for(fit, fits, DR_COUNT(fits)).text);

    bool is_tensors = part->tensors.boxes != NULL;
    const int64_t *stored = is_tensors ? part->tensors.image->shape : manifest->size;
    int64_t max_boxes = is_tensors ? part->tensors.boxes->shape[0] : manifest->max_boxes;
    dr_frame_options *options = &out->options;
    *options = (dr_frame_options){
        .fit = (dr_fit)rule,
        .drop_crowds = true,
        .max_boxes = max_boxes ? max_boxes : USUAL_MAX_BOXES,
        .min_visible = manifest->layout ? manifest->min_visible : DR_USUAL_MIN_VISIBLE,
    };
    for (size_t axis = 0; axis < 2; axis++) {
        options->size[axis] = size[axis] ? (int64_t)size[axis] : stored[axis];
        if (!options->size[axis]) options->size[axis] = USUAL_SIDE;
    }
    out->is_size_assumed = !size[0] && !stored[0];
    out->is_as_stored = is_tensors && options->size[0] == stored[0] && options->size[1] == stored[1];
    return choose_anchors(manifest, stored, out, err);
}

bool dr_fittings_agree(const dr_fitting *a, const dr_fitting *b) {
    const dr_target_options *first = &a->options.targets, *second = &b->options.targets;
    bool agree = memcmp(a->options.size, b->options.size, sizeof a->options.size) == 0 &&
                 a->has_stored_anchors == b->has_stored_anchors && first->stride_count == second->stride_count &&
                 first->anchor_count == second->anchor_count &&
                 memcmp(first->strides, second->strides, first->stride_count * sizeof *first->strides) == 0;
    for (size_t i = 0; agree && i < first->anchor_count; i++)
        agree = first->anchors[i][0] == second->anchors[i][0] && first->anchors[i][1] == second->anchors[i][1];
    return agree;
}

dr_status dr_fitting_apply(const dr_fitting *fitting, const dr_frame_view *view, dr_frame *frame, dr_error *err) {
    DR_TRY(dr_frame_start(frame, view->boxes.items, view->boxes.count, err));
    const int64_t *size = fitting->options.size;
    /* A split may have several parts, and the fitting is that of its first. */
    bool is_as_stored = fitting->is_as_stored && view->size[0] == (size_t)size[0] && view->size[1] == (size_t)size[1];
    if (!is_as_stored) return dr_frame_settle(frame, view->size, &fitting->options, err);
    /* Settling again would drop boxes that a crop has made equal, and which the build kept. */
    frame->window = (dr_rect){.height = view->size[0], .width = view->size[1]};
    DR_TRY(dr_step_stretch(frame, &fitting->options, err));
    DR_TRY(dr_step_scale(frame, &fitting->options, err));
    DR_EACH_KEPT(box, frame) {
        double centre_y = (box->top + box->bottom) / 2, centre_x = (box->left + box->right) / 2;
        if (box->bottom <= box->top || box->right <= box->left) box->drop = DR_DROP_NO_AREA;
        if (centre_y < 0 || centre_x < 0 || centre_y > 1.0000005 || centre_x > 1.0000005) box->drop = DR_DROP_OUTSIDE;
    }
    return DR_OK;
}

void dr_fitted_shape(const dr_frame *frame, const dr_box *box, double shape[2]) {
    float row[DR_BOX_ROW];
    dr_box_row(box, row);
    shape[0] = row[2] * (double)frame->size[0];
    shape[1] = row[3] * (double)frame->size[1];
}

dr_status dr_anchor_score_add(dr_anchor_score *score, const dr_target_options *targets, dr_frame *frame,
                              dr_error *err) {
    if (targets->stride_count == 0 || frame->box_count == 0) return DR_OK;
    DR_EACH_KEPT(box, frame) { box->flags &= (uint8_t)~DR_BOX_COLLIDED; }
    DR_TRY(dr_step_targets(frame, &(dr_frame_options){.targets = *targets}, err));
    DR_EACH_KEPT(box, frame) {
        double shape[2], iou;
        dr_fitted_shape(frame, box, shape);
        score->uses[dr_best_anchor(targets, shape[0], shape[1], &iou)]++;
        score->boxes++;
        score->iou_sum += iou;
        score->recalled += iou >= DR_RECALL_IOU;
        score->collisions += (box->flags & DR_BOX_COLLIDED) != 0;
    }
    return DR_OK;
}

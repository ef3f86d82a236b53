#include "inspect/fitting.h"

#include "base/words.h"
#include "frame/steps/steps.h"
#include "frame/target_options.h"
#include "text/number.h"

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

static dr_status choose_anchors(const dr_subset *split, const int64_t stored[2], dr_fitting *out, dr_error *err) {
    dr_target_options *targets = &out->options.targets;
    *targets = split->store.manifest.targets;
    out->has_stored_anchors = targets->stride_count > 0;
    if (!out->has_stored_anchors)
        DR_TRY(dr_target_options_read(NULL, targets, err));
    else if (stored[0])
        DR_TRY(scale_anchors(&out->options, stored, err));
    if (dr_fitting_check(out, targets, NULL) != DR_OK)
        *targets = (dr_target_options){0}, out->has_stored_anchors = false;
    return DR_OK;
}

dr_status dr_fitting_choose(const dr_subset *split, const uint64_t size[2], const char *fit, dr_fitting *out,
                            dr_error *err) {
    enum { USUAL_SIDE = 640, USUAL_MAX_BOXES = 100 };
    if (!size[0] != !size[1] || DR_MAX(size[0], size[1]) > DR_MAX_SIDE)
        return dr_fail(err, DR_ERR_ARGUMENT, "the size must be a height and a width of 1 to %d", DR_MAX_SIDE);
    const dr_value *settings = dr_value_get(split->store.manifest.document, "settings");
    ptrdiff_t rule = dr_match_word(fit ? fit : dr_value_text_of(settings, "fit"), fits, DR_COUNT(fits));
    if (fit && rule < 0)
        return dr_fail(err, DR_ERR_ARGUMENT, "unknown fit '%s'; %s", fit, dr_hint_for(fit, fits, DR_COUNT(fits)).text);

    const int64_t *stored = split->plan ? split->plan->frame.size : split->store.manifest.size;
    dr_frame_options *options = &out->options;
    *out =
        (dr_fitting){{.fit = (dr_fit)DR_MAX(rule, 0), .drop_crowds = true}, .is_size_assumed = !size[0] && !stored[0]};
    options->max_boxes = split->plan ? split->plan->frame.max_boxes : USUAL_MAX_BOXES;
    if (!dr_parse_finite(dr_value_text_of(settings, "min_visible"), &options->min_visible)) options->min_visible = 0.25;
    for (size_t axis = 0; axis < 2; axis++)
        options->size[axis] = size[axis] ? (int64_t)size[axis] : stored[axis] ? stored[axis] : USUAL_SIDE;
    out->is_as_stored = split->plan && options->size[0] == stored[0] && options->size[1] == stored[1];
    return choose_anchors(split, stored, out, err);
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
    if (!fitting->is_as_stored) return dr_frame_settle(frame, view->size, &fitting->options, err);
    /* Settling again would drop boxes that a crop has made equal, and which the build kept. */
    frame->window = (dr_rect){0, 0, view->size[0], view->size[1]};
    DR_TRY(dr_step_stretch(frame, &fitting->options, err));
    DR_TRY(dr_step_scale(frame, &fitting->options, err));
    DR_EACH_KEPT(box, frame) {
        double y = box->top + box->bottom, x = box->left + box->right;
        if (box->bottom <= box->top || box->right <= box->left) box->drop = DR_DROP_NO_AREA;
        if (y < 0 || x < 0 || y > 2.000001 || x > 2.000001) box->drop = DR_DROP_OUTSIDE;
    }
    return DR_OK;
}

void dr_fitted_shape(const dr_frame *frame, const dr_box *box, double shape[2]) {
    float row[DR_BOX_ROW];
    dr_box_row(box, row);
    shape[0] = row[2] * (double)frame->size[0], shape[1] = row[3] * (double)frame->size[1];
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
        score->boxes++, score->iou_sum += iou, score->recalled += iou >= DR_RECALL_IOU;
        score->collisions += (box->flags & DR_BOX_COLLIDED) != 0;
    }
    return DR_OK;
}

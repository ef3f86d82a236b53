#include "inspect/frame_view.h"

#include <math.h>

#include "frame/steps/steps.h"
#include "image/channels.h"
#include "image/orientation.h"
#include "image/resize.h"
#include "inspect/contents.h"

enum { MOST_CLASSES = 1 << 16, GUESSED_SIDE = 640 };

static dr_status add_box(dr_frame_view *s, dr_collection *c, dr_box box, const char *name, bool is_known,
                         dr_error *err) {
    if (!dr_names_find(&c->classes, name, &box.source_class)) {
        if (c->classes.list.count >= c->declared_classes + MOST_CLASSES)
            return dr_fail(err, DR_ERR_DATA, "the records name more than %d classes", MOST_CLASSES);
        DR_TRY(dr_names_add(&c->classes, name, &box.source_class, err));
    }
    dr_box *slot = DR_PUSH(&s->boxes);
    if (!slot || !DR_PUSH(&s->box_issues)) return dr_fail_nomem(err);
    if (!isfinite(box.top + box.left + box.bottom + box.right)) box.drop = DR_DROP_NO_AREA;
    *slot = box;
    if (!is_known) dr_view_flag_box(s, s->boxes.count - 1, DR_ISSUE_UNKNOWN_CLASS);
    return DR_OK;
}

static const char *number_as_name(dr_frame_view *s, int64_t number) {
    dr_buf_clear(&s->scratch);
    dr_buf_printf(&s->scratch, "%" PRId64, number);
    return dr_buf_text(&s->scratch);
}

static dr_status read_tensors(dr_frame_view *s, dr_collection *c, dr_bytes payload, dr_error *err) {
    const dr_names *names = &s->split->classes.names;
    dr_stored_frame *stored = &s->stored;
    DR_TRY(
        dr_stored_frame_read(stored, s->split->plan, &(dr_record){.size = payload.size, .payload = payload.data}, err));
    s->id = stored->id, s->size[0] = stored->image.height, s->size[1] = stored->image.width;
    s->image = (dr_bytes){stored->image.pixels, stored->image.height * stored->image.stride};
    for (size_t i = 0; i < stored->boxes.count; i++) {
        uint32_t kind = stored->boxes.items[i].source_class, number;
        /* Classes without names keep their numbers, and so their colours, whichever comes first. */
        for (size_t next = c->classes.list.count; !c->declared_classes && kind < 1000 && next < kind; next++)
            DR_TRY(dr_names_add(&c->classes, number_as_name(s, (int64_t)next), &number, err));
        bool is_named = kind < names->list.count;
        DR_TRY(add_box(s, c, stored->boxes.items[i], is_named ? names->list.items[kind] : number_as_name(s, kind),
                       is_named || !names->list.count, err));
    }
    return DR_OK;
}

static dr_status add_encoded_box(dr_frame_view *s, dr_collection *c, const dr_encoded_view *view, size_t i,
                                 dr_error *err) {
    const dr_classes *classes = &s->split->classes;
    dr_box box = dr_encoded_box(view, i);
    box.top = dr_to_pixels(box.top, s->size[0]), box.bottom = dr_to_pixels(box.bottom, s->size[0]);
    box.left = dr_to_pixels(box.left, s->size[1]), box.right = dr_to_pixels(box.right, s->size[1]);
    uint32_t kind;
    bool has_map = classes->names.list.count > 0;
    if (has_map && dr_class_of(classes, view, i, &kind, NULL) == DR_OK)
        return add_box(s, c, box, classes->names.list.items[kind], true, err);
    return add_box(s, c, box, dr_box_own_name(view, i, &s->scratch), !has_map && (view->texts || view->labels), err);
}

static dr_status flag_image(dr_frame_view *s, dr_status status, dr_error *err) {
    if (status == DR_ERR_NOMEM) return dr_fail_nomem(err);
    if (status != DR_OK) s->issues |= 1u << DR_ISSUE_BAD_IMAGE;
    return DR_OK;
}

static dr_status measure(dr_frame_view *s, int64_t max_pixels, const dr_encoded_view *view, dr_error *err) {
    dr_image_header *header = &s->header;
    bool is_declared = view->size[0] && view->size[1];
    if (is_declared) s->size[0] = view->size[0], s->size[1] = view->size[1];
    if (view->encoded.size == 0) {
        s->issues |= 1u << DR_ISSUE_NO_IMAGE;
        return DR_OK;
    }
    dr_status st = dr_image_read_header(view->encoded, max_pixels, header, &s->cause);
    if (st != DR_OK) return flag_image(s, st, err);
    if (header->orientation > 1) s->issues |= 1u << DR_ISSUE_TURNED;
    /* A record that gives the size before turning has the boxes of that picture. */
    if (dr_orientation_turns(header->orientation) && header->height != header->width &&
        view->size[0] == header->height && view->size[1] == header->width)
        header->orientation = 1;
    dr_image_upright_size(header, s->size);
    if (is_declared && (s->size[0] != view->size[0] || s->size[1] != view->size[1]))
        s->issues |= 1u << DR_ISSUE_WRONG_SIZE;
    return header->codec->check_whole ? flag_image(s, header->codec->check_whole(view->encoded, &s->cause), err)
                                      : DR_OK;
}

static dr_status read_encoded(dr_frame_view *s, dr_collection *c, dr_bytes payload, dr_error *err) {
    dr_encoded_view view;
    if (!s->stored.example) DR_TRY(dr_example_new(&s->stored.example, err));
    DR_TRY(dr_example_parse(s->stored.example, payload, err));
    if (dr_example_find_list(s->stored.example, "image/encoded"))
        return dr_fail(err, DR_ERR_DATA, "it is a SequenceExample, whose frames only info, cat and verify read");
    DR_TRY(dr_encoded_view_of(s->stored.example, &view, err));
    s->id = dr_frame_id_of(&view), s->image = view.encoded;
    if (view.box_count > (uint64_t)DR_DEFAULT_LIMITS.boxes)
        return dr_fail(err, DR_ERR_DATA, "%zu boxes are over the limit of %" PRId64, view.box_count,
                       DR_DEFAULT_LIMITS.boxes);
    DR_TRY(measure(s, (int64_t)c->watch.options.max_image_pixels, &view, err));
    for (size_t i = 0; i < view.box_count; i++) DR_TRY(add_encoded_box(s, c, &view, i, err));
    return DR_OK;
}

dr_status dr_view_read(dr_frame_view *s, dr_collection *c, dr_bytes payload, dr_error *err) {
    dr_error cause;
    s->id = s->image = (dr_bytes){0};
    s->size[0] = s->size[1] = GUESSED_SIDE;
    s->boxes.count = s->box_issues.count = s->issues = 0;
    dr_status st = s->split->plan ? read_tensors(s, c, payload, &cause) : read_encoded(s, c, payload, &cause);
    if (st == DR_ERR_NOMEM || s->scratch.failed) return dr_fail_nomem(err);
    if (st == DR_OK) return DR_OK;
    s->cause = cause, s->issues = 1u << DR_ISSUE_BAD_RECORD;
    s->image = (dr_bytes){0};
    s->boxes.count = s->box_issues.count = 0;
    return DR_OK;
}

dr_status dr_view_draw(dr_frame_view *s, dr_image to, dr_error *err) {
    dr_decoder *decoder = &s->stored.decoder;
    dr_image from = s->stored.image;
    if (s->image.size && !s->split->plan && !dr_has_issue(s->issues, DR_ISSUE_BAD_IMAGE))
        DR_TRY(flag_image(s, dr_image_decode(decoder, s->image, &s->header, &from, &s->cause), err));
    if (s->image.size == 0 || dr_has_issue(s->issues, DR_ISSUE_BAD_IMAGE)) {
        for (size_t y = 0; y < to.height; y++) memset(dr_image_row(to, y), DR_MARGIN_GREY, to.width * 3);
        return DR_OK;
    }
    DR_TRY(dr_resize_area(from, to, decoder->cpu, &s->scratch, err));
    if (s->split->plan && s->split->plan->stored_bgr) dr_image_swap_red_blue(to, decoder->cpu);
    return DR_OK;
}

void dr_view_fit(const dr_frame_view *s, const size_t room[2], size_t size[2]) {
    double scale = fmin((double)room[0] / (double)s->size[0], (double)room[1] / (double)s->size[1]);
    for (size_t axis = 0; axis < 2; axis++) size[axis] = (size_t)fmax(round((double)s->size[axis] * scale), 1);
}

void dr_view_free(dr_frame_view *s) {
    free(s->boxes.items);
    free(s->box_issues.items);
    dr_stored_frame_free(&s->stored);
    dr_buf_free(&s->scratch);
}

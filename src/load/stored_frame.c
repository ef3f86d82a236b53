#include "load/stored_frame.h"

#include <math.h>

#include "image/orientation.h"

/* `moved` is the record's own way back from fractions of its image, or NULL. */
static void set_to_source(dr_stored_frame *s, const void *moved) {
    float way[4] = {(float)s->image.height, (float)s->image.width};
    if (moved) memcpy(way, moved, sizeof way);
    s->to_source[0] = way[0] / (double)s->image.height, s->to_source[1] = way[1] / (double)s->image.width;
    s->to_source[2] = way[2], s->to_source[3] = way[3];
}

static dr_status add_box(dr_stored_frame *s, dr_box box, dr_error *err) {
    if (!isfinite(box.top + box.left + box.bottom + box.right))
        return dr_fail(err, DR_ERR_DATA, "an edge is not a finite number");
    if (box.bottom > 2 * (double)s->image.height || box.right > 2 * (double)s->image.width)
        return dr_fail(err, DR_ERR_DATA, "its edges are far outside 0..1, where records hold fractions of the image");
    dr_box *slot = DR_PUSH(&s->boxes);
    if (!slot) return dr_fail_nomem(err);
    *slot = box;
    return DR_OK;
}

/* Labels are mostly given to a hundredth of a pixel. Where such a number rounds to this very fraction it is taken back,
 * so that a centre on the border of two cells falls where a build from the labels puts it. */
double dr_to_pixels(double fraction, size_t length) {
    double pixels = fraction * (double)length, label = round(pixels * 100) / 100;
    return fabs(fraction) <= 2 && (float)(label / (double)length) == (float)fraction ? label : pixels;
}

static dr_status add_encoded_box(dr_stored_frame *s, const dr_frame_plan *plan, const dr_encoded_view *view,
                                 size_t index, dr_error *err) {
    dr_box box = dr_encoded_box(view, index);
    box.top = dr_to_pixels(box.top, s->image.height), box.bottom = dr_to_pixels(box.bottom, s->image.height);
    box.left = dr_to_pixels(box.left, s->image.width), box.right = dr_to_pixels(box.right, s->image.width);
    DR_TRY(dr_class_of(&plan->classes, view, index, &box.source_class, err));
    return add_box(s, box, err);
}

static dr_status decode(dr_stored_frame *s, const dr_frame_plan *plan, const dr_encoded_view *view, dr_error *err) {
    dr_image_header header;
    DR_TRY(dr_image_read_header(view->encoded, plan->limits.image_pixels, &header, err));
    if (plan->ignore_exif) header.orientation = 1;
    if (dr_orientation_turns(header.orientation) && header.height != header.width && view->size[0] == header.height &&
        view->size[1] == header.width)
        return dr_fail(err, DR_ERR_DATA,
                       "the image has an EXIF orientation, but the record gives its size before turning; if the boxes "
                       "are of that picture, set `exif` to ignore");
    return dr_image_decode(&s->decoder, view->encoded, &header, &s->image, err);
}

/* The file's name without folder and ending, as a build names its frames. */
dr_bytes dr_frame_id_of(const dr_encoded_view *view) {
    dr_bytes name = view->filename;
    if (name.size == 0) return view->original_id;
    const uint8_t *slash = memrchr(name.data, '/', name.size);
    if (slash) name = (dr_bytes){slash + 1, name.size - (size_t)(slash + 1 - name.data)};
    const uint8_t *dot = memrchr(name.data, '.', name.size);
    return (dr_bytes){name.data, dot ? (size_t)(dot - name.data) : name.size};
}

static dr_status read_encoded(dr_stored_frame *s, const dr_frame_plan *plan, dr_error *err) {
    dr_encoded_view view;
    DR_TRY(dr_encoded_view_of(s->example, &view, err));
    if (view.box_count > (uint64_t)plan->limits.boxes)
        return dr_fail(err, DR_ERR_DATA, "%zu boxes are over the limit of %" PRId64 " (limits.boxes)", view.box_count,
                       plan->limits.boxes);
    DR_TRY(decode(s, plan, &view, err));
    const dr_feature *moved = dr_example_find(s->example, "image/to_source");
    set_to_source(s, moved && moved->kind == DR_FEATURE_FLOAT && moved->count == 4 ? moved->values : NULL);
    s->id = dr_frame_id_of(&view);
    for (size_t i = 0; i < view.box_count; i++) {
        dr_status st = add_encoded_box(s, plan, &view, i, err);
        if (st != DR_OK) return dr_fail_within(err, st, "box %zu", i + 1);
    }
    return DR_OK;
}

/* Empty unless the feature is one byte string. */
static dr_bytes raw_feature(const dr_example *example, const char *name) {
    const dr_feature *feature = dr_example_find(example, name);
    bool is_raw = feature && feature->kind == DR_FEATURE_BYTES && feature->count == 1;
    return is_raw ? *(const dr_bytes *)feature->values : (dr_bytes){0};
}

static dr_status add_row(dr_stored_frame *s, const uint8_t *data, dr_error *err) {
    float row[DR_BOX_ROW];
    memcpy(row, data, sizeof row);
    if (row[2] == 0 && row[3] == 0) return DR_OK; /* Padding. */
    if (!(row[4] >= 0 && row[4] <= 0x1p24f) || row[4] != floorf(row[4]))
        return dr_fail(err, DR_ERR_DATA, "its class, %g, is no whole number from 0", row[4]);
    double height = (double)s->image.height, width = (double)s->image.width;
    return add_box(s,
                   (dr_box){(row[0] - row[2] / 2.0) * height, (row[1] - row[3] / 2.0) * width,
                            (row[0] + row[2] / 2.0) * height, (row[1] + row[3] / 2.0) * width,
                            .source_class = (uint32_t)row[4]},
                   err);
}

static dr_status read_tensors(dr_stored_frame *s, const dr_frame_plan *plan, dr_error *err) {
    enum { ROW_BYTES = DR_BOX_ROW * sizeof(float) };
    size_t height = (size_t)plan->stored_image->shape[0], width = (size_t)plan->stored_image->shape[1];
    size_t count = (size_t)plan->stored_boxes->shape[0];
    dr_bytes pixels = raw_feature(s->example, "image"), rows = raw_feature(s->example, "bboxes"),
             moved = raw_feature(s->example, "to_source");
    if (pixels.size != height * width * 3 || !rows.data || rows.size != count * ROW_BYTES)
        return dr_fail(err, DR_ERR_DATA, "'image' has %zu bytes and 'bboxes' %zu, where the sidecar says %zu and %zu",
                       pixels.size, rows.size, height * width * 3, count * ROW_BYTES);
    s->image = (dr_image){(uint8_t *)pixels.data, height, width, width * 3};
    set_to_source(s, moved.size == 4 * sizeof(float) ? moved.data : NULL);
    s->id = raw_feature(s->example, "frame_id");
    for (size_t i = 0; i < count; i++) {
        dr_status st = add_row(s, rows.data + i * ROW_BYTES, err);
        if (st != DR_OK) return dr_fail_within(err, st, "box %zu", i + 1);
        if (s->boxes.count > (uint64_t)plan->limits.boxes)
            return dr_fail(err, DR_ERR_DATA, DR_TOO_MANY_BOXES, plan->limits.boxes);
    }
    return DR_OK;
}

dr_status dr_stored_frame_read(dr_stored_frame *stored, const dr_frame_plan *plan, const dr_record *record,
                               dr_error *err) {
    dr_bytes payload;
    DR_TRY(dr_fetch(&stored->fetcher, record, &payload, err));
    if (!stored->example) DR_TRY(dr_example_new(&stored->example, err));
    stored->boxes.count = 0;
    dr_status st = dr_example_parse(stored->example, payload, err);
    if (st == DR_OK) st = plan->stored_image ? read_tensors(stored, plan, err) : read_encoded(stored, plan, err);
    return st == DR_OK ? st : dr_record_fail(record, st, err);
}

void dr_stored_frame_free(dr_stored_frame *stored) {
    free(stored->boxes.items);
    dr_decoder_free(&stored->decoder);
    dr_fetcher_free(&stored->fetcher);
    dr_example_free(stored->example);
}

/* The meaning of records that hold image files: the images, the boxes and their labels. */
#include <stdio.h>
#include <strings.h>

#include "inspect/verify/verify.h"

/* Other people's records may say that they hold a format which detrec has no decoder for. */
static bool is_other_format(dr_bytes image, dr_bytes format) {
    static const char *const magics[] = {"GIF8", "II*", "\x93NUMPY"};
    for (size_t i = 0; i < DR_COUNT(magics); i++)
        if (dr_bytes_start_with(image, magics[i])) return true;
    return (image.size >= 4 && memcmp(image.data, "MM\0*", 4) == 0) ||
           (format.size == 3 && strncasecmp((const char *)format.data, "raw", 3) == 0);
}

static bool size_agrees(const uint32_t stated[2], size_t height, size_t width) {
    return (!stated[0] || stated[0] == height) && (!stated[1] || stated[1] == width);
}

static void check_size(dr_checker *c, const char *step, const dr_encoded_view *view, const dr_image_header *header) {
    const int64_t *listed = c->run->store->manifest.size;
    size_t size[2];
    dr_image_upright_size(header, size);
    /* Writers differ on whether the size is that before or after an EXIF orientation. */
    if (!size_agrees(view->size, size[0], size[1]) && !size_agrees(view->size, header->height, header->width))
        DR_FAULT(c, DR_FAULT_IMAGE,
                 "%sthe image is %zux%zu, but the record says %" PRIu32 "x%" PRIu32 " (height x width)", step, size[0],
                 size[1], view->size[0], view->size[1]);
    if (listed[0] && ((size_t)listed[0] != size[0] || (size_t)listed[1] != size[1]))
        DR_FAULT(c, DR_FAULT_IMAGE,
                 "the image is %zux%zu, but " DR_MANIFEST_NAME " says %" PRId64 "x%" PRId64 " (height x width)",
                 size[0], size[1], listed[0], listed[1]);
}

static dr_status check_image(dr_checker *c, const char *step, const dr_encoded_view *view, dr_error *err) {
    const dr_records_options *options = &c->run->job->watch.options;
    dr_bytes format = dr_single_string(c->example, "image/format");
    bool is_foreign = !c->run->store->manifest.document;
    if (is_foreign && (view->encoded.size ? is_other_format(view->encoded, format) : !format.size)) {
        c->seen[view->encoded.size ? DR_SEEN_OTHER_FORMATS : DR_SEEN_NO_PICTURE]++;
        return DR_OK;
    }
    dr_image_header header;
    dr_error cause;
    c->seen[DR_SEEN_IMAGES]++;
    dr_status st = dr_image_read_header(view->encoded, (int64_t)options->max_image_pixels, &header, &cause);
    if (st == DR_OK) check_size(c, step, view, &header);
    if (st == DR_OK && !options->skip_decoding)
        st = dr_image_decode(&c->decoder, view->encoded, &header, &(dr_image){0}, &cause);
    if (st == DR_ERR_NOMEM) return dr_fail_nomem(err);
    if (st != DR_OK) DR_FAULT(c, DR_FAULT_IMAGE, "%s%s", step, cause.message);
    return DR_OK;
}

/* False if the label is at fault. */
static bool check_label(dr_checker *c, const char *step, const dr_encoded_view *view, size_t box, const char *text) {
    const dr_classes *classes = &c->run->classes;
    uint32_t by_text = 0, by_label = 0;
    bool is_known = dr_names_find(&classes->names, text, &by_text);
    dr_error cause;
    if (!view->labels && !view->texts)
        DR_FAULT(c, DR_FAULT_LABEL, "%sbox %zu: it has neither a label nor a class text", step, box + 1);
    else if (!view->labels && !is_known)
        DR_FAULT(c, DR_FAULT_LABEL, "%sbox %zu: its class '%s' is not in the label map", step, box + 1, text);
    else if (view->labels &&
             dr_class_of(classes, &(dr_encoded_view){.labels = view->labels}, box, &by_label, &cause) != DR_OK)
        DR_FAULT(c, DR_FAULT_LABEL, "%sbox %zu: %s", step, box + 1, cause.message);
    /* Other people's text may be the map's `name`, where only its `display_name` is kept. */
    else if (view->labels && (is_known ? by_text != by_label : c->run->store->manifest.document != NULL))
        DR_FAULT(c, DR_FAULT_LABEL, "%sbox %zu: its text is '%s', but its label %" PRId64 " is '%s' in the label map",
                 step, box + 1, text, view->labels[box], classes->names.list.items[by_label]);
    else {
        size_t number = view->labels ? by_label : by_text;
        if (number < c->run->store->manifest.class_count) c->by_class[number]++;
        return true;
    }
    return false;
}

static dr_status check_boxes(dr_checker *c, const char *step, const dr_encoded_view *view, dr_error *err) {
    bool has_map = c->run->classes.label_count > 0;
    c->seen[DR_SEEN_BOXES] += view->box_count;
    if (!has_map) c->seen[DR_SEEN_UNMAPPED_BOXES] += view->box_count;
    for (size_t i = 0; i < view->box_count; i++) {
        dr_box box = dr_encoded_box(view, i);
        dr_verify_edges(c, step, &box);
        dr_buf_clear(&c->text);
        if (view->texts) dr_buf_append(&c->text, view->texts[i].data, view->texts[i].size);
        if (has_map && !check_label(c, step, view, i, dr_buf_text(&c->text))) c->seen[DR_SEEN_UNCOUNTABLE]++;
        DR_TRY(dr_buf_status(&c->text, err));
    }
    return DR_OK;
}

dr_status dr_verify_encoded(dr_checker *checker, dr_error *err) {
    for (size_t i = 0, count = dr_encoded_frame_count(checker->run->store, checker->example); i < count; i++) {
        char step[32] = "";
        dr_encoded_view view;
        dr_error cause;
        if (count > 1) snprintf(step, sizeof step, "step %zu: ", i);
        if (dr_encoded_frame(checker->example, i, &view, &cause) != DR_OK) {
            checker->seen[DR_SEEN_UNCOUNTABLE]++;
            DR_FAULT(checker, DR_FAULT_SCHEMA, "%s%s", step, cause.message);
            if (!view.encoded.size) continue;
        }
        DR_TRY(check_image(checker, step, &view, err));
        DR_TRY(check_boxes(checker, step, &view, err));
    }
    return DR_OK;
}

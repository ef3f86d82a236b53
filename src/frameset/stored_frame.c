/* Parses a record, has its layout read it, and judges the picture and the boxes. */
#include "frameset/stored_frame.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "image/orientation.h"
#include "record/other_message.h"

dr_stored_frame dr_stored_frame_make(void) { return (dr_stored_frame){.decoder = dr_decoder_make()}; }

void dr_stored_frame_add_problem(dr_stored_frame *frame, dr_problem_kind kind, size_t box, const char *format, ...) {
    dr_problem *problem = DR_PUSH(&frame->problems);
    frame->texts.failed |= !problem;
    if (!problem) return;
    *problem = (dr_problem){.kind = kind, .box = box, .cause = format, .text = format};
    /* Every record of a file may have the same problem, so a fixed text is not copied. */
    if (box == DR_NO_BOX && !strchr(format, '%')) return;

    dr_error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    problem->cause = dr_arena_strdup(&frame->texts, cause.message);
    problem->text = problem->cause;
    /* A cause that opens with the box's edges follows its number directly. */
    if (box != DR_NO_BOX)
        problem->text = dr_arena_printf(&frame->texts, "box %" PRIu32 "%s %s", frame->record.boxes.items[box].place,
                                        cause.message[0] == '(' ? "" : ":", cause.message);
}

/* Turns a failure that is about the content into a problem of that kind. */
static dr_status as_problem(dr_stored_frame *frame, dr_problem_kind kind, dr_status st, const dr_error *cause,
                            dr_error *err) {
    if (st == DR_OK) return DR_OK;
    if (st != DR_ERR_DATA) return dr_fail(err, st, "%s", cause->message);
    dr_stored_frame_add_problem(frame, kind, DR_NO_BOX, "%s", cause->message);
    return dr_arena_status(&frame->texts, err);
}

/* ---- The picture */

static bool is_other_format(const dr_frame_record *record) {
    dr_bytes image = record->image, format = record->format;
    /* Many kinds of TIFF are sound, and not read. */
    return dr_unread_image_kind(image) || dr_tiff_codec.recognises(image) ||
           (format.size == 3 && strncasecmp((const char *)format.data, "raw", 3) == 0);
}

static void check_orientation(dr_stored_frame *frame) {
    dr_image_header *header = &frame->header;
    const uint32_t *stated = frame->record.size;
    if (frame->part->set->options.ignore_exif) header->orientation = 1;
    if (header->orientation == 1) return;
    if (dr_orientation_turns(header->orientation) && header->height != header->width && stated[0] == header->height &&
        stated[1] == header->width) {
        header->orientation = 1;
        dr_stored_frame_add_problem(
            frame, DR_PROBLEM_SIZE_BEFORE_TURNING, DR_NO_BOX,
            "the image has an EXIF orientation, but the record gives its size before turning; if the boxes "
            "are of that picture, set `exif` to ignore");
    } else {
        dr_stored_frame_add_problem(
            frame, DR_PROBLEM_TURNED, DR_NO_BOX,
            "the image has an EXIF orientation, which detrec applies and TensorFlow ignores; if the boxes "
            "are of the picture as it is stored, set `exif` to ignore");
    }
}

static dr_status check_image_file(dr_stored_frame *frame, dr_error *err) {
    const dr_frame_record *record = &frame->record;
    dr_error cause;
    if (record->image.size == 0) {
        dr_stored_frame_add_problem(frame, DR_PROBLEM_NO_IMAGE, DR_NO_BOX, "the image is empty");
        return DR_OK;
    }
    dr_status st =
        dr_image_read_header(record->image, frame->part->set->options.limits.image_pixels, &frame->header, &cause);
    if (st != DR_OK) {
        bool is_other = !frame->part->store->manifest.document && is_other_format(record);
        return as_problem(frame, is_other ? DR_PROBLEM_OTHER_FORMAT : DR_PROBLEM_BAD_IMAGE, st, &cause, err);
    }
    frame->has_pixels = true;
    check_orientation(frame);
    dr_image_upright_size(&frame->header, frame->size);
    if ((record->size[0] && record->size[0] != frame->size[0]) ||
        (record->size[1] && record->size[1] != frame->size[1]))
        dr_stored_frame_add_problem(frame, DR_PROBLEM_WRONG_SIZE, DR_NO_BOX,
                                    "the image is %zux%zu, but the record says %" PRIu32 "x%" PRIu32
                                    " (height x width)",
                                    frame->size[0], frame->size[1], record->size[0], record->size[1]);
    return DR_OK;
}

dr_status dr_stored_frame_decode(dr_stored_frame *frame, dr_image *out, dr_error *err) {
    dr_error cause;
    if (!frame->keys) {
        *out = (dr_image){.pixels = (uint8_t *)frame->record.image.data,
                          .height = frame->size[0],
                          .width = frame->size[1],
                          .stride = frame->size[1] * 3};
        return DR_OK;
    }
    dr_status st = dr_image_decode(&frame->decoder, frame->record.image, &frame->header, out, &cause);
    frame->has_pixels = st == DR_OK;
    return as_problem(frame, DR_PROBLEM_BAD_IMAGE, st, &cause, err);
}

dr_status dr_stored_frame_check_whole(dr_stored_frame *frame, dr_error *err) {
    dr_error cause;
    if (!frame->keys || !frame->header.codec->check_whole) return DR_OK;
    dr_status st = frame->header.codec->check_whole(frame->record.image, &cause);
    frame->has_pixels = st == DR_OK;
    return as_problem(frame, DR_PROBLEM_BAD_IMAGE, st, &cause, err);
}

/* ---- The boxes */

static void check_edges(dr_stored_frame *frame, size_t index) {
    const dr_box *box = &frame->record.boxes.items[index];
    double lowest = DR_MIN(box->top, box->left), highest = DR_MAX(box->bottom, box->right);
    dr_problem_kind kind = DR_PROBLEM_BAD_EDGES;
    const char *cause;
    if (!isfinite(box->top + box->left + box->bottom + box->right)) {
        cause = "an edge is not a finite number";
    } else if (highest > 2) {
        cause = "it lies far outside 0..1; are these pixels?";
    } else if (box->bottom < box->top || box->right < box->left) {
        kind = DR_PROBLEM_REVERSED;
        cause = "its edges are reversed";
    } else if (lowest < -DR_EDGE_TOLERANCE || highest > 1 + DR_EDGE_TOLERANCE) {
        kind = DR_PROBLEM_OUTSIDE;
        cause = "it reaches outside 0..1";
    } else if (box->bottom == box->top || box->right == box->left || box->top + box->bottom < 0 ||
               box->left + box->right < 0) {
        kind = DR_PROBLEM_NO_AREA;
        cause = "it has no area in the image";
    } else {
        return;
    }
    dr_stored_frame_add_problem(frame, kind, index, "(y %g to %g, x %g to %g): %s", box->top, box->bottom, box->left,
                                box->right, cause);
}

/* Labels are mostly given to a hundredth of a pixel. Where such a number rounds to this very fraction it is taken back,
 * so that a centre on the border of two cells falls where a build from the labels puts it. */
static double to_pixels(double fraction, size_t length, bool is_stored_edge) {
    double pixels = fraction * (double)length, label = round(pixels * 100) / 100;
    return is_stored_edge && fabs(fraction) <= 2 && (float)(label / (double)length) == (float)fraction ? label : pixels;
}

dr_box dr_stored_frame_box(const dr_stored_frame *frame, size_t index, const size_t size[2]) {
    dr_box box = frame->record.boxes.items[index];
    bool stores_edges = frame->keys != NULL;
    box.top = to_pixels(box.top, size[0], stores_edges);
    box.left = to_pixels(box.left, size[1], stores_edges);
    box.bottom = to_pixels(box.bottom, size[0], stores_edges);
    box.right = to_pixels(box.right, size[1], stores_edges);
    return box;
}

/* ---- The shapes */

static dr_status read_shapes(dr_stored_frame *frame, dr_error *err) {
    dr_frame_record *record = &frame->record;
    dr_error cause;
    size_t box;
    if (frame->made.shape_fault)
        dr_stored_frame_add_problem(frame, DR_PROBLEM_BAD_SHAPE, DR_NO_BOX, "%s", frame->made.shape_fault);
    if (!frame->shapes.wanted || !frame->keys || record->boxes.count == 0 || frame->size[0] == 0 || frame->size[1] == 0)
        return DR_OK;
    /* The boxes are fractions, and which size the outlines were measured on is anybody's guess. */
    const bool *has = frame->shapes.wanted->has;
    if (dr_has_problem(frame, DR_PROBLEM_WRONG_SIZE) && (has[DR_MASKS] || has[DR_KEYPOINTS] || has[DR_ORIENTED])) {
        dr_stored_frame_add_problem(frame, DR_PROBLEM_BAD_SHAPE, DR_NO_BOX,
                                    "its shapes have no place, since the image is not of the size that it states");
        return DR_OK;
    }
    dr_status st = dr_shape_features_read(&frame->shapes, frame->example, frame->size,
                                          &frame->part->set->options.limits, record, &box, &cause);
    if (st == DR_ERR_DATA) dr_stored_frame_add_problem(frame, DR_PROBLEM_BAD_SHAPE, box, "%s", cause.message);
    return st == DR_OK || st == DR_ERR_DATA ? DR_OK : dr_fail(err, st, "%s", cause.message);
}

/* ---- The record */

static void clear_frame(dr_stored_frame *frame) {
    dr_decoder_release(&frame->decoder);
    dr_frame_record_clear(&frame->record);
    dr_buf_clear(&frame->shapes.bytes);
    dr_arena_reset(&frame->texts);
    frame->class_names.count = frame->problems.count = 0;
    frame->size[0] = frame->size[1] = 0;
    frame->has_pixels = false;
}

static dr_status name_frame(dr_stored_frame *frame, dr_error *err) {
    const dr_record *place = &frame->place;
    frame->id = frame->record.id;
    if (frame->id.size) return dr_arena_status(&frame->texts, err);

    /* "<file>_<number>". With printf, this took a fifth of the time of a pass over small records. */
    dr_bytes file = dr_bytes_of(dr_path_name(place->file ? place->file->name : ""));
    size_t size = file.size + strlen("_0");
    for (uint64_t rest = place->number; rest >= 10; rest /= 10) size++;
    uint8_t *id = dr_arena_alloc(&frame->texts, size + 1, 1);
    if (!id) return dr_fail_nomem(err);
    memcpy(id, file.data, file.size);
    id[file.size] = '_';
    uint64_t rest = place->number;
    for (size_t at = size - 1; at > file.size; at--) {
        id[at] = (uint8_t)('0' + rest % 10);
        rest /= 10;
    }
    frame->id = (dr_bytes){.data = id, .size = size};
    return dr_arena_status(&frame->texts, err);
}

dr_status dr_stored_frame_read_step(dr_stored_frame *frame, size_t step, dr_error *err) {
    const dr_limits *limits = &frame->part->set->options.limits;
    dr_frame_record *record = &frame->record;
    dr_error cause;
    if (step > 0) clear_frame(frame);
    dr_status st = frame->keys ? dr_encoded_read(frame->keys, frame->example, step, limits, record, &cause)
                               : dr_tensors_read(frame->part->tensors, frame->example, limits, record, &cause);
    DR_TRY(as_problem(frame, DR_PROBLEM_BAD_FEATURES, st, &cause, err));
    if (st != DR_OK) record->boxes.count = record->classes.count = 0;

    frame->size[0] = record->size[0];
    frame->size[1] = record->size[1];
    bool is_left_unread = frame->wants_labels_only && frame->part->maker;
    if (!frame->keys)
        frame->has_pixels = record->image.size > 0;
    else if (!is_left_unread && (st == DR_OK || record->image.size))
        DR_TRY(check_image_file(frame, err));
    for (size_t i = 0; i < record->boxes.count; i++) check_edges(frame, i);
    DR_TRY(dr_stored_frame_find_classes(frame, err));
    DR_TRY(read_shapes(frame, err));
    return name_frame(frame, err);
}

/* Sets the keys and the number of frames, or says why there are none. */
static dr_status parse(dr_stored_frame *frame, dr_error *err) {
    const dr_frameset_part *part = frame->part;
    dr_error cause;
    if (!frame->example) DR_TRY(dr_example_new(&frame->example, err));
    dr_status st = dr_example_parse(frame->example, frame->payload, &cause);
    if (!part->store->sidecar && dr_is_other_message(frame->payload, st == DR_OK ? frame->example : NULL)) {
        dr_stored_frame_add_problem(frame, DR_PROBLEM_OTHER_MESSAGE, DR_NO_BOX,
                                    "not an Example, but a protobuf of another type");
        return DR_OK;
    }
    if (st != DR_OK) return as_problem(frame, DR_PROBLEM_MALFORMED, st, &cause, err);

    frame->is_example = true;
    if (!part->tensors.boxes) {
        frame->keys = dr_encoded_keys_of(frame->example);
        if (!frame->keys && dr_holds_lone_image(frame->example)) frame->keys = &dr_tfds_keys;
    }
    frame->frame_count = frame->keys || part->tensors.boxes;
    if (frame->frame_count == 0) {
        dr_stored_frame_add_problem(frame, DR_PROBLEM_NOT_A_FRAME, DR_NO_BOX, "it has no " DR_ENCODED_IMAGE_KEY);
    } else if (frame->keys && frame->keys->has_steps) {
        frame->frame_count = dr_encoded_step_count(frame->example);
        dr_stored_frame_add_problem(frame, DR_PROBLEM_SEQUENCE, DR_NO_BOX,
                                    "it is a SequenceExample, whose frames only info, cat and verify read");
    }
    return DR_OK;
}

dr_status dr_stored_frame_fetch(dr_stored_frame *frame, const dr_frameset_part *part, const dr_record *record,
                                dr_error *err) {
    frame->part = part;
    frame->place = *record;
    frame->made = (dr_made_record){0};
    frame->payload = (dr_bytes){0};
    if (!part->maker) return dr_fetch(&frame->fetcher, record, &frame->payload, err);
    frame->free_maker_memory = part->maker->free_memory;
    DR_TRY(part->maker->make(part->maker, record->number, frame->wants_labels_only, &frame->maker_memory, &frame->made,
                             err));
    frame->payload = frame->made.payload;
    return DR_OK;
}

dr_status dr_stored_frame_read(dr_stored_frame *frame, const dr_frameset_part *part, const dr_record *record,
                               dr_error *err) {
    dr_error cause;
    clear_frame(frame);
    frame->is_example = false;
    frame->keys = NULL;
    frame->frame_count = 0;
    dr_status st = dr_stored_frame_fetch(frame, part, record, &cause);
    DR_TRY(st == DR_OK ? parse(frame, err) : as_problem(frame, DR_PROBLEM_BAD_SOURCE, st, &cause, err));
    return frame->frame_count ? dr_stored_frame_read_step(frame, 0, err) : name_frame(frame, err);
}

void dr_frame_blame(const dr_frameset_part *part, const dr_record *record, dr_bytes id, dr_error *err) {
    if (part->maker)
        dr_error_prefix(err, "%s: frame %.*s", record->file->name, (int)id.size, (const char *)id.data);
    else
        dr_record_blame(record, err);
}

void dr_stored_frame_blame(const dr_stored_frame *frame, dr_error *err) {
    dr_frame_blame(frame->part, &frame->place, frame->id, err);
}

dr_status dr_stored_frame_refuse(const dr_stored_frame *frame, dr_error *err) {
    for (size_t i = 0; i < frame->problems.count; i++) {
        const dr_problem *problem = &frame->problems.items[i];
        if (!dr_problem_is_fatal(problem->kind)) continue;
        dr_error_set(err, DR_ERR_DATA, "%s", problem->text);
        if (problem->kind != DR_PROBLEM_BAD_SOURCE) dr_stored_frame_blame(frame, err);
        return DR_ERR_DATA;
    }
    return DR_OK;
}

void dr_stored_frame_free(dr_stored_frame *frame) {
    if (frame->maker_memory) frame->free_maker_memory(frame->maker_memory);
    dr_frame_record_free(&frame->record);
    free((void *)frame->class_names.items);
    free(frame->problems.items);
    dr_arena_free(&frame->texts);
    dr_buf_free(&frame->scratch);
    dr_shape_reader_free(&frame->shapes);
    dr_decoder_free(&frame->decoder);
    dr_fetcher_free(&frame->fetcher);
    dr_example_free(frame->example);
}

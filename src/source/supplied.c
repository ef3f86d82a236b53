/* Makes a source of the frames that the caller's callback supplies. */
#include "source/supplied.h"

#include <math.h>

#include "base/utf8.h"
#include "frame/shapes/runs.h"
#include "image/codec.h"
#include "source/label_files.h"

static const dr_source_format supplied_format = {.name = "frames", .place_word = "box"};

static dr_status split_named(dr_source *source, const char *name, dr_source_split **out, dr_error *err) {
    size_t i = 0;
    while (i < source->splits.count && !dr_streq(source->splits.items[i].name, name)) i++;
    if (i == source->splits.count)
        DR_TRY(dr_source_add_split(source, dr_arena_strdup(&source->arena, name), NULL, true, err));
    *out = &source->splits.items[i];
    return DR_OK;
}

static dr_status add_boxes(dr_label_sheet *sheet, const dr_input_frame *input, dr_error *err) {
    dr_sheet_clear(sheet);
    for (uint32_t place = 1; place <= input->box_count; place++) {
        const dr_input_box *in = &input->boxes[place - 1];
        if (!isfinite(in->top) || !isfinite(in->left) || !isfinite(in->bottom) || !isfinite(in->right))
            dr_sheet_fault(sheet, place, "an edge is not a finite number");
        if (!in->class_name || !in->class_name[0] || !dr_utf8_valid(dr_bytes_of(in->class_name)))
            dr_sheet_fault(sheet, place, "the class name is missing, or not UTF-8");
        dr_box box = {.top = in->top,
                      .left = in->left,
                      .bottom = in->bottom,
                      .right = in->right,
                      .place = place,
                      .flags = (in->crowd ? DR_BOX_CROWD : 0) | (in->difficult ? DR_BOX_DIFFICULT : 0)};
        DR_TRY(dr_sheet_add(sheet, in->class_name, box, err));
    }
    return DR_OK;
}

static void add_mask(dr_label_sheet *sheet, uint32_t place, const dr_input_shape *in) {
    double limit = (double)DR_MIN(sheet->source->options.limits.image_pixels, UINT32_MAX);
    if (!dr_sheet_meets(sheet, DR_MASKS)) return;
    if (!in->mask || !in->height || !in->width || (double)in->height * (double)in->width > limit) {
        dr_sheet_fault(sheet, place, "its mask is empty, or over the limit (limits.image_pixels)");
        return;
    }
    dr_runs_of_pixels(in->mask, (size_t[]){in->height, in->width}, dr_sheet_start_runs(sheet));
    dr_sheet_add_runs(sheet);
}

static void add_shape(dr_label_sheet *sheet, const dr_input_shape *in) {
    uint32_t place = (uint32_t)in->box + 1;
    dr_numbers numbers = {in->numbers, in->count};
    switch (in->kind) {
    case DR_INPUT_OUTLINE: dr_sheet_add_ring(sheet, place, numbers); break;
    case DR_INPUT_MASK: add_mask(sheet, place, in); break;
    case DR_INPUT_KEYPOINTS: dr_sheet_add_keypoints(sheet, place, numbers); break;
    case DR_INPUT_CORNERS: dr_sheet_add_corners(sheet, place, numbers); break;
    default: dr_sheet_add_attribute(sheet, place, in->name, numbers, in->kind == DR_INPUT_WHOLE_NUMBERS);
    }
}

static dr_status add_keypoint_names(dr_source *source, const dr_input_shapes *input, dr_error *err) {
    size_t count = input->keypoint_name_count;
    bool are_sound = count <= DR_MOST_KEYPOINTS;
    for (size_t i = 0; are_sound && i < count; i++) {
        const char *name = input->keypoint_names[i];
        are_sound = name && name[0] && strlen(name) <= DR_MOST_NAME_BYTES && dr_utf8_valid(dr_bytes_of(name));
    }
    if (!are_sound)
        return dr_fail(err, DR_ERR_ARGUMENT, "there may be %d names of key points, each of 1 to %d bytes of UTF-8",
                       DR_MOST_KEYPOINTS, DR_MOST_NAME_BYTES);
    const char *cause = count ? dr_source_declare_keypoints(source, count, input->keypoint_names) : NULL;
    return cause ? dr_fail(err, DR_ERR_ARGUMENT, "%s", cause) : DR_OK;
}

static dr_status add_shapes(dr_source *source, dr_label_sheet *sheet, const dr_input_shapes *input, size_t box_count,
                            dr_error *err) {
    DR_EACH_OF(in, input->shapes, input->shape_count) {
        bool is_attribute = in->kind == DR_INPUT_NUMBERS || in->kind == DR_INPUT_WHOLE_NUMBERS;
        if (in->box >= box_count || in->kind > DR_INPUT_WHOLE_NUMBERS || (in->count && !in->numbers))
            return dr_fail(err, DR_ERR_ARGUMENT, "a shape has no box, no numbers, or no known kind");
        if (is_attribute && (!in->name || !dr_is_attribute_name(in->name)))
            return dr_fail(err, DR_ERR_ARGUMENT, "an attribute needs a name of its own, of 1 to %d bytes of UTF-8",
                           DR_MOST_ATTRIBUTE_NAME_BYTES);
        size_t first = sheet->shapes.list.count;
        add_shape(sheet, in);
        dr_sheet_give_shapes(sheet, first, sheet->shapes.list.count, in->box);
    }
    return add_keypoint_names(source, input, err);
}

static dr_status add_image(dr_source *source, dr_source_frame *frame, const dr_input_frame *input, dr_buf *scratch,
                           dr_error *err) {
    if (input->image_path) {
        const char *path = input->image_path;
        frame->image = dr_arena_strdup(&source->arena, path[0] == '/' ? dr_path_from(".", path).text : path);
        return DR_OK;
    }
    if (!input->pixels) return dr_source_embed(source, frame, input->image_file, NULL, 0, err);
    int64_t limit = source->options.limits.image_pixels;
    if (input->height * input->width > (uint64_t)limit) {
        dr_path cause = dr_path_format("%zux%zu pixels are over the limit of %" PRId64 " (limits.image_pixels)",
                                       input->width, input->height, limit);
        dr_source_set_fault(source, frame, (dr_fault){.file = frame->labels, .cause = cause.text});
        return dr_source_embed(source, frame, dr_bytes_of(""), NULL, 0, err);
    }
    /* As a bitmap, pixels take the same path as any file, at the cost of a copy. */
    DR_TRY(dr_bmp_encode(input->pixels, input->height, input->width, scratch, err));
    return dr_source_embed(source, frame, dr_buf_bytes(scratch), NULL, 0, err);
}

static dr_status add_frame(dr_source *source, const dr_input_frame *input, const dr_input_shapes *shapes, size_t number,
                           dr_label_sheet *sheet, dr_error *err) {
    if ((input->image_path != NULL) + (input->image_file.data != NULL) + (input->pixels != NULL) != 1)
        return dr_fail(err, DR_ERR_ARGUMENT, "frame %zu: give it exactly one of a path, a file's bytes and pixels",
                       number);
    if (input->box_count > INT32_MAX || (input->pixels && (input->height > INT32_MAX || input->width > INT32_MAX)))
        return dr_fail(err, DR_ERR_ARGUMENT, "frame %zu: its size or its number of boxes is out of range", number);
    const char *id = input->id           ? dr_arena_strdup(&source->arena, input->id)
                     : input->image_path ? dr_source_stem(source, dr_path_name(input->image_path))
                                         : dr_arena_printf(&source->arena, "%zu", number);
    dr_source_split *split;
    DR_TRY(split_named(source, input->split ? input->split : "train", &split, err));
    DR_TRY(dr_split_add_frame(split, id, id, dr_arena_printf(&source->arena, "frame %s", id), err));
    dr_source_frame *frame = &split->frames.items[split->frames.count - 1];
    DR_TRY(add_image(source, frame, input, &sheet->scratch, err));
    DR_TRY(add_boxes(sheet, input, err));
    dr_status st = add_shapes(source, sheet, shapes, input->box_count, err);
    if (st != DR_OK) return dr_fail_within(err, st, "frame %zu", number);
    return dr_sheet_enter(source, frame, sheet, err);
}

dr_status dr_source_from_callback(const dr_build_options *build, const dr_source_options *options, dr_source **out,
                                  dr_error *err) {
    DR_TRY(dr_source_new(".", options, out, err));
    (*out)->format = &supplied_format;
    dr_label_sheet sheet = {.source = *out};
    dr_status st = DR_OK;
    for (size_t number = 0; st == DR_OK; number++) {
        dr_input_frame input = {0};
        dr_input_shapes shapes = {0};
        dr_error cause = {.message = "the frame callback failed"};
        st = build->next_frame(build->context, &input, &cause);
        if (st == DR_OK && build->frame_shapes) st = build->frame_shapes(build->context, &shapes, &cause);
        if (st > DR_END) dr_error_set(err, st, "%.*s", (int)sizeof cause.message, cause.message);
        if (st == DR_OK) st = add_frame(*out, &input, &shapes, number, &sheet, err);
        if (st == DR_OK) st = dr_poll_check(options->poll, err);
    }
    dr_sheet_free(&sheet);
    if (st != DR_END) return st;
    return (*out)->splits.count ? DR_OK : dr_fail(err, DR_ERR_DATA, "no frames were supplied");
}

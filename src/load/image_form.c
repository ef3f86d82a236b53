/* Splits, converts and pads pixels in pieces that stay in the CPU's cache. */
#include "load/image_form.h"

#include <math.h>

#include "base/copy.h"
#include "base/words.h"
#include "frame/steps/steps.h"
#include "image/channels.h"

enum { PIECE = 4096 };

static dr_status read_normalize(const dr_value *value, bool is_bgr, dr_image_form *form, dr_error *err) {
    static const double imagenet[2][3] = {{0.485, 0.456, 0.406}, {0.229, 0.224, 0.225}};
    double mean[3], deviation[3];
    if (form->values == DR_IMAGE_UINT8)
        return dr_value_fail(value, err, DR_ERR_DATA, "it gives floats, so `image` cannot be uint8");
    if (value->kind == DR_VALUE_LIST && value->count == 2) {
        DR_TRY(dr_value_reals(value->first, 3, 0, 1, mean, err));
        DR_TRY(dr_value_reals(value->last, 3, 1e-6, 1e6, deviation, err));
    } else if (dr_equal_nocase(value->text, "imagenet")) {
        for (size_t c = 0; c < 3; c++) {
            mean[c] = imagenet[0][is_bgr ? 2 - c : c];
            deviation[c] = imagenet[1][is_bgr ? 2 - c : c];
        }
    } else {
        return dr_value_fail(value, err, DR_ERR_DATA,
                             "expected \"imagenet\", or (mean, deviation) with three numbers each");
    }
    form->is_normalized = true;
    for (size_t c = 0; c < 3; c++) {
        form->scale.step[c] = (float)(1 / (255 * deviation[c]));
        form->scale.shift[c] = (float)(mean[c] / deviation[c]);
        form->fill.channels[c] = (uint8_t)lround(255 * mean[c]);
    }
    return DR_OK;
}

static dr_status read_fill(const dr_value *value, dr_image_form *form, dr_error *err) {
    int64_t levels[3];
    bool is_colour = value->kind == DR_VALUE_LIST;
    DR_TRY(is_colour ? dr_value_ints(value, 3, 0, UINT8_MAX, levels, err)
                     : dr_value_int(value, 0, UINT8_MAX, levels, err));
    form->is_fill_chosen = true;
    for (size_t c = 0; c < 3; c++) form->fill.channels[c] = (uint8_t)levels[is_colour ? c : 0];
    return DR_OK;
}

void dr_image_form_read(dr_keys *keys, bool is_bgr, dr_image_form *form) {
    form->scale = dr_plain_scale(form->values == DR_IMAGE_SIGNED);
    memset(form->fill.channels, DR_MARGIN_GREY, sizeof form->fill.channels);
    const dr_value *normalize = dr_key(keys, "normalize");
    if (normalize) keys->status = read_normalize(normalize, is_bgr, form, keys->err);
    const dr_value *fill = dr_key(keys, "fill");
    if (fill) keys->status = read_fill(fill, form, keys->err);
    if (form->is_fill_chosen || !form->is_normalized)
        dr_to_float_select((dr_cpu_features){0}, false)(form->fill.channels, 3, &form->scale, form->float_fill);
}

void dr_image_form_describe(const dr_image_form *form, dr_json *json) {
    for (size_t i = 0; i < 2; i++) {
        dr_json_list(json, i ? "shift" : "step");
        for (size_t c = 0; c < 3; c++) dr_json_double(json, NULL, i ? form->scale.shift[c] : form->scale.step[c]);
        dr_json_close(json);
    }
}

typedef struct {
    const dr_image_form *form;
    dr_cpu_features cpu;
    dr_to_float_fn to_float;
    dr_copy_fn copy;
    dr_sample_scale plane_scales[3];
    size_t plane; /* Samples in one. */
    void *out;
} writer;

/* `at` counts the pixels of the output. */
static void write_pixels(const writer *w, const uint8_t *pixels, size_t count, size_t at) {
    bool is_float = w->form->values != DR_IMAGE_UINT8;
    if (!w->form->channels_first && is_float) w->to_float(pixels, 3 * count, &w->form->scale, (float *)w->out + 3 * at);
    if (!w->form->channels_first && !is_float) w->copy((uint8_t *)w->out + 3 * at, pixels, 3 * count);
    if (!w->form->channels_first) return;
    if (!is_float) {
        dr_to_planes(pixels, count, 3, (uint8_t *)w->out + at, w->plane, w->cpu);
        return;
    }
    uint8_t planes[3][PIECE];
    for (size_t done = 0; done < count; done += PIECE) {
        size_t piece = DR_MIN(count - done, PIECE);
        dr_to_planes(pixels + 3 * done, piece, 3, planes[0], PIECE, w->cpu);
        for (size_t c = 0; c < 3; c++)
            w->to_float(planes[c], piece, &w->plane_scales[c], (float *)w->out + c * w->plane + at + done);
    }
}

/* Fills with copies of `item`, by doubling what is there up to a piece. */
static void repeat(uint8_t *out, const void *item, size_t item_bytes, size_t count) {
    size_t bytes = item_bytes * count, filled = DR_MIN(item_bytes, bytes);
    memcpy(out, item, filled);
    for (size_t more; filled < bytes; filled += more) {
        more = DR_MIN(DR_MIN(filled, item_bytes * PIECE / 4), bytes - filled);
        memcpy(out + filled, out, more);
    }
}

static void write_fill(const writer *w, size_t at, size_t end) {
    const dr_image_form *form = w->form;
    size_t sample = dr_dtype_size(dr_image_form_dtype(form));
    const uint8_t *fill = form->values == DR_IMAGE_UINT8 ? form->fill.channels : (const uint8_t *)form->float_fill;
    if (!form->channels_first) repeat((uint8_t *)w->out + 3 * at * sample, fill, 3 * sample, end - at);
    for (size_t c = 0; form->channels_first && c < 3; c++)
        repeat((uint8_t *)w->out + (c * w->plane + at) * sample, fill + c * sample, sample, end - at);
}

void dr_image_form_write(const dr_image_form *form, const dr_placed_image *placed, dr_cpu_features cpu, void *out) {
    dr_image image = placed->image;
    size_t width = placed->size[1], written = 0;
    writer w = {.form = form,
                .cpu = cpu,
                .to_float = dr_to_float_select(cpu, true),
                .copy = dr_copy_out_select(cpu),
                .plane = placed->size[0] * width,
                .out = out};
    for (size_t i = 0; i < 9; i++) {
        w.plane_scales[i / 3].step[i % 3] = form->scale.step[i / 3];
        w.plane_scales[i / 3].shift[i % 3] = form->scale.shift[i / 3];
    }
    /* Rows without gaps on either side are one run. */
    size_t rows = image.width == width && image.stride == 3 * width ? image.height : 1;
    for (size_t y = 0; y < image.height; y += rows) {
        size_t at = (placed->top + y) * width + placed->left;
        write_fill(&w, written, at);
        write_pixels(&w, dr_image_row(image, y), rows * image.width, at);
        written = at + rows * image.width;
    }
    write_fill(&w, written, w.plane);
}

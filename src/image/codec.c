/* Picks the codec by a file's content, and applies what all formats share: the pixel limit and orientation. */
#include "image/codec.h"

#include "base/limits.h"
#include "base/words.h"
#include "image/orientation.h"

static const dr_codec *const codecs[] = {&dr_png_codec, &dr_jpeg_codec, &dr_bmp_codec, &dr_webp_codec};

static dr_status fail_unknown(dr_bytes file, dr_error *err) {
    static const char *const known[][2] = {{"version https://git-lfs", "a Git LFS pointer; run `git lfs pull`"},
                                           {"GIF8", "a GIF"},
                                           {"II*", "a TIFF"},
                                           {"<", "an HTML or XML page"}};
    if (file.size == 0) return dr_fail(err, DR_ERR_DATA, "the image is empty");
    for (size_t i = 0; i < DR_COUNT(known); i++)
        if (dr_bytes_start_with(file, known[i][0]))
            return dr_fail(err, DR_ERR_DATA, "not a PNG, JPEG, BMP or WebP image, but %s", known[i][1]);
    return dr_fail(err, DR_ERR_DATA, "not a PNG, JPEG, BMP or WebP image");
}

dr_status dr_image_read_header(dr_bytes file, int64_t max_pixels, dr_image_header *out, dr_error *err) {
    *out = (dr_image_header){.orientation = 1};
    for (size_t i = 0; i < DR_COUNT(codecs) && !out->codec; i++)
        if (codecs[i]->recognises(file)) out->codec = codecs[i];
    if (!out->codec) return fail_unknown(file, err);
    DR_TRY(out->codec->read_header(file, out, err));
    if (out->height == 0 || out->width == 0)
        return dr_fail(err, DR_ERR_DATA, "the image has no pixels: %zu wide, %zu high", out->width, out->height);
    if (out->height > (uint64_t)max_pixels / out->width)
        return dr_fail(err, DR_ERR_DATA, "%zux%zu pixels are over the limit of %" PRId64 " (limits.image_pixels)",
                       out->width, out->height, max_pixels);
    if (DR_MAX(out->height, out->width) > DR_MOST_SIDE)
        return dr_fail(err, DR_ERR_DATA, "%zux%zu pixels: a side is over the limit of %d", out->width, out->height,
                       DR_MOST_SIDE);
    return DR_OK;
}

void dr_image_upright_size(const dr_image_header *header, size_t size[2]) {
    bool turned = dr_orientation_turns(header->orientation);
    size[0] = turned ? header->width : header->height;
    size[1] = turned ? header->height : header->width;
}

dr_decoder dr_decoder_make(void) { return (dr_decoder){.cpu = dr_cpu_detect()}; }

dr_status dr_decoder_borrow(dr_decoder *decoder, uint64_t bytes, dr_error *err) {
    dr_decoder_release(decoder);
    decoder->has_borrowed = true;
    return dr_loan_take(decoder, bytes, &decoder->memory, err);
}

dr_status dr_image_decode(dr_decoder *decoder, dr_bytes file, const dr_image_header *header, dr_image *out,
                          dr_error *err) {
    bool is_upright = header->orientation == 1;
    uint64_t pixel_bytes = (is_upright ? 3 : 6) + header->working_bytes;
    DR_TRY(dr_decoder_borrow(decoder, header->height * header->width * pixel_bytes + file.size, err));
    dr_status st = header->codec->decode(decoder, file, header, out, err);
    if (st == DR_OK && !is_upright)
        st = dr_image_orient(*out, header->orientation, &decoder->memory->scratch, out, err);
    if (st != DR_OK) dr_decoder_release(decoder);
    return st;
}

void dr_decoder_release(dr_decoder *decoder) {
    dr_loan_return(decoder->memory);
    decoder->memory = NULL;
}

void dr_decoder_free(dr_decoder *decoder) {
    dr_decoder_release(decoder);
    if (decoder->has_borrowed) dr_loans_forget(decoder);
}

bool dr_is_image_name(const char *name) {
    /* Formats that we cannot decode are here too, so that such a frame is reported rather than overlooked. */
    static const char *const endings[] = {".png", ".jpg",  ".jpeg", ".jpe", ".jfif", ".bmp",  ".webp",
                                          ".tif", ".tiff", ".gif",  ".ppm", ".heic", ".avif", ".mpo"};
    for (size_t i = 0; i < DR_COUNT(endings); i++)
        if (dr_ends_with_nocase(name, endings[i])) return true;
    return false;
}

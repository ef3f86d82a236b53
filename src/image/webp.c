/* Still WebP images through libwebp, with the orientation from their EXIF chunk. */
#include "image/codec.h"

#include <webp/decode.h>

#include "image/orientation.h"

static bool recognises(dr_bytes file) {
    return file.size >= 12 && dr_bytes_start_with(file, "RIFF") && memcmp(file.data + 8, "WEBP", 4) == 0;
}

static dr_status fail_webp(VP8StatusCode code, dr_error *err) {
    if (code == VP8_STATUS_OUT_OF_MEMORY) return dr_fail_nomem(err);
    return dr_fail(err, DR_ERR_DATA, "broken WebP: it is %s",
                   code == VP8_STATUS_NOT_ENOUGH_DATA ? "cut short" : "damaged");
}

static dr_status read_header(dr_bytes file, dr_image_header *header, dr_error *err) {
    WebPBitstreamFeatures features;
    VP8StatusCode code = WebPGetFeatures(file.data, file.size, &features);
    if (code != VP8_STATUS_OK) return fail_webp(code, err);
    if (features.has_animation) return dr_fail(err, DR_ERR_DATA, "an animated WebP, which is not one image");
    header->height = (size_t)features.height;
    header->width = (size_t)features.width;
    enum { LOSSLESS = 2 };
    if (features.format == LOSSLESS) header->working_bytes = 4;
    /* EXIF data comes after the pixels, so this needs the whole file. */
    size_t end = (size_t)dr_load_le32(file.data + 4) + 8;
    if (end > file.size) return fail_webp(VP8_STATUS_NOT_ENOUGH_DATA, err);
    for (size_t at = 12, size; at + 8 <= end; at += 8 + size + size % 2) {
        size = DR_MIN(dr_load_le32(file.data + at + 4), end - at - 8);
        if (memcmp(file.data + at, "EXIF", 4) == 0)
            header->orientation = dr_exif_orientation((dr_bytes){file.data + at + 8, size});
    }
    return DR_OK;
}

static dr_status decode(dr_decoder *decoder, dr_bytes file, const dr_image_header *header, dr_image *out,
                        dr_error *err) {
    DR_TRY(dr_image_make(&decoder->memory->pixels, header->height, header->width, out, err));
    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config))
        return dr_fail(err, DR_ERR_IO, "libwebp is not the version that was built against");
    config.output.colorspace = MODE_RGB;
    config.output.is_external_memory = 1;
    config.output.u.RGBA =
        (WebPRGBABuffer){.rgba = out->pixels, .stride = (int)out->stride, .size = decoder->memory->pixels.size};
    VP8StatusCode code = WebPDecode(file.data, file.size, &config);
    return code == VP8_STATUS_OK ? DR_OK : fail_webp(code, err);
}

const dr_codec dr_webp_codec = {.name = "webp", .recognises = recognises, .read_header = read_header, .decode = decode};

/* Picks the codec by a file's content, and applies what all formats share: the pixel limit and orientation. */
#include "image/codec.h"

#include "base/limits.h"
#include "base/words.h"
#include "image/orientation.h"

static const dr_codec *const codecs[] = {&dr_png_codec, &dr_jpeg_codec, &dr_bmp_codec, &dr_webp_codec, &dr_tiff_codec};

static bool has_mark(dr_bytes file, size_t at, const char *mark) {
    return file.size > at && dr_bytes_start_with(dr_bytes_after(file, at), mark);
}

const char *dr_unread_image_kind(dr_bytes file) {
    static const struct {
        size_t at;
        const char *mark, *name;
    } kinds[] = {{0, "GIF8", "a GIF"},
                 {4, "ftypavi", "an AVIF"},
                 {4, "ftyphe", "a HEIF"},
                 {4, "ftypmif1", "a HEIF"},
                 {4, "ftypmsf1", "a HEIF"},
                 {4, "jP  \r\n", "a JPEG 2000"},
                 {0, "\xff\x4f\xff\x51", "a JPEG 2000"},
                 {4, "JXL \r\n", "a JPEG XL"},
                 {0, "\xff\x0a", "a JPEG XL"},
                 {0, "II\xbc\x01", "a JPEG XR"},
                 {0, "8BPS", "a Photoshop file"},
                 {0, "v/1\x01", "an OpenEXR"},
                 {0, "qoif", "a QOI"},
                 {0, "\x93NUMPY", "a NumPy array"},
                 {128, "DICM", "a DICOM file"}};
    /* An AVIF may give HEIF's general brand first, and its own among the next few. */
    for (size_t at = 16; has_mark(file, 4, "ftyp") && at < 32; at += 4)
        if (has_mark(file, at, "avif")) return "an AVIF";
    for (size_t i = 0; i < DR_COUNT(kinds); i++)
        if (has_mark(file, kinds[i].at, kinds[i].mark)) return kinds[i].name;
    bool is_netpbm = file.size > 2 && file.data[0] == 'P' && file.data[1] >= '1' && file.data[1] <= '7' &&
                     (file.data[2] == '\n' || file.data[2] == '\r' || file.data[2] == ' ');
    return is_netpbm ? "a Netpbm (PBM, PGM or PPM)" : NULL;
}

#define NOT_READ "not a PNG, JPEG, BMP, WebP or TIFF image"

static dr_status fail_unknown(dr_bytes file, dr_error *err) {
    const char *kind = dr_unread_image_kind(file);
    if (file.size == 0) return dr_fail(err, DR_ERR_DATA, "the image is empty");
    if (kind) return dr_fail(err, DR_ERR_DATA, NOT_READ ", but %s; convert it to one of those", kind);
    if (has_mark(file, 0, "version https://git-lfs"))
        return dr_fail(err, DR_ERR_DATA, NOT_READ ", but a Git LFS pointer; run `git lfs pull`");
    if (has_mark(file, 0, "<")) return dr_fail(err, DR_ERR_DATA, NOT_READ ", but an HTML or XML page");
    return dr_fail(err, DR_ERR_DATA, NOT_READ);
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
    /* Formats that we cannot decode are here too, so that such a frame is reported rather than overlooked. Raw
     * files and depth maps are not, since they lie beside the pictures. */
    static const char *const endings[] = {".png",  ".jpg", ".jpeg", ".jpe",  ".jfif", ".bmp", ".webp", ".tif",
                                          ".tiff", ".gif", ".ppm",  ".heic", ".avif", ".mpo", ".heif"};
    for (size_t i = 0; i < DR_COUNT(endings); i++)
        if (dr_ends_with_nocase(name, endings[i])) return true;
    return false;
}

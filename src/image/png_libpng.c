/* Decodes any PNG, and encodes RGB, through libpng, whose errors come back by longjmp(). */
#include "image/png.h"

#include <png.h>

typedef struct {
    dr_bytes unread;
    dr_error *err;
    dr_status status;
} png_session;

static void on_error(png_structp png, const char *message) {
    png_session *session = png_get_error_ptr(png);
    /* Running out of memory must not pass for bad content, which a build may be told to skip. */
    session->status = strcasestr(message, "memory") ? dr_fail_nomem(session->err)
                                                    : dr_fail(session->err, DR_ERR_DATA, "broken PNG: %s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message) {
    /* libpng only warns of a wrong Adler-32 when it comes after the last row. */
    if (strstr(message, "IDAT") && (strstr(message, "ADLER32") || strstr(message, "data check")))
        on_error(png, message);
}

static void read_bytes(png_structp png, png_bytep data, size_t size) {
    png_session *session = png_get_io_ptr(png);
    if (size > session->unread.size) png_error(png, "it is cut short");
    memcpy(data, session->unread.data, size);
    session->unread = dr_bytes_after(session->unread, size);
}

/* As OpenCV does: no gamma, alpha discarded, and the high byte of 16-bit samples. */
static void ask_for_rgb(png_structp png) {
    png_set_expand(png);
    png_set_strip_16(png);
    png_set_strip_alpha(png);
    png_set_gray_to_rgb(png);
}

static void read_rows(png_structp png, png_infop info, void (*ask)(png_structp), uint8_t *rows, size_t row_size) {
    if (setjmp(png_jmpbuf(png))) return;
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* Ours were checked already. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    ask(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (png_get_rowbytes(png, info) != row_size) png_error(png, "its samples are not of the expected kind");
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < png_get_image_height(png, info); y++) png_read_row(png, rows + y * row_size, NULL);
    png_read_end(png, NULL);
}

static dr_status decode_rows(dr_bytes file, void (*ask)(png_structp), uint8_t *rows, size_t row_size, dr_error *err) {
    png_session session = {.unread = file, .err = err};
    png_structp png = rows ? png_create_read_struct(PNG_LIBPNG_VER_STRING, &session, on_error, on_warning) : NULL;
    png_infop info = png_create_info_struct(png);
    if (info) {
        png_set_read_fn(png, &session, read_bytes);
        read_rows(png, info, ask, rows, row_size);
    } else {
        session.status = dr_fail_nomem(err);
    }
    png_destroy_read_struct(&png, &info, NULL);
    return session.status;
}

dr_status dr_libpng_decode(dr_decoder *decoder, dr_bytes file, const dr_image_header *header, dr_image *out,
                           dr_error *err) {
    DR_TRY(dr_image_make(&decoder->memory->pixels, header->height, header->width, out, err));
    return decode_rows(file, ask_for_rgb, out->pixels, out->stride, err);
}

dr_status dr_libpng_decode_grey16(dr_bytes file, const dr_image_header *header, dr_buf *out, dr_error *err) {
    size_t row_size = header->width * sizeof(uint16_t);
    return decode_rows(file, png_set_swap, dr_buf_reset(out, header->height * row_size), row_size, err);
}

static void ask_for_samples(png_structp png) {
    png_set_packing(png);
    png_set_strip_alpha(png);
}

dr_status dr_libpng_decode_samples(dr_bytes file, const dr_image_header *header, size_t pixel_bytes, dr_buf *out,
                                   dr_error *err) {
    size_t row_size = header->width * pixel_bytes;
    return decode_rows(file, ask_for_samples, dr_buf_reset(out, header->height * row_size), row_size, err);
}

static void write_bytes(png_structp png, png_bytep data, size_t size) {
    dr_buf_append(png_get_io_ptr(png), data, size);
}
static void flush_nothing(png_structp png) { (void)png; }

static void write_rows(png_structp png, png_infop info, dr_image rgb) {
    enum { ZLIB_RUNS_ONLY = 3 };
    if (setjmp(png_jmpbuf(png))) return;
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, (uint32_t)rgb.width, (uint32_t)rgb.height, 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    /* On photographs a search for matches costs most of the time and saves next to nothing. */
    png_set_filter(png, 0, PNG_FILTER_SUB);
    png_set_compression_level(png, 1);
    png_set_compression_strategy(png, ZLIB_RUNS_ONLY);
    png_write_info(png, info);
    for (size_t y = 0; y < rgb.height; y++) png_write_row(png, dr_image_row(rgb, y));
    png_write_end(png, NULL);
}

dr_status dr_libpng_encode(dr_image rgb, int quality, dr_buf *out, dr_error *err) {
    (void)quality;
    png_session session = {.err = err};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &session, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    dr_buf_clear(out);
    if (info) {
        png_set_write_fn(png, out, write_bytes, flush_nothing);
        write_rows(png, info, rgb);
    }
    if (!info || out->failed) session.status = dr_fail_nomem(err);
    png_destroy_write_struct(&png, &info);
    return session.status;
}

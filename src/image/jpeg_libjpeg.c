/* Decodes and encodes JPEG pixels through libjpeg, whose errors come back by longjmp(). */
#include "image/jpeg.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

/* Real files have about ten scans. Thousands of tiny ones would each cost a pass over the whole image. */
enum { MAX_SCANS = 500, MOST_HALVINGS = 3, OUTPUT_PIECE_BYTES = 64 << 10 };

typedef struct {
    struct jpeg_error_mgr errors; /* First, so that libjpeg's pointer to it is also ours. */
    jmp_buf escape;
    dr_error *err;
    dr_status status;
    dr_buf *out;
} jpeg_session;

static void fail_and_jump(j_common_ptr jpeg, const char *cause) {
    jpeg_session *session = (jpeg_session *)jpeg->err;
    session->status =
        cause ? dr_fail(session->err, DR_ERR_DATA, "broken JPEG: %s", cause) : dr_fail_nomem(session->err);
    longjmp(session->escape, 1);
}

static void on_error(j_common_ptr jpeg) {
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    fail_and_jump(jpeg, jpeg->err->msg_code == JERR_OUT_OF_MEMORY ? NULL : message);
}

/* libjpeg only warns when it makes up pixels for missing or damaged data. Only these warnings lose no pixel. */
static void on_message(j_common_ptr jpeg, int level) {
    int code = jpeg->err->msg_code;
    bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
                    code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !harmless) on_error(jpeg);
}

static void on_progress(j_common_ptr jpeg) {
    if (((j_decompress_ptr)jpeg)->input_scan_number > MAX_SCANS) fail_and_jump(jpeg, "it has too many scans");
}

static struct jpeg_error_mgr *start_session(jpeg_session *session, dr_error *err) {
    *session = (jpeg_session){.err = err};
    jpeg_std_error(&session->errors);
    session->errors.error_exit = on_error;
    session->errors.emit_message = on_message;
    return &session->errors;
}

/* Adobe's files store CMYK inverted. */
static void cmyk_to_rgb(const uint8_t *cmyk, uint8_t *rgb, size_t width, bool adobe) {
    int flip = adobe ? 0 : 255;
    for (size_t x = 0; x < width; x++, cmyk += 4)
        for (int c = 0; c < 3; c++) *rgb++ = (uint8_t)(((cmyk[c] ^ flip) * (cmyk[3] ^ flip) + 127) / 255);
}

static unsigned divisor_of(const dr_image_header *header) { return 1u << DR_MIN(header->halvings, MOST_HALVINGS); }

static void read_rows(struct jpeg_decompress_struct *jpeg, dr_bytes file, const dr_image_header *header, dr_image out,
                      uint8_t *cmyk_row) {
    struct jpeg_progress_mgr progress = {.progress_monitor = on_progress};
    if (setjmp(((jpeg_session *)jpeg->err)->escape)) return;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &progress;
    jpeg_mem_src(jpeg, file.data, file.size);
    jpeg_read_header(jpeg, TRUE);
    bool cmyk = jpeg->num_components == 4;
    jpeg->out_color_space = cmyk ? JCS_CMYK : JCS_RGB;
    if (jpeg->image_height != header->height || jpeg->image_width != header->width)
        fail_and_jump((j_common_ptr)jpeg, "it states two sizes");
    jpeg->scale_num = 1;
    jpeg->scale_denom = divisor_of(header);
    jpeg_start_decompress(jpeg);
    while (jpeg->output_scanline < out.height) {
        uint8_t *row = dr_image_row(out, jpeg->output_scanline);
        jpeg_read_scanlines(jpeg, cmyk ? &cmyk_row : &row, 1);
        if (cmyk) cmyk_to_rgb(cmyk_row, row, out.width, jpeg->saw_Adobe_marker);
    }
    jpeg_finish_decompress(jpeg);
}

dr_status dr_libjpeg_decode(dr_decoder *decoder, dr_bytes file, const dr_image_header *header, dr_image *out,
                            dr_error *err) {
    size_t divisor = divisor_of(header);
    DR_TRY(dr_image_make(&decoder->memory->pixels, (header->height - 1) / divisor + 1,
                         (header->width - 1) / divisor + 1, out, err));
    if (!dr_buf_reset(&decoder->memory->scratch, header->width * 4)) return dr_fail_nomem(err);
    jpeg_session session;
    struct jpeg_decompress_struct jpeg = {.err = start_session(&session, err)};
    read_rows(&jpeg, file, header, *out, decoder->memory->scratch.data);
    jpeg_destroy_decompress(&jpeg);
    return session.status;
}

static boolean grow_output(j_compress_ptr jpeg) {
    jpeg->dest->next_output_byte = dr_buf_extend(((jpeg_session *)jpeg->err)->out, OUTPUT_PIECE_BYTES);
    jpeg->dest->free_in_buffer = OUTPUT_PIECE_BYTES;
    if (!jpeg->dest->next_output_byte) fail_and_jump((j_common_ptr)jpeg, NULL);
    return TRUE;
}

static void start_output(j_compress_ptr jpeg) { grow_output(jpeg); }
static void end_output(j_compress_ptr jpeg) { ((jpeg_session *)jpeg->err)->out->size -= jpeg->dest->free_in_buffer; }

static void write_rows(struct jpeg_compress_struct *jpeg, dr_image rgb, int quality) {
    struct jpeg_destination_mgr output = {
        .init_destination = start_output, .empty_output_buffer = grow_output, .term_destination = end_output};
    if (setjmp(((jpeg_session *)jpeg->err)->escape)) return;
    jpeg_create_compress(jpeg);
    jpeg->dest = &output;
    jpeg->image_height = (JDIMENSION)rgb.height;
    jpeg->image_width = (JDIMENSION)rgb.width;
    jpeg->input_components = 3;
    jpeg->in_color_space = JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, quality, TRUE);
    jpeg_start_compress(jpeg, TRUE);
    while (jpeg->next_scanline < rgb.height)
        jpeg_write_scanlines(jpeg, (JSAMPROW[]){dr_image_row(rgb, jpeg->next_scanline)}, 1);
    jpeg_finish_compress(jpeg);
}

dr_status dr_libjpeg_encode(dr_image rgb, int quality, dr_buf *out, dr_error *err) {
    jpeg_session session;
    struct jpeg_compress_struct jpeg = {.err = start_session(&session, err)};
    session.out = out;
    dr_buf_clear(out);
    write_rows(&jpeg, rgb, quality);
    jpeg_destroy_compress(&jpeg);
    return session.status;
}

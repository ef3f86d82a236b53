/* One image format behind one interface. Messages give the cause; the caller adds the file. */
#pragma once

#include "base/cpu.h"
#include "image/budget.h"
#include "image/image.h"

typedef struct dr_image_header {
    const struct dr_codec *codec;
    size_t height, width;   /* As stored, before any orientation. */
    int orientation;        /* EXIF's, 1 to 8. */
    unsigned working_bytes; /* For each pixel: what the codec's library needs beside the result. */
    unsigned halvings;      /* The caller's to set: how often a codec that can may halve each side, rounding up. */
} dr_image_header;

/* One thread's means of decoding. Start from dr_decoder_make(), and do not move it afterwards. */
typedef struct dr_decoder {
    dr_cpu_features cpu;
    dr_loan *memory; /* From decoding a picture until dr_decoder_release(). */
    bool has_borrowed;
} dr_decoder;

typedef struct dr_codec {
    const char *name;
    bool (*recognises)(dr_bytes file);
    /* Sets the size, and the orientation if the file has one. */
    dr_status (*read_header)(dr_bytes file, dr_image_header *header, dr_error *err);
    /* Gives RGB pixels, in decoder->memory->pixels. */
    dr_status (*decode)(dr_decoder *decoder, dr_bytes file, const dr_image_header *header, dr_image *out,
                        dr_error *err);
    /* The last two are NULL for a format that records may not hold. */
    dr_status (*check_whole)(dr_bytes file, dr_error *err);
    dr_status (*encode)(dr_image rgb, int quality, dr_buf *out, dr_error *err);
} dr_codec;

extern const dr_codec dr_png_codec, dr_jpeg_codec, dr_bmp_codec, dr_webp_codec, dr_tiff_codec;

/* Finds the format from the content. An image of more than `max_pixels`, or with a side over DR_MOST_SIDE, is
 * DR_ERR_DATA. */
dr_status dr_image_read_header(dr_bytes file, int64_t max_pixels, dr_image_header *out, dr_error *err);
/* The size once the orientation is applied, as (height, width). */
void dr_image_upright_size(const dr_image_header *header, size_t size[2]);

dr_decoder dr_decoder_make(void);
/* Gives upright RGB pixels. They count against the budget, so other threads may be waiting until they are released. */
dr_status dr_image_decode(dr_decoder *decoder, dr_bytes file, const dr_image_header *header, dr_image *out,
                          dr_error *err);
/* Borrows memory for a picture that the caller decodes, in place of any that the decoder holds. */
dr_status dr_decoder_borrow(dr_decoder *decoder, uint64_t bytes, dr_error *err);
void dr_decoder_release(dr_decoder *decoder);
void dr_decoder_free(dr_decoder *decoder);

/* Wraps RGB rows that have no gaps in a plain bitmap file. */
dr_status dr_bmp_encode(const uint8_t *pixels, size_t height, size_t width, dr_buf *out, dr_error *err);

/* For an image of a kind that has no codec, its name, such as "a GIF"; else NULL. */
const char *dr_unread_image_kind(dr_bytes file);
/* Whether a file's name says that it is an image. */
bool dr_is_image_name(const char *name);

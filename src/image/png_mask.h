/* Masks as PNG files. */
#pragma once

#include "image/codec.h"

/* Appends an 8-bit grey file of `size`, which is zeros but for the zeros and ones that `pixels` has for `place`. */
void dr_png_mask_encode(const uint8_t *pixels, dr_rect place, const size_t size[2], dr_buf *out);
/* DR_ERR_DATA unless the file is a PNG within the limit. */
dr_status dr_png_mask_read_header(dr_bytes file, int64_t max_pixels, dr_image_header *out, dr_error *err);
/* Gives a byte for each pixel, which is 0 just where all of its colour samples are. */
dr_status dr_png_mask_decode(dr_bytes file, const dr_image_header *header, dr_buf *out, dr_error *err);

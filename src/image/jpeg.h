/* The parts of the JPEG codec. */
#pragma once

#include "image/codec.h"

dr_status dr_libjpeg_decode(dr_decoder *decoder, dr_bytes file, const dr_image_header *header, dr_image *out,
                            dr_error *err);
dr_status dr_libjpeg_encode(dr_image rgb, int quality, dr_buf *out, dr_error *err);

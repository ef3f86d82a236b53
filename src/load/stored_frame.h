/* One record of either layout, read back as the pixels and boxes that the frame steps start from. */
#pragma once

#include "image/codec.h"
#include "load/frame_plan.h"
#include "record/position.h"

/* One thread reuses it for record after record. Start from {.decoder = dr_decoder_make()}. */
typedef struct dr_stored_frame {
    dr_image image;        /* Not to be written to. */
    DR_LIST(dr_box) boxes; /* In that image's pixels, with the class as `source_class`. */
    dr_bytes id;
    double to_source[4]; /* Source y = pixel y * [0] + [2], and the same for x. */

    dr_decoder decoder;
    dr_fetcher fetcher;
    dr_example *example;
} dr_stored_frame;

/* The result lasts until the next call, or the end of the record's own payload. A failure names the record. */
dr_status dr_stored_frame_read(dr_stored_frame *stored, const dr_frame_plan *plan, const dr_record *record,
                               dr_error *err);
void dr_stored_frame_free(dr_stored_frame *stored);
/* An encoded record's edge, in pixels of a side of `length`. */
double dr_to_pixels(double fraction, size_t length);
dr_bytes dr_frame_id_of(const dr_encoded_view *view);

/* What a record says of one frame, in whichever layout. Nothing here is judged yet; frameset/stored_frame.h does that.
 */
#pragma once

#include "base/buffer.h"
#include "base/limits.h"
#include "frame/box.h"

/* A box's class, as far as the record states it. */
typedef struct dr_stated_class {
    dr_bytes text; /* May be empty. */
    bool has_label;
    int64_t label;
    float row_class; /* The tensors layout's, which is the label if it is a whole number. */
} dr_stated_class;

/* It points into the record's payload, and keeps its lists for the next record. Absent text is empty. Start from {0}.
 */
typedef struct dr_frame_record {
    DR_LIST(dr_box) boxes; /* In fractions of the image. A box's place is its number in the record, from 1. */
    DR_LIST(dr_stated_class) classes;
    size_t stated_boxes; /* Also where they are too many to be listed. */
    dr_bytes image;      /* A file's bytes, or raw pixels. */
    uint32_t size[2];    /* 0 where the record does not say. */
    dr_bytes format, filename, original_id;
    dr_bytes id;
    bool has_text_list; /* Also if it is empty. */
    bool has_to_source;
    float to_source[4];
    char id_digits[24]; /* For an id that is stored as a number. */
} dr_frame_record;

void dr_frame_record_clear(dr_frame_record *record);
/* DR_ERR_DATA if that is one more box than the limits allow. */
dr_status dr_frame_record_add(dr_frame_record *record, dr_box box, dr_stated_class stated, const dr_limits *limits,
                              dr_error *err);
void dr_frame_record_free(dr_frame_record *record);

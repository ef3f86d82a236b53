/* The encoded layout: the keys of TensorFlow's Object Detection API. */
#pragma once

#include "frame/frame.h"
#include "store/label_map.h"
#include "store/schema.h"

/* What a record holds beside the frame's boxes. */
typedef struct dr_encoded_image {
    dr_bytes encoded;
    const char *format, *filename, *original_id;
    uint64_t source_id;
} dr_encoded_image;

/* A parsed record of this layout, ours or anybody's. It points into the example. Absent text is empty. */
typedef struct dr_encoded_view {
    dr_bytes encoded, filename, original_id;
    uint32_t size[2]; /* 0 where the record does not say. */
    size_t box_count;
    const float *top, *left, *bottom, *right;
    /* Each of these may be NULL. */
    const float *areas;
    const int64_t *labels, *crowds, *difficult;
    const dr_bytes *texts;
} dr_encoded_view;

/* DR_ERR_DATA if the image is absent, a key has another type, or the boxes' lists differ in length. */
dr_status dr_encoded_view_of(const dr_example *example, dr_encoded_view *out, dr_error *err);
/* A box in fractions of the image, without its class. Its place counts from 1. */
dr_box dr_encoded_box(const dr_encoded_view *view, size_t index);

dr_schema dr_encoded_schema(void);
/* Makes the whole record of a settled frame. `labels` is indexed by class. */
dr_status dr_encoded_record(dr_frame *frame, const dr_encoded_image *image, const dr_label *labels, dr_buf *out,
                            dr_error *err);

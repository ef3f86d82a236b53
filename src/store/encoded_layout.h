/* The encoded layout: the keys of TensorFlow's Object Detection API. */
#ifndef DR_STORE_ENCODED_LAYOUT_H
#define DR_STORE_ENCODED_LAYOUT_H

#include "frame/frame.h"
#include "store/label_map.h"
#include "store/schema.h"

/* What a record holds beside the frame's boxes. */
typedef struct dr_encoded_image {
    dr_bytes encoded;
    const char *format, *filename, *original_id;
    uint64_t source_id;
} dr_encoded_image;

dr_schema dr_encoded_schema(void);
/* Makes the whole record of a settled frame. `labels` is indexed by class. */
dr_status dr_encoded_record(dr_frame *frame, const dr_encoded_image *image, const dr_label *labels, dr_buf *out,
                            dr_error *err);

#endif

/* Finding the images and boxes in a record, whoever wrote it. Nothing here judges their values. */
#pragma once

#include "store/encoded_layout.h"
#include "store/store.h"

/* The fields of the tensors layout, or NULLs if the store has another. */
typedef struct dr_tensor_fields {
    const dr_field *image, *boxes;
} dr_tensor_fields;
dr_tensor_fields dr_tensor_fields_of(const dr_store *store);

/* Empty unless the feature is one byte string. */
dr_bytes dr_single_string(const dr_example *example, const char *name);
/* Row `index` of `bboxes`. False for padding. */
bool dr_stored_row(dr_bytes rows, size_t index, float row[DR_BOX_ROW]);

/* An Example in the Object Detection API's keys has one encoded frame, and so has any other with an image file. A
 * SequenceExample has one for each step. The folders of TFRecordWriter have none, since their keys promise nothing. */
size_t dr_encoded_frame_count(const dr_store *store, const dr_example *example);
/* DR_ERR_DATA if its lists differ in length or have the wrong type; `out` then has the image, and no boxes. */
dr_status dr_encoded_frame(const dr_example *example, size_t index, dr_encoded_view *out, dr_error *err);
/* For a box that no label map explains: its text, else its label. The result is UTF-8, and lives in `name`. */
const char *dr_box_own_name(const dr_encoded_view *view, size_t box, dr_buf *name);
